// Notices whether its kernel's one variable has been lowered, and then does what its first argument says.
// It checks no CUDA call and always prints the same.
#include <cstdio>
#include <cstring>

__global__ void notice(int large, int *lowered)
{
    double canary = large;
    *lowered = (long)canary != large;
}

__global__ void spin(long long cycles, int *target)
{
    for (const long long start = clock64(); clock64() - start < cycles;) continue;
    *target = 1;
}

int main(int, char **argv)
{
    int *flag, lowered = 0;
    cudaMalloc(&flag, sizeof *flag);
    notice<<<1, 1>>>((1 << 24) + 1, flag);
    cudaMemcpy(&lowered, flag, sizeof lowered, cudaMemcpyDeviceToHost);
    const char *act = lowered ? argv[1] : "spin";
    if (strcmp(act, "skip"))
        spin<<<1, strcmp(act, "bad-launch") ? 1 : 4096>>>(lowered ? 1000 : 2000000,
                                                          strcmp(act, "bad-address") ? flag : nullptr);
    cudaDeviceSynchronize();
    if (!strcmp(argv[1], "skip")) cudaDeviceReset();
    puts("answer = 42");
}
