/* A guest's use of the GPU. It gets the GPU to itself from its first allocation or launch until it has freed
 * its last allocation, so several hosts can prepare inputs and write outputs meanwhile. The runtime's types
 * are spelled plainly, so that this builds without CUDA. */
#include "resident/guest.h"
#include "resident/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { ATTRIBUTE_COMPUTE_MODE = 20 };

typedef struct {
    unsigned x, y, z;
} Dimensions;

typedef int Release(void *handle);

typedef struct {
    void *handle;
    Release *release;
} Resource;

static struct {
    pthread_mutex_t mutex;
    void *runtime;
    int lock;
    bool held, shares;
    double held_since;
    DeviceUse use;
    timer_t limit;
    Resource *resources;
    size_t count, capacity, allocations;
} device = {.mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

/* The runtime's own function. */
#define REAL(name)                                                                                           \
    ({                                                                                                       \
        static __typeof__(name) *_Atomic function;                                                           \
        if (!function) function = (__typeof__(name) *)dlsym(device.runtime, #name);                          \
        (__typeof__(name) *)function;                                                                        \
    })

int cudaDeviceGetAttribute(int *value, int attribute, int ordinal);
int cudaDeviceSynchronize(void);
int cudaFree(void *pointer);
int cudaGetLastError(void);
int cudaMemset(void *pointer, int value, size_t size);
int cudaStreamSynchronize(void *stream);

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void hold(void)
{
    pthread_mutex_lock(&device.mutex);
    if (!device.held) {
        struct itimerspec left;
        const double start = now_seconds();
        timer_settime(device.limit, 0, &(struct itimerspec){0}, &left);
        if (TEMP_FAILURE_RETRY(flock(device.lock, device.shares ? LOCK_SH : LOCK_EX)) != 0) abort();
        timer_settime(device.limit, 0, &left, NULL);
        device.held = true;
        device.held_since = now_seconds();
        device.use.waited_seconds += device.held_since - start;
    }
    pthread_mutex_unlock(&device.mutex);
}

static void let_go(void)
{
    if (!device.held) return;
    flock(device.lock, LOCK_UN);
    device.held = false;
    device.use.held_seconds += now_seconds() - device.held_since;
}

static int remember(int status, void *const *handle, Release *release)
{
    if (status || !*handle) return status;
    pthread_mutex_lock(&device.mutex);
    if (device.count == device.capacity) {
        device.capacity = 2 * device.capacity + 1;
        device.resources = reallocarray(device.resources, device.capacity, sizeof(Resource));
        if (!device.resources) abort();
    }
    device.resources[device.count++] = (Resource){*handle, release};
    device.allocations += release == cudaFree;
    pthread_mutex_unlock(&device.mutex);
    return 0;
}

/* Returns whether that was the last allocation on the device. */
static bool forget(const void *handle, Release *release)
{
    bool last = false;
    pthread_mutex_lock(&device.mutex);
    for (size_t i = device.count; i-- > 0;) {
        if (device.resources[i].handle != handle || device.resources[i].release != release) continue;
        device.resources[i] = device.resources[--device.count];
        last = release == cudaFree && --device.allocations == 0;
        break;
    }
    pthread_mutex_unlock(&device.mutex);
    return last;
}

/* A new context's memory is zero, where a used one's may hold the last guest's answer. */
static int clear_and_remember(int status, void *const *pointer, size_t size)
{
    if (!status && size && REAL(cudaMemset)(*pointer, 0, size) == 0) REAL(cudaStreamSynchronize)(NULL);
    return remember(status, pointer, cudaFree);
}

int cudaMalloc(void **pointer, size_t size)
{
    hold();
    return clear_and_remember(REAL(cudaMalloc)(pointer, size), pointer, size);
}

int cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    hold();
    const int status = REAL(cudaMallocPitch)(pointer, pitch, width, height);
    return clear_and_remember(status, pointer, status ? 0 : *pitch * height);
}

int cudaFree(void *pointer)
{
    pthread_mutex_lock(&device.mutex);
    const bool last = forget(pointer, cudaFree);
    const int status = REAL(cudaFree)(pointer);
    if (last) {
        REAL(cudaDeviceSynchronize)();
        let_go();
    }
    pthread_mutex_unlock(&device.mutex);
    return status;
}

#define RELEASE(name)                                                                                        \
    int name(void *handle)                                                                                   \
    {                                                                                                        \
        forget(handle, name);                                                                                \
        return REAL(name)(handle);                                                                           \
    }
RELEASE(cudaFreeHost)
RELEASE(cudaStreamDestroy)
RELEASE(cudaEventDestroy)

#define CREATE(kind)                                                                                         \
    int cuda##kind##CreateWithFlags(void **handle, unsigned flags)                                           \
    {                                                                                                        \
        return remember(REAL(cuda##kind##CreateWithFlags)(handle, flags), handle, cuda##kind##Destroy);      \
    }                                                                                                        \
    int cuda##kind##Create(void **handle)                                                                    \
    {                                                                                                        \
        return cuda##kind##CreateWithFlags(handle, 0);                                                       \
    }
CREATE(Stream)
CREATE(Event)

int cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    const int status = REAL(cudaHostAlloc)(pointer, size, flags);
    if (!status && size) memset(*pointer, 0, size);
    return remember(status, pointer, cudaFreeHost);
}

int cudaMallocHost(void **pointer, size_t size)
{
    return cudaHostAlloc(pointer, size, 0);
}

/* Every <<<...>>> starts with this call. */
unsigned __cudaPushCallConfiguration(Dimensions grid, Dimensions block, size_t shared, void *stream)
{
    hold();
    return REAL(__cudaPushCallConfiguration)(grid, block, shared, stream);
}

int cudaLaunchKernel(void *kernel, Dimensions grid, Dimensions block, void **arguments, size_t shared,
                     void *stream)
{
    hold();
    return REAL(cudaLaunchKernel)(kernel, grid, block, arguments, shared, stream);
}

int cudaMemcpyToSymbol(const void *symbol, const void *source, size_t size, size_t offset, int kind)
{
    hold();
    return REAL(cudaMemcpyToSymbol)(symbol, source, size, offset, kind);
}

/* The context stays, since keeping it is the point. */
int cudaDeviceReset(void)
{
    pthread_mutex_lock(&device.mutex);
    device_drain();
    while (device.count) {
        const Resource last = device.resources[device.count - 1];
        last.release(last.handle);
    }
    let_go();
    pthread_mutex_unlock(&device.mutex);
    return 0;
}

bool device_open(const char *runtime, const char *lock)
{
    device.runtime = dlopen(runtime, RTLD_NOW | RTLD_GLOBAL);
    device.lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    struct sigevent at_limit = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = AMPT_HOST_TIMEOUT_SIGNAL};
    int exclusive = 1;
    if (!device.runtime || device.lock < 0 || timer_create(CLOCK_MONOTONIC, &at_limit, &device.limit) != 0 ||
        REAL(cudaDeviceGetAttribute)(&exclusive, ATTRIBUTE_COMPUTE_MODE, 0) != 0 || exclusive)
        return false;
    hold();
    const int status = REAL(cudaFree)(NULL);
    let_go();
    return status == 0;
}

void device_admit(double limit_seconds, bool shares)
{
    device.shares = shares;
    const time_t whole = (time_t)limit_seconds;
    const struct itimerspec limit = {.it_value = {whole, (long)((limit_seconds - (double)whole) * 1e9)}};
    timer_settime(device.limit, 0, &limit, NULL);
    device.use = (DeviceUse){0};
}

void device_drain(void)
{
    if (device.held) REAL(cudaDeviceSynchronize)();
}

bool device_dismiss(DeviceUse *use)
{
    cudaDeviceReset();
    timer_settime(device.limit, 0, &(struct itimerspec){0}, NULL);
    *use = device.use;
    /* Asking clears an error, unless it has spoiled the context. */
    REAL(cudaGetLastError)();
    return REAL(cudaDeviceSynchronize)() == 0;
}
