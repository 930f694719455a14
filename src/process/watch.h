/* What this process's descendants use. Limits by setrlimit would not do: they are for one process, and CUDA
 * and MPI reserve far more memory and file space than they touch. */
#pragma once

#include "ampt/process.h"

typedef struct {
    AmptUsage limits, peak;
    guint64 written_before;
} AmptWatch;

AmptWatch ampt_watch_start(AmptUsage limits);
bool ampt_watch_exceeds(AmptWatch *watch);
