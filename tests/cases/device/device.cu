// Each function prints what one way of keeping data on the device computes.
#include <cstdio>
#include <cstdlib>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#define CHECK(call)                                                                                          \
    do {                                                                                                     \
        if ((call) != cudaSuccess) {                                                                         \
            printf("failed: %s\n", #call);                                                                   \
            exit(1);                                                                                         \
        }                                                                                                    \
    } while (0)
#define MIX(a, b) (fmax(a, b) + pow(a, b) + atan2(a, b) + fma(a, b, a))

constexpr int COUNT = 256;
constexpr double THIRD = 1.0 / 3.0;
__constant__ double gain;
__device__ double history[4];

struct Cell {
    double heat, flux;
};

static void show(const char *name, double value)
{
    printf("%s = %.17g\n", name, value);
}

__host__ __device__ inline double inverse_root(double value)
{
#ifdef __CUDA_ARCH__
    const double on_device = rsqrt(value);
    return on_device;
#else
    const double on_host = 1 / sqrt(value);
    return on_host;
#endif
}

template <class T, int Step> __global__ void scale(const T *in, T *out, T factor)
{
    __shared__ T tile[COUNT];
    tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    const T own = tile[(threadIdx.x + Step) % COUNT];
    out[threadIdx.x] = max(own * factor, T(1));
}

template <class T> static void templated(T seed)
{
    const size_t bytes = COUNT * sizeof(T);
    T *host = (T *)malloc(bytes), *in, *out, reference = 0;
    for (int i = 0; i < COUNT; i++) reference += 2 * (host[i] = seed + i);
    CHECK(cudaMalloc((void **)&in, bytes));
    CHECK(cudaMalloc((void **)&out, bytes));
    CHECK(cudaMemcpy(in, host, bytes, cudaMemcpyHostToDevice));
    scale<T, 1><<<1, COUNT>>>(in, out, 2);
    CHECK(cudaMemcpy(in, out, bytes, cudaMemcpyDeviceToDevice));
    CHECK(cudaMemcpy(host, in, bytes, cudaMemcpyDeviceToHost));
    show("templated", (double)host[3] + reference);
    free(host);
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
}

__global__ void turn(const double *pairs, double4_16a *results)
{
    const double2 pair = reinterpret_cast<const double2 *>(pairs)[threadIdx.x];
    double sine, cosine, first = __ldg(pairs);
    sincos(pair.x, &sine, &cosine);
    const double across = __shfl_xor_sync(~0U, sine, 1);
    results[threadIdx.x] = {2 + across * gain, cosine + THIRD, inverse_root(pair.y), MIX(first, cosine)};
    if (threadIdx.x < 4) history[threadIdx.x] = __dmul_rn(pair.y, gain);
}

static void symbols_and_streams(double seed)
{
    double *staged, *pairs, seen[4];
    double4_16a *results;
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMallocHost(&staged, 64 * sizeof *staged));
    CHECK(cudaMallocAsync(&pairs, 64 * 8, stream));
    CHECK(cudaMallocManaged(&results, 32 * sizeof(double4_16a)));
    for (int i = 0; i < 64; i++) staged[i] = seed + i / 64.0;
    CHECK(cudaMemcpyToSymbol(gain, &seed, sizeof(double)));
    CHECK(cudaMemcpyAsync(pairs, staged, 64 * sizeof(double), cudaMemcpyHostToDevice, stream));
    turn<<<1, 32, 0, stream>>>(pairs, results);
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaMemcpyFromSymbol(seen, history, sizeof seen));
    show("symbols", results[5].x * results[5].y + results[5].z + results[5].w + seen[3] + inverse_root(seed));
    CHECK(cudaFreeHost(staged));
    CHECK(cudaFree(pairs));
    CHECK(cudaFree(results));
}

template <class T> struct DeviceArray : thrust::device_vector<T> {
    explicit DeviceArray(int count) : thrust::device_vector<T>(count)
    {
    }
    template <class Other> void load(const Other &other)
    {
        this->assign(other.begin(), other.end());
    }
    T *raw()
    {
        return thrust::raw_pointer_cast(this->data());
    }
    size_t bytes() const
    {
        return this->size() * sizeof(T);
    }
};

template <class F> __global__ void for_all(F body)
{
    body(threadIdx.x);
}

__global__ void gather(const Cell *cells, const double *weights, double *total)
{
    atomicAdd(total, cells[threadIdx.x].heat * weights[threadIdx.x] + cells[threadIdx.x].flux);
}

static void vectors(double seed)
{
    thrust::host_vector<double> initial(COUNT, seed);
    thrust::device_vector<double> weights = initial;
    thrust::device_vector<Cell> cells(COUNT, Cell{seed, 2 * seed});
    DeviceArray<double> total(1), extra(COUNT);
    extra.load(initial);
    CHECK(cudaMemset(total.raw(), 0, total.bytes()));
    double *raw = thrust::raw_pointer_cast(weights.data()), *added = extra.raw();
    for_all<<<1, COUNT>>>([=] __device__(int i) { raw[i] += 0.5 * added[i]; });
    gather<<<1, COUNT>>>(cells.data().get(), raw, total.raw());
    show("vectors", total[0]);
}

int main(int, char **argv)
{
    const double seed = 1 + atol(argv[1]) % 100 / 128.0;
    templated<double>(seed);
    templated<float>(2);
    templated<int>(3);
    symbols_and_streams(seed);
    vectors(seed);
    CHECK(cudaDeviceSynchronize());
}
