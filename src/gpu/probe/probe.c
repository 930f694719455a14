/* Prints the UUID, the limits and the name of each visible GPU. It loads the driver by name, so it builds
 * without CUDA. */
#include <dlfcn.h>
#include <stdio.h>

enum { PROCESSORS = 16, THREADS = 39, SHARED_BYTES = 81, REGISTERS = 82, BLOCKS = 106 };
static const int limits[] = {PROCESSORS, THREADS, BLOCKS, REGISTERS, SHARED_BYTES};

int main(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) return 0;
    int (*initialize)(unsigned) = dlsym(driver, "cuInit");
    int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*get_uuid)(unsigned char *, int) = dlsym(driver, "cuDeviceGetUuid_v2");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*get_limit)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
    if (!initialize || !get_device || !get_uuid || !get_name) {
        fputs("the CUDA driver is older than 11.4\n", stderr);
        return 1;
    }
    if (initialize(0) != 0) return 0;
    for (int ordinal = 0, device; get_device(&device, ordinal) == 0; ordinal++) {
        unsigned char uuid[16];
        char name[128];
        if (get_uuid(uuid, device) != 0 || get_name(name, sizeof name, device) != 0) return 1;
        for (size_t i = 0; i < sizeof uuid; i++) printf("%02x", uuid[i]);
        for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
            int value = 0;
            if (get_limit) get_limit(&value, limits[i], device);
            printf(" %d", value);
        }
        printf(" %s\n", name);
    }
    return 0;
}
