/* Group testing: a run that fails by far accuses the genes that it lowered, except those that a far more
 * accurate run lowered too. A few guesses cannot stand for hundreds of suspects, so this spreads the risk
 * over them all. */
#pragma once

#include <glib.h>

typedef struct {
    guint gene_count, run_count;
    const guint8 *lowered; /* for each gene, a row with one for each run */
    gsize row_size;
    const double *excesses;
} AmptRuns;

/* For each gene, the chance that it breaks the tolerance by itself. */
double *ampt_blame(const AmptRuns *runs);
