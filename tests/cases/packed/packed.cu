// Float arrays in every form of loop that can be packed, and in some that must not be. The lengths are odd,
// and some pointers are unaligned or the same.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

typedef float real;

__global__ void guarded(int n, float a, const float *__restrict__ x, float *y);

__global__ void guarded(int n, float a, const float *__restrict__ x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

__global__ void returning(const real *x, const real *table, real *y, size_t n)
{
    const unsigned lane = threadIdx.x;
    const size_t k = lane + (size_t)blockDim.x * blockIdx.x;
    if (k >= n) return;
    const real damped = expf(-x[k]) * table[k % 7];
    y[k] = fmaxf(damped, 0.25f) + sqrtf(x[k]);
}

__global__ void unguarded(float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float old = y[i];
    y[i] = old * 0.5f + 1;
}

__device__ float squared(float v) { return v * v; }

__global__ void strided(int n, int offset, const float *x, const int *mask, float *y, float *z)
{
    const int step = gridDim.x * blockDim.x;
#pragma unroll
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += step) {
        y[i] = mask[i] + squared(x[offset + i]);
        z[i] += y[i];
        if (z[i] > 3) z[i] = 3;
    }
}

__global__ void rows(int count, int width, const float *matrix, const float *vector, float *sums)
{
    for (int row = threadIdx.x; row < count; row += blockDim.x) {
        float sum = 0;
        for (int j = 0; j < width; j++) sum += matrix[row * width + j] * vector[j];
        sums[row] = sum / width;
    }
}

template <class T> __global__ void scaled(int n, T factor, T *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        T value = y[i];
        y[i] = value * factor;
    }
}

// It reads what it has just written, under another name.
__global__ void rereading(int n, float *y, const float *same, const int *places)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = y[i] + 1;
        y[i] = 2 * same[places[i]];
    }
}

// A round depends on its thread.
__global__ void personal(int n, float *y)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] += threadIdx.x % 3;
}

template <class T> __device__ T larger(T a, T b) { return a > b ? a : b; }

__global__ void assorted(const float *x, float *total)
{
    const int i = threadIdx.x;
    auto first = x[i];
    first += 0.25f;
    atomicAdd(&total[i], larger(x[i], 0.5f) + (i % 2 ? x[i] : x[i + 1]) + __ldg(x + i) + first);
}

__global__ void counting(float *counts) { counts[threadIdx.x]++; }

// Only the elements of `brief` that a condition selects exist.
__global__ void branching(int n, const float *x, const float *brief, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (i < 5)
        y[i] = brief[i];
    else
        y[i] = 2 * x[i];
}

static void show(const char *name, const float *device, int n, FILE *file)
{
    std::vector<float> values(n);
    cudaMemcpy(values.data(), device, n * sizeof(values[0]), cudaMemcpyDeviceToHost);
    fwrite(values.data(), sizeof(float), n, file);
    printf("%s %g\n", name, *std::max_element(values.begin(), values.end()));
}

int main(int argc, char **argv)
{
    srand(atoi(argv[1]));
    const int n = 600011, threads = 64, blocks = (n + threads - 1) / threads;
    float scale = 0.75f, *x, *y, *z, *sums, *counts;
    int *places;
    const size_t bytes = n * sizeof(float);
    cudaMalloc(&x, bytes);
    cudaMalloc((void **)&y, sizeof *y * n);
    cudaMalloc(&z, n * sizeof(real));
    cudaMalloc(&sums, 64 * sizeof(float));
    cudaMalloc(&counts, 32 * sizeof(float));
    cudaMalloc(&places, n * sizeof(int));
    float *host = (float *)malloc(bytes);
    std::vector<int> identity(n);
    for (int i = 0; i < n; i++) host[i] = 0.25f + rand() / (float)RAND_MAX, identity[i] = i;
    cudaMemcpy(x, host, bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(y, x, bytes, cudaMemcpyDeviceToDevice);
    cudaMemset(z, 0, bytes);
    cudaMemset(counts, 0, 32 * sizeof(float));
    cudaMemcpy(places, identity.data(), n * sizeof(int), cudaMemcpyHostToDevice);
    FILE *file = fopen("values.f32", "wb");

    guarded<<<blocks, threads>>>(n, scale, x, y);
    guarded<<<blocks, threads>>>(n - 3, scale, x + 3, y + 1);
    guarded<<<dim3(blocks - 5), threads>>>(n, scale, x, y);
    show("guarded", y, n, file);
    returning<<<blocks, threads>>>(x, x + 9, y, n);
    returning<<<1, threads>>>(x, x, y, 0);
    unguarded<<<blocks - 2, threads>>>(y);
    show("returning", y, n, file);
    cudaMemset(places, 0, n * sizeof(int));
    strided<<<3, threads>>>(n - 8, 8, x, places, y, z);
    strided<<<blocks, threads>>>(n - 5, 5, x, places, y, z);
    show("strided", z, n, file);
    strided<<<3, threads>>>(n, 0, x, places, z, z);
    show("in place", z, n, file);
    rows<<<1, 32>>>(64, 100, x, y, sums);
    scaled<<<1, threads>>>(64, 2.0f, sums);
    assorted<<<1, 32>>>(x, sums);
    show("rows", sums, 64, file);
    cudaMemcpy(places, identity.data(), n * sizeof(int), cudaMemcpyHostToDevice);
    rereading<<<blocks, threads>>>(n, y, y, places);
    personal<<<5, threads>>>(n, y);
    show("unpacked", y, n, file);
    branching<<<blocks, threads>>>(n, x, sums, y);
    show("branching", y, n, file);
    counting<<<1, 32>>>(counts);
    show("counts", counts, 32, file);
    return fclose(file);
}
