/* The GPUs that this process may use. The driver is asked from a child, so no rank ever holds a context. */
#pragma once

#include <glib.h>

/* Fixed sizes, so that ranks can exchange it as bytes. */
typedef struct {
    char uuid[40];     /* the same GPU has the same one for every rank, unlike its number */
    char name[128];    /* its model */
    char selector[64]; /* the value of CUDA_VISIBLE_DEVICES that picks it */
    /* Its multiprocessors, and what each has room for; 0 if the driver does not say. */
    guint processors, threads, blocks, registers, shared_bytes;
} AmptGpu;

/* An array of AmptGpu; empty without a driver. */
GArray *ampt_gpu_list(GError **error);

/* The energy that it has used so far; NaN where NVML does not give it. */
double ampt_gpu_joules(const AmptGpu *gpu);

/* One rank's part of its node. */
typedef struct {
    AmptGpu gpu;     /* all empty without one */
    guint gpu_ranks; /* so many ranks use that GPU */
    guint cores, node_cores;
    char *gpu_lock,
        *node_lock; /* files to flock, the same for all the ranks that share the GPU or the node */
} AmptPlacement;
