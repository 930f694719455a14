// Runs a CUDA source without barriers on the CPU, one thread after another, with CUDA's own 16-bit types.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cmath>
#include <cstdlib>
#include <cstring>

inline dim3 gridDim, blockDim, blockIdx, threadIdx;

struct Launch {
    Launch(dim3 grid, dim3 block, size_t = 0, cudaStream_t = nullptr)
    {
        gridDim = grid, blockDim = block;
    }
    template <class Thread> void operator()(Thread thread) const
    {
        for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
            for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) thread();
    }
};

// Like a GPU's, new memory is aligned and holds no zeros.
cudaError_t cudaMalloc(void **pointer, size_t size)
{
    if (posix_memalign(pointer, 256, size)) return cudaErrorMemoryAllocation;
    return cudaMemset(*pointer, 0x7f, size);
}
cudaError_t cudaFree(void *pointer)
{
    return free(pointer), cudaSuccess;
}
cudaError_t cudaMemset(void *to, int value, size_t size)
{
    return memset(to, value, size), cudaSuccess;
}
cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind)
{
    return memcpy(to, from, size), cudaSuccess;
}
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind, cudaStream_t)
{
    return cudaMemcpy(to, from, size, kind);
}
cudaError_t cudaStreamSynchronize(cudaStream_t)
{
    return cudaSuccess;
}
cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}
const char *cudaGetErrorString(cudaError_t)
{
    return "failed";
}
cudaError_t cudaGetDevice(int *device)
{
    return *device = 0, cudaSuccess;
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *place, const void *)
{
    place->type = cudaMemoryTypeDevice;
    place->device = 0;
    return cudaSuccess;
}

inline double __ldg(const double *from)
{
    return *from;
}
inline float __ldg(const float *from)
{
    return *from;
}
inline __half __ldg(const __half *from)
{
    return *from;
}
inline __nv_bfloat16 __ldg(const __nv_bfloat16 *from)
{
    return *from;
}

#define ATOMIC_ADD(T)                                                                                        \
    inline T atomicAdd(T *to, T x)                                                                           \
    {                                                                                                        \
        const T old = *to;                                                                                   \
        *to = old + x;                                                                                       \
        return old;                                                                                          \
    }
ATOMIC_ADD(double)
ATOMIC_ADD(float)
ATOMIC_ADD(__half)
ATOMIC_ADD(__nv_bfloat16)

template <class Pair> Pair h2exp(Pair pair)
{
    return {expf(pair.x), expf(pair.y)};
}
template <class Pair> Pair h2sqrt(Pair pair)
{
    return {sqrtf(pair.x), sqrtf(pair.y)};
}
