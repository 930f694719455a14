// The CUDA runtime, or enough of it to run the same kernels on a CPU.
//
// On the CPU every block has one thread and blocks run in turn. Kernels that cover their work with
// block-stride or grid-stride loops therefore need no change, even with shared memory and barriers.
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __CUDACC__
#include <cuda_runtime.h>

#define LAUNCH(kernel, blocks, threads, ...)                                                                 \
    do {                                                                                                     \
        kernel<<<blocks, threads>>>(__VA_ARGS__);                                                            \
        CUDA_CHECK(cudaGetLastError());                                                                      \
    } while (0)

// The grid for a grid-stride loop over `items`.
inline int blocks_for(int items, int threads)
{
    return (items + threads - 1) / threads;
}

#else
#define __global__
#define __device__
#define __host__
#define __shared__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)

#define LAUNCH(kernel, blocks, threads, ...)                                                                 \
    for (gridDim.x = (blocks), blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) kernel(__VA_ARGS__)

inline int blocks_for(int, int)
{
    return 1;
}

struct GridIndex {
    unsigned x;
};
constexpr GridIndex threadIdx = {0}, blockDim = {1};
inline GridIndex blockIdx, gridDim;
inline void __syncthreads()
{
}

enum cudaError_t { cudaSuccess, cudaErrorMemoryAllocation };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };

template <class T> inline cudaError_t cudaMalloc(T **pointer, size_t bytes)
{
    *pointer = (T *)malloc(bytes);
    return *pointer ? cudaSuccess : cudaErrorMemoryAllocation;
}

inline cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind)
{
    memcpy(to, from, bytes);
    return cudaSuccess;
}

inline cudaError_t cudaMemset(void *pointer, int value, size_t bytes)
{
    memset(pointer, value, bytes);
    return cudaSuccess;
}

inline cudaError_t cudaFree(void *pointer)
{
    free(pointer);
    return cudaSuccess;
}

inline cudaError_t cudaDeviceSynchronize()
{
    return cudaSuccess;
}
inline const char *cudaGetErrorString(cudaError_t error)
{
    return error ? "out of memory" : "no error";
}
#endif

#define CUDA_CHECK(call) check_cuda(call, __FILE__, __LINE__)

inline void check_cuda(cudaError_t error, const char *file, int line)
{
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s:%d: CUDA error: %s\n", file, line, cudaGetErrorString(error));
    exit(EXIT_FAILURE);
}
