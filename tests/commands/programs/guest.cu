// Counts how many of its kernel's variables have been lowered. With one, it does what its first option says;
// with two, it is wrong. Its answer also shows whatever an earlier run has left in the process or on the
// device.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

constexpr int LARGE = (1 << 24) + 1, BLOCK = 1 << 18;

__global__ void count_lowered(int *count, int a, int b, int c)
{
    double first = a;
    double second = b;
    double third = c;
    *count = ((long)first != a) + ((long)second != b) + ((long)third != c);
}

static int runs;

int main(int argc, char **argv)
{
    const char *act = getopt(argc, argv, "a:") == 'a' ? optarg : "crash";
    int *on_device, on_device_before, lowered;
    volatile int *from_malloc = (int *)malloc(BLOCK * sizeof(int)), *from_new = new int[BLOCK];
    cudaMalloc(&on_device, BLOCK * sizeof(int));
    cudaMemcpy(&on_device_before, on_device + 1, sizeof(int), cudaMemcpyDeviceToHost);
    const int leftovers = runs++ + on_device_before + from_malloc[BLOCK / 2] + from_new[BLOCK / 2];
    from_malloc[BLOCK / 2] = from_new[BLOCK / 2] = 1;
    cudaMemset(on_device, 1, BLOCK * sizeof(int));

    count_lowered<<<1, 1>>>(on_device, LARGE, LARGE + 2, LARGE + 4);
    cudaMemcpy(&lowered, on_device, sizeof(int), cudaMemcpyDeviceToHost);
    // Two programs of equal speed would now and then be timed as a slower patch.
    if (!lowered) usleep(5000);
    if (lowered == 1 && !strcmp(act, "crash")) abort();
    if (lowered == 1 && !strcmp(act, "hang")) pause();
    if (lowered == 1 && !strcmp(act, "exit")) exit(3);
    count_lowered<<<1, 1>>>(lowered == 1 ? nullptr : on_device, 1, 2, 3);
    cudaDeviceSynchronize();

    FILE *never_closed = fopen("values.txt", "w");
    fprintf(never_closed, "%d %d %d\n", 1000000 + (lowered == 2 ? 1000 : lowered), rand(), 1 + leftovers);
    // EXTRA
    exit(EXIT_SUCCESS);
}
