/* What the parts of ampt-host share. Its functions replace those of the C library and of the CUDA runtime. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* heap.c */

void heap_prepare(void);
/* Whatever code in this library allocates is a guest's. NULL ends the visit, and frees its large blocks. */
void heap_watch(const char *library);

/* device.c */

typedef struct {
    double waited_seconds, held_seconds;
} DeviceUse;

/* Fails if the runtime cannot be loaded, or if a context would keep other processes off the GPU. */
bool device_open(const char *runtime, const char *lock);
/* Starts the guest's time limit. */
void device_admit(double limit_seconds, bool shares);
/* Waits for the guest's kernels. */
void device_drain(void);
/* Frees what the guest left, ends its time limit, and says whether the context is still sound. */
bool device_dismiss(DeviceUse *use);
