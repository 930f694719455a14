// Divisions and math calls in the forms that people write them. It also builds as plain C++.
#include <cmath>
#include <cstdio>

#ifdef __CUDACC__
#define LAUNCH(kernel) kernel<<<1, 1>>>
#else
#define __host__
#define __device__
#define __global__
#define LAUNCH(kernel) kernel
#define cudaMallocManaged(pointer, bytes) (*(pointer) = new float[(bytes) / sizeof(float)])
#define cudaDeviceSynchronize()
#endif

#define GAMMA 1.4
#define LOOSE 2.0f + 1.0f
#define TWICE(x) ((x) + (x))
#define RATIO(a, b) ((a) / (b))

struct Pair { float x, y; };
__device__ Pair operator/(Pair p, float by) { return {p.x/by, p.y / by}; }

template <class T> __device__ T share(T whole, T parts) { return whole / parts; }
template <class T> __device__ T decay(T rate) { return exp(-rate) / (1 + rate); }
template <class T> __device__ T wave(T phase) { return sin(phase); }
__device__ constexpr float inverse(float x) { return 1 / x; }
__host__ __device__ float checked(float a, float b) { return logf(a) / b; }
__device__ int cell(float x, float width) { return (int)(x / width) + floorf(x / width) + ceil(1.0 / width); }

namespace physics {
__device__ double pressure(double energy, double volume)
{
    return (GAMMA - 1) * energy / volume / GAMMA + std::sqrt(energy) / 3;
}
}

__global__ void compute(float *out, float a, float b, int n)
{
    constexpr float third = inverse(3.0f), sixth = 0.5f / (1 / third);
    float sum = a, sine, cosine;
    double wide = a;
    sum /= b + 1;
    sum /= 2.0f + 1.0f;
    sum /= n + 1;
    sum /= n;
    wide /= b + wide;
    sincosf(a, &sine, &cosine);
    *out++ = sum + wide;
    *out++ = a / b * a / -b + a / (b - 7) + a / n + a / 4 + n / 2 + a / 3.0 + n / b;
    *out++ = a / LOOSE + TWICE(a / b) + RATIO(a, b) + a / /* not b */ TWICE(b) + a / sixth;
    *out++ = (Pair{a, b} / b).x + share(a, b) + share(n, 2) + decay(a) + decay(wide) + wave(a) + wave(b);
    *out++ = expf(a) + exp2f(a) + std::log(b) + log2f(b) + log10f(b) + sqrtf(b) + tanf(a) + sine / cosine;
    *out++ = powf(b, a) + powf(-b, 2) + powf(-b, 3.0f) + cos(wide) / sqrt(wide / expf(a / b));
    *out++ = physics::pressure(a, b) + checked(a, b) + cell(a, b);
}

int main()
{
    float *results;
    cudaMallocManaged(&results, 7 * sizeof(float));
    LAUNCH(compute)(results, 0.75f, 2.5f, 5);
    cudaDeviceSynchronize();
    for (int i = 0; i < 7; i++) printf("result = %.8g\n", results[i]);
    printf("check = %.8g\n", checked(0.75f, 2.5f));
}
