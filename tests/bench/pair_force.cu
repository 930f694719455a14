// pair_force PARTICLES POSITIONS FORCES: Gaussian forces between each particle and those of 21 nearby groups.
// The files hold raw doubles: all x, then all y, then all z.
#include <cstdio>
#include <cstdlib>

constexpr int GROUP = 128;

__global__ void pair_forces(int count, const double *position, double *force)
{
    const int self = blockIdx.x * blockDim.x + threadIdx.x;
    if (self >= count) return;
    double sum_x = 0;
    double sum_y = 0;
    double sum_z = 0;
    for (int group = 0; group < 21; group++) {
        const int first = (blockIdx.x + group) % gridDim.x * blockDim.x;
        const int last = min(first + (int)blockDim.x, count);
        for (int other = first; other < last; other++) {
            const double offset_x = position[self] - position[other];
            const double offset_y = position[count + self] - position[count + other];
            const double offset_z = position[2 * count + self] - position[2 * count + other];
            const double square = offset_x * offset_x + offset_y * offset_y + offset_z * offset_z;
            const double weight = exp(-square);
            sum_x += weight * offset_x;
            sum_y += weight * offset_y;
            sum_z += weight * offset_z;
        }
    }
    force[self] = sum_x;
    force[count + self] = sum_y;
    force[2 * count + self] = sum_z;
}

int main(int argc, char **argv)
{
    if (argc != 4) return 2;
    const int count = atoi(argv[1]);
    const size_t values = 3 * (size_t)count;
    double *host_position = (double *)malloc(values * sizeof(double));
    double *host_force = (double *)malloc(values * sizeof(double));
    FILE *input = fopen(argv[2], "rb");
    if (!input || fread(host_position, sizeof(double), values, input) != values) return 1;
    fclose(input);

    double *device_position, *device_force;
    cudaMalloc(&device_position, values * sizeof(double));
    cudaMalloc(&device_force, values * sizeof(double));
    cudaMemcpy(device_position, host_position, values * sizeof(double), cudaMemcpyHostToDevice);
    pair_forces<<<(count + GROUP - 1) / GROUP, GROUP>>>(count, device_position, device_force);
    cudaMemcpy(host_force, device_force, values * sizeof(double), cudaMemcpyDeviceToHost);
    cudaFree(device_position);
    cudaFree(device_force);

    FILE *output = fopen(argv[3], "wb");
    if (!output || fwrite(host_force, sizeof(double), values, output) != values) return 1;
    free(host_position);
    free(host_force);
    return fclose(output);
}
