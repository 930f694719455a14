/* Prints what each kind of work costs on the visible GPU, in float multiply-adds: a line with the price in
 * double and in float, in the order of AmptWork from AMPT_ARITHMETIC on. */
#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace
{

enum Work { multiply_add, division, root, exponential, power, sine, access, conversion };
constexpr int threads = 256, blocks_per_processor = 8, chains = 4, rounds = 512, repeats = 5;
constexpr unsigned cached_values = 1 << 18;

/* In assembly, since the compiler would drop the conversions between one step and the next. */
__device__ float narrow(double wide)
{
    float value;
    asm volatile("cvt.rn.f32.f64 %0, %1;" : "=f"(value) : "d"(wide));
    return value;
}

__device__ double widen(float value)
{
    double wide;
    asm volatile("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
    return wide;
}

/* Every step keeps its value near 1, so that no function takes a slow path. */
template <Work work, typename Real> __device__ Real step(Real x, Real half, const Real *table, unsigned place)
{
    switch (work) {
    case division: return half / x + half;
    case root: return sqrt(x) + half;
    case exponential: return exp(-x) + half;
    case power: return pow(x, half) + half;
    case sine: return sin(x) + half;
    case access: return __ldcg(&table[place % cached_values]) + x;
    case conversion: return widen(narrow(x) + static_cast<float>(half));
    default: return x * half + half;
    }
}

template <Work work, typename Real> __global__ void exercise(Real *table, Real half, int count)
{
    Real values[chains], sum = 0;
    for (int chain = 0; chain < chains; chain++)
        values[chain] = half + half * (threadIdx.x + chain) / threads;
#pragma unroll(work == multiply_add ? 16 : 2)
    for (int round = 0; round < count; round++)
        for (int chain = 0; chain < chains; chain++)
            values[chain] = step<work>(values[chain], half, table,
                                       threadIdx.x + threads * (blockIdx.x + chains * round + chain));
    for (const Real value : values) sum += value;
    if (sum < 0) table[0] = sum;
}

void check(cudaError_t status)
{
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::exit(1);
}

struct Bench {
    void *table;
    int blocks;
    cudaEvent_t start, end;

    template <Work work, typename Real> double best_time(int count) const
    {
        float best = 1e30F, milliseconds;
        for (int repeat = 0; repeat < repeats; repeat++) {
            check(cudaEventRecord(start));
            exercise<work, Real><<<blocks, threads>>>(static_cast<Real *>(table), 0.5, count);
            check(cudaGetLastError());
            check(cudaEventRecord(end));
            check(cudaEventSynchronize(end));
            check(cudaEventElapsedTime(&milliseconds, start, end));
            best = std::min(best, milliseconds);
        }
        return best;
    }

    /* The difference leaves out what a launch costs. */
    template <Work work, typename Real> double time() const
    {
        return best_time<work, Real>(3 * rounds) - best_time<work, Real>(rounds);
    }

    /* Without the addition that each step ends in. */
    template <Work work> void print(double unit, double wide_sum) const
    {
        std::printf("%.2g %.2g\n", (time<work, double>() - wide_sum) / unit, time<work, float>() / unit - 1);
    }
};

} // namespace

int main()
{
    Bench bench{};
    check(cudaMalloc(&bench.table, cached_values * sizeof(double)));
    check(cudaMemset(bench.table, 0, cached_values * sizeof(double)));
    check(cudaDeviceGetAttribute(&bench.blocks, cudaDevAttrMultiProcessorCount, 0));
    bench.blocks *= blocks_per_processor;
    check(cudaEventCreate(&bench.start));
    check(cudaEventCreate(&bench.end));
    const double wide = bench.time<multiply_add, double>(), unit = bench.time<multiply_add, float>();
    /* Some sums and products fuse, and the static count has them apart. */
    const double fused_share = 0.7;
    std::printf("%.2g %.2g\n", fused_share * wide / unit, fused_share);
    bench.print<division>(unit, wide);
    bench.print<root>(unit, wide);
    bench.print<exponential>(unit, wide);
    bench.print<power>(unit, wide);
    bench.print<sine>(unit, wide);
    /* These loads come from the second cache. Of a program's, about half are taken to. */
    std::printf("%.2g %.2g\n", bench.time<access, double>() / unit / 2,
                bench.time<access, float>() / unit / 2);
    std::printf("0 %.2g\n", (bench.time<conversion, double>() / unit - 1) / 2);
    return 0;
}
