/* The latest runs, by the checksum of their machine code and their input. Safe to use from several threads.
 */
#pragma once

#include "evaluate/sample.h"

typedef struct AmptRunMemory AmptRunMemory;
AmptRunMemory *ampt_run_memory_new(void);
void ampt_run_memory_free(AmptRunMemory *memory);

/* A NULL `code` is never remembered. */
void ampt_run_memory_add(AmptRunMemory *memory, const char *code, const AmptSample *sample);
/* A copy, without the outputs; NULL if there is none. */
AmptSample *ampt_run_memory_find(AmptRunMemory *memory, const char *code, guint input);
