/* Stands in for libcuda.so.1 on a node with GPUs 0 to 7, as far as listing the visible ones goes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int cuInit(unsigned flags)
{
    return (int)flags;
}

int cuDeviceGet(int *device, int ordinal)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!visible) visible = "0,1,2,3,4,5,6,7";
    if (2 * (size_t)ordinal >= strlen(visible)) return 1;
    *device = visible[2 * ordinal] - '0';
    return 0;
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
