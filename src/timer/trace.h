/* The timer appends to the file that this variable names. Each process that uses CUDA writes "start" on a
 * line when it begins, and a line of totals when it exits with a complete trace. */
#pragma once

#define AMPT_TRACE_FILE "AMPT_TRACE_FILE"

/* kernel nanoseconds, launches, failed CUDA calls, the first one's error code */
#define AMPT_TRACE_TOTALS "totals %llu %llu %u %d\n"
#define AMPT_TRACE_START "start\n"
