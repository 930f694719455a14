/* Stands in for the CUDA runtime and for CUPTI, on a machine without a GPU.
 *
 * It runs no kernel, but reads the PTX, which must be uncompressed. A launch takes longer the more of the PTX
 * is FP64 or exact division. The kernel `count_lowered` gets its answer from the number of integers that are
 * converted to float, and of approximate roots. Freed memory is handed out again as it is. */
#include <cupti.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KERNELS = 64, MOST_LAUNCHES = 4096, ILLEGAL_ADDRESS = 700 };

typedef struct {
    const void *function;
    const char *name, *code;
} Kernel;

static Kernel kernels[MOST_KERNELS];
static size_t kernel_count, launch_count, spare_size;
static CUpti_ActivityKernel4 launches[MOST_LAUNCHES];
static void *spare;
static int fault;
static CUpti_CallbackFunc watcher;
static CUpti_BuffersCallbackRequestFunc lend_buffer;
static CUpti_BuffersCallbackCompleteFunc read_buffer;

static int finish_call(void)
{
    static int (*initialize)(void);
    const char *injection = getenv("CUDA_INJECTION64_PATH");
    if (injection && !initialize && (initialize = dlsym(dlopen(injection, RTLD_NOW), "InitializeInjection")))
        initialize();
    const CUpti_CallbackData data = {.callbackSite = CUPTI_API_EXIT, .functionReturnValue = &fault};
    if (watcher) watcher(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, 0, &data);
    return fault;
}

/* A fat binary has the size of its content after its first eight bytes. */
static int count_in_code(const char *code, const char *word)
{
    int count = 0;
    const char *end = code + ((const uint64_t *)code)[1];
    for (const char *at = code; (at = memmem(at, end - at, word, strlen(word))); at++) count++;
    return count;
}

void *__cudaRegisterFatBinary(void **wrapper)
{
    return wrapper[1];
}

void __cudaRegisterFunction(const char *code, const void *function, const char *name)
{
    kernels[kernel_count++ % MOST_KERNELS] = (Kernel){function, name, code};
}

void __cudaUnregisterFatBinary(void)
{
    kernel_count = 0;
}

int __cudaGetKernel(const void **kernel, const void *function)
{
    *kernel = function;
    return 0;
}

static int launch(const void *function, dim3 grid, dim3 block, void **arguments)
{
    (void)grid, (void)block;
    const Kernel *kernel = kernels;
    while (kernel->function != function) kernel++;
    if (strstr(kernel->name, "count_lowered")) {
        int *result = *(int **)arguments[0];
        if (!result) fault = ILLEGAL_ADDRESS;
        if (result)
            *result =
                count_in_code(kernel->code, "cvt.rn.f32.s32") + count_in_code(kernel->code, "sqrt.approx");
    }
    if (launch_count < MOST_LAUNCHES)
        launches[launch_count++] =
            (CUpti_ActivityKernel4){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    .name = strstr(kernel->name, "count") ? "count_lowered" : "other",
                                    .start = 1,
                                    .end = 1000 * (10 + count_in_code(kernel->code, ".f64") +
                                                   count_in_code(kernel->code, "div.rn.f32"))};
    return finish_call();
}

static int allocate(void **pointer, size_t size)
{
    size_t *block = size <= spare_size ? (size_t *)spare - 2 : calloc(1, size + 2 * sizeof size);
    *pointer = block + 2;
    if (*pointer == spare) spare_size = 0;
    ((size_t *)*pointer)[-1] = size;
    return finish_call();
}

static int release(size_t *pointer)
{
    if (pointer && spare_size) free((size_t *)spare - 2);
    if (pointer) spare = pointer, spare_size = pointer[-1];
    return finish_call();
}

static int copy(void *target, const void *source, size_t size)
{
    memmove(target, source, size);
    return finish_call();
}

static int fill(void *target, int value, size_t size)
{
    memset(target, value, size);
    return finish_call();
}

static int get_attribute(int *value)
{
    *value = getenv("STAND_IN_EXCLUSIVE") != NULL;
    return finish_call();
}

static int succeed(void)
{
    return 0;
}

/* Exports a function under a name whose declared parameters it need not have. */
#define EXPORT(name, function)                                                                               \
    void export_##name(void) __asm__(#name) __attribute__((weak, alias(#function)));
EXPORT(__cudaLaunchKernel, launch)
EXPORT(cudaLaunchKernel, launch)
EXPORT(cudaMalloc, allocate)
EXPORT(cudaMallocManaged, allocate)
EXPORT(cudaFree, release)
EXPORT(cudaMemcpy, copy)
EXPORT(cudaMemset, fill)
EXPORT(cudaDeviceGetAttribute, get_attribute)
EXPORT(cudaDeviceSynchronize, finish_call)
EXPORT(cudaStreamSynchronize, finish_call)
EXPORT(cudaGetLastError, finish_call)
EXPORT(cudaDeviceReset, finish_call)
EXPORT(cudaGetErrorString, succeed)
EXPORT(__cudaRegisterFatBinaryEnd, succeed)
EXPORT(__cudaInitModule, succeed)
EXPORT(__cudaPushCallConfiguration, succeed)
EXPORT(__cudaPopCallConfiguration, succeed)
EXPORT(cuptiEnableDomain, succeed)
EXPORT(cuptiActivityEnable, succeed)
EXPORT(cuptiActivityGetNumDroppedRecords, succeed)
EXPORT(cuptiGetResultString, succeed)

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *data)
{
    *subscriber = data;
    watcher = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc lend,
                                           CUpti_BuffersCallbackCompleteFunc read)
{
    lend_buffer = lend;
    read_buffer = read;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    (void)flags;
    uint8_t *buffer;
    size_t size, most;
    lend_buffer(&buffer, &size, &most);
    read_buffer(NULL, 0, memcpy(buffer, launches, launch_count * sizeof *launches), size,
                launch_count * sizeof *launches);
    launch_count = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof *launches : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
