/* The original's samples on validation inputs, kept in the output folder for later finalists, resumes and
 * sweeps. */
#pragma once

#include "evaluate/sample.h"

/* NULL if none is kept. */
AmptSample *ampt_store_find(const AmptBench *bench, guint input);
/* Keeps it if its input can come again, and if there is room. */
void ampt_store_keep(const AmptBench *bench, const AmptSample *sample);
