#ifdef __CUDACC__
template <class To, class From>
__global__ void convert_precision(To *__restrict__ to, const From *__restrict__ from, unsigned count)
{
    for (unsigned i = blockIdx.x * 1024 + threadIdx.x, k = 0; k < 4; i += 256, k++)
        if (i < count) to[i] = (To)from[i];
}

/* Makes a large copy at the host's precision, and converts it on the GPU. Returns whether it has. */
template <class Device, class Host>
static bool copy_converted(Device *device, Host *host, size_t count, cudaMemcpyKind kind, cudaStream_t stream,
                           cudaError_t *status)
{
    const size_t most = 1 << 22;
    const bool sends = kind == cudaMemcpyHostToDevice;
    cudaPointerAttributes place;
    int current;
    Host *staged;
    if (count < 1 << 15 || cudaPointerGetAttributes(&place, device) || cudaGetDevice(&current) ||
        place.type != cudaMemoryTypeDevice || place.device != current ||
        cudaMalloc(&staged, (count < most ? count : most) * sizeof(Host)))
        return false;
    *status = cudaSuccess;
    for (size_t done = 0; done < count && !*status; done += most) {
        const unsigned piece = count - done < most ? count - done : most, blocks = (piece + 1023) / 1024;
        if (!sends) convert_precision<<<blocks, 256, 0, stream>>>(staged, device + done, piece);
        *status = cudaMemcpyAsync(sends ? staged : host + done, sends ? host + done : staged,
                                  piece * sizeof(Host), kind, stream);
        if (sends) convert_precision<<<blocks, 256, 0, stream>>>(device + done, staged, piece);
    }
    if (!*status) *status = cudaStreamSynchronize(stream);
    cudaFree(staged);
    return true;
}
#endif
