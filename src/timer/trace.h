/* The timer appends to the file that this variable names. Each process that uses CUDA writes a line when it
 * begins. If it exits with a complete trace, it writes one for each kernel, and an end line. */
#pragma once

#define AMPT_TRACE_FILE "AMPT_TRACE_FILE"

/* A process that runs several programs calls these functions of the timer around each. */
#define AMPT_TRACE_BEGIN_FUNCTION "ampt_trace_begin"
#define AMPT_TRACE_END_FUNCTION "ampt_trace_end"

#define AMPT_TRACE_START "start\n"
/* nanoseconds, launches, and the launches of others before its first; the longest one's blocks, threads in
 * each, registers and shared bytes; then the symbol */
#define AMPT_TRACE_KERNEL "kernel %llu %llu %llu %llu %u %u %u "
/* failed CUDA calls, the first one's error code */
#define AMPT_TRACE_END "end %u %d\n"
