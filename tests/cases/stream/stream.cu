// A float field relaxes towards a target: two reads and one write for three operations, in far more memory
// than a cache holds.
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void relax(int count, float rate, const float *target, float *field)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) field[i] += rate * (target[i] - field[i]);
}

int main(int, char **argv)
{
    const int count = (1 << 25) + 3;
    unsigned state = atoi(argv[1]);
    std::vector<float> values(count);
    for (float &value : values) value = 1 + ((state = state * 1664525u + 1013904223u) >> 8) * 0x1p-24f;
    float *target, *field;
    cudaMalloc(&target, count * sizeof(float));
    cudaMalloc(&field, count * sizeof(float));
    cudaMemcpy(target, values.data(), count * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemset(field, 0, count * sizeof(float));
    for (int step = 0; step < 200; step++) relax<<<(count + 255) / 256, 256>>>(count, 0.25f, target, field);
    if (cudaMemcpy(values.data(), field, count * sizeof(float), cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
    cudaFree(target);
    cudaFree(field);
    FILE *file = fopen("field.f32", "wb");
    for (int i = count - 1; i >= 0; i -= 127) fwrite(&values[i], sizeof(float), 1, file);
    return fclose(file);
}
