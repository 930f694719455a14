/* NVML comes with the driver and makes no context, so a rank can load it. */
#include "ampt/gpu.h"

#include <dlfcn.h>
#include <math.h>

double ampt_gpu_joules(const AmptGpu *gpu)
{
    void *library = *gpu->uuid ? dlopen("libnvidia-ml.so.1", RTLD_NOW) : NULL;
    if (!library) return NAN;
    int (*initialize)(void) = dlsym(library, "nvmlInit_v2");
    int (*find)(const char *, void **) = dlsym(library, "nvmlDeviceGetHandleByUUID");
    int (*read_energy)(void *, unsigned long long *) = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
    const char *id = gpu->uuid;
    g_autofree char *name =
        g_strdup_printf("GPU-%.8s-%.4s-%.4s-%.4s-%.12s", id, id + 8, id + 12, id + 16, id + 20);
    void *device = NULL;
    unsigned long long millijoules;
    return initialize() || find(name, &device) || read_energy(device, &millijoules)
               ? NAN
               : 1e-3 * (double)millijoules;
}
