/* The CUDA driver loads this library into an unchanged program, by way of CUDA_INJECTION64_PATH. */
#include "timer/trace.h"

#include <cupti.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20 };

typedef struct {
    char *symbol;
    unsigned long long nanoseconds, launches, earlier;
    CUpti_ActivityKernel4 longest;
} Kernel;

static void *kernels; /* a search tree */
static unsigned long long all_launches;
static pthread_mutex_t kernels_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint failed_calls;
static atomic_int first_error;
static atomic_bool incomplete;
static bool broken; /* CUPTI did not start */
static pid_t traced_process;

static int compare_kernels(const void *first, const void *second)
{
    return strcmp(((const Kernel *)first)->symbol, ((const Kernel *)second)->symbol);
}

static Kernel *find_kernel(const char *symbol)
{
    Kernel **known = tfind(&(Kernel){.symbol = (char *)symbol}, &kernels, compare_kernels);
    if (known) return *known;
    const size_t size = strlen(symbol) + 1;
    Kernel *kernel = calloc(1, sizeof *kernel + size);
    if (!kernel) abort();
    kernel->symbol = memcpy(kernel + 1, symbol, size);
    tsearch(kernel, &kernels, compare_kernels);
    return kernel;
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI read_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)size;
    pthread_mutex_lock(&kernels_lock);
    for (CUpti_Activity *record = NULL; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
        if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
        /* Later versions of the record keep these fields where they are. */
        const CUpti_ActivityKernel4 *launch = (const CUpti_ActivityKernel4 *)record;
        if (launch->start == 0 || launch->end < launch->start) incomplete = true;
        Kernel *kernel = find_kernel(launch->name ? launch->name : "?");
        kernel->nanoseconds += launch->end - launch->start;
        if (kernel->launches++ == 0) kernel->earlier = all_launches;
        all_launches++;
        if (launch->end - launch->start > kernel->longest.end - kernel->longest.start)
            kernel->longest = *launch;
    }
    pthread_mutex_unlock(&kernels_lock);
    size_t dropped = 0;
    cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    if (dropped) incomplete = true;
    free(buffer);
}

static int error_of(CUpti_CallbackDomain domain, CUpti_CallbackId call, const CUpti_CallbackData *data)
{
    /* These return something other than an error code. */
    const bool no_status = domain == CUPTI_CB_DOMAIN_RUNTIME_API &&
                           (call == CUPTI_RUNTIME_TRACE_CBID_cudaGetErrorString_v3020 ||
                            call == CUPTI_RUNTIME_TRACE_CBID_cudaGetErrorName_v6050 ||
                            call == CUPTI_RUNTIME_TRACE_CBID_cudaCreateChannelDesc_v3020);
    if (no_status || !data->functionReturnValue) return 0;
    const int code = *(const int *)data->functionReturnValue;
    /* The runtime probes the driver with calls that may fail, so of those only a kernel's fault counts. */
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        return code == CUDA_ERROR_ILLEGAL_ADDRESS ||
                       (code >= CUDA_ERROR_ASSERT && code <= CUDA_ERROR_LAUNCH_FAILED)
                   ? code
                   : 0;
    return code == CUDA_ERROR_NOT_READY ? 0 : code;
}

/* A program that never checks its calls would otherwise look fast when they fail. */
static void CUPTIAPI watch_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId call,
                                const void *details)
{
    (void)unused;
    const CUpti_CallbackData *data = details;
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (domain == CUPTI_CB_DOMAIN_RUNTIME_API && call == CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020)
            cuptiActivityFlushAll(0);
        return;
    }
    const int code = error_of(domain, call, data);
    if (code && failed_calls++ == 0) first_error = code;
}

static FILE *open_trace(void)
{
    const char *path = getenv(AMPT_TRACE_FILE);
    return path ? fopen(path, "ae") : NULL;
}

static void write_kernel(const void *node, VISIT visit, void *trace)
{
    const Kernel *kernel = *(Kernel *const *)node;
    const CUpti_ActivityKernel4 *launch = &kernel->longest;
    if (visit == postorder || visit == leaf)
        fprintf(trace, AMPT_TRACE_KERNEL "%s\n", kernel->nanoseconds, kernel->launches, kernel->earlier,
                1ULL * launch->gridX * launch->gridY * launch->gridZ,
                launch->blockX * launch->blockY * launch->blockZ, launch->registersPerThread,
                launch->staticSharedMemory + launch->dynamicSharedMemory, kernel->symbol);
}

void ampt_trace_end(void)
{
    /* A forked child inherits this handler, and the counts with it. */
    if (getpid() != traced_process) return;
    traced_process = 0;
    if (cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != CUPTI_SUCCESS) incomplete = true;
    FILE *trace = incomplete && !failed_calls ? NULL : open_trace();
    if (!trace) return;
    /* Whole lines, since other processes append too. */
    setlinebuf(trace);
    pthread_mutex_lock(&kernels_lock);
    twalk_r(kernels, write_kernel, trace);
    pthread_mutex_unlock(&kernels_lock);
    fprintf(trace, AMPT_TRACE_END, atomic_load(&failed_calls), atomic_load(&first_error));
    fclose(trace);
}

void ampt_trace_begin(void)
{
    FILE *trace = open_trace();
    if (!trace) return;
    fputs(AMPT_TRACE_START, trace);
    fclose(trace);
    traced_process = getpid();
    pthread_mutex_lock(&kernels_lock);
    tdestroy(kernels, free);
    kernels = NULL;
    all_launches = 0;
    pthread_mutex_unlock(&kernels_lock);
    failed_calls = 0;
    first_error = 0;
    incomplete = broken;
}

int InitializeInjection(void)
{
    if (traced_process) return 1;
    ampt_trace_begin();
    if (!traced_process) return 1;

    CUpti_SubscriberHandle subscriber;
    CUptiResult result = cuptiSubscribe(&subscriber, watch_call, NULL);
    if (!result) result = cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
    if (!result) result = cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    if (!result) result = cuptiActivityRegisterCallbacks(lend_buffer, read_buffer);
    if (!result) result = cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (!result) return atexit(ampt_trace_end) == 0;
    broken = true;
    const char *cause = "unknown error";
    cuptiGetResultString(result, &cause);
    fprintf(stderr, "ampt's kernel timer could not start: %s\n", cause);
    return 1;
}
