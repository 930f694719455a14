/* ampt-host RUNTIME LOCK keeps a context of the CUDA runtime RUNTIME. For each call it runs the `main` of a
 * library, whose path is the call's first argument with AMPT_GUEST_SUFFIX. It holds an flock on LOCK while a
 * guest uses the GPU. */
#pragma once

#include <signal.h>

#define AMPT_GUEST_SUFFIX ".guest.so"

/* A call's time limit. Waiting for the GPU does not count. At the limit, the host dies of this signal. */
#define AMPT_HOST_SECONDS "AMPT_HOST_SECONDS"
#define AMPT_HOST_TIMEOUT_SIGNAL (SIGRTMAX - 1)

/* The file to which a host that survives a call appends a line. */
#define AMPT_HOST_REPORT "AMPT_HOST_REPORT"
/* seconds spent waiting for the GPU and holding it, and whether the host is fit for another guest */
#define AMPT_HOST_LINE "%lf %lf %d\n"

/* The CUDA calls that leave something behind which a host removes. */
#define AMPT_HOST_TRACKED                                                                                    \
    "cudaMalloc|cudaMallocPitch|cudaMallocHost|cudaHostAlloc|cudaStreamCreate|cudaStreamCreateWithFlags|"    \
    "cudaEventCreate|cudaEventCreateWithFlags|cudaCreateChannelDesc"

/* If set, the guest is not timed, and shares the GPU with others of its kind. */
#define AMPT_HOST_SHARES "AMPT_HOST_SHARES"
