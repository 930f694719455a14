/* The sources of a kernel's profile. */
#pragma once

#include "evaluate/sample.h"

/* What a kernel's machine code holds. */
typedef struct {
    guint stack_bytes, doubles, conversions;
    double slots, bytes; /* of issue, and of global memory: for one thread, with guesses for the loops */
} AmptCode;

/* machine_code.c: from the listing of `cuobjdump -sass -res-usage`, adds each symbol's AmptCode to the table.
 */
void ampt_listing_read(const char *listing, GHashTable *codes);

/* counters.c */

/* The words that go before a command, so that Nsight Compute writes the counters of its first few kernels to
 * the log. */
char **ampt_counters_command(const char *ncu, guint kernels, const char *log);
/* Fills in the counters of that symbol; NaN for those that the log lacks. */
void ampt_counters_read(const char *log, const char *symbol, AmptProfile *profile);
/* Why the log has none. */
char *ampt_counters_obstacle(const char *log);
