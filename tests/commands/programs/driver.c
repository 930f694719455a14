/* Stands in for libcuda.so.1 on a node with two GPUs, as far as listing them goes. */
#include <stdio.h>
#include <string.h>

int cuInit(unsigned flags)
{
    return (int)flags;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return ordinal >= 2;
}

int cuDeviceGetUuid_v2(unsigned char *uuid, int device)
{
    memset(uuid, 0xa0 + device, 16);
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    return snprintf(name, size, "Stand-in GPU") < device;
}
