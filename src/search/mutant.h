/* A vector under change, whose predicted time and errors follow each flip of a gene at little cost. */
#pragma once

#include "ampt/model.h"
#include "ampt/search.h"

typedef struct AmptMutant AmptMutant;

struct AmptMutant {
    guint8 *levels;
    double ratio;
    AmptErrors errors;
    int lowered, conversions; /* how many genes and items, beyond the original's */
    guint64 fingerprint;      /* the same for vectors that do the same work */
    guint64 effort;           /* grows with the work done */

    const AmptSearchSpace *space;
    const double *weights;
    AmptErrorEstimate estimate;
    const GArray *roundings;
    GPtrArray *conditions_of_gene, *items_of_condition, *roundings_of_condition; /* of GArray of guint */
    bool *workless;    /* for each gene, whether no item depends on it */
    guint *high_genes; /* in each condition */
};

AmptMutant *ampt_mutant_new(const AmptSearchSpace *space, const GArray *roundings);
void ampt_mutant_free(AmptMutant *mutant);

/* Returns it to the original, and predicts by these from now on. The estimate may have no parts. */
void ampt_mutant_reset(AmptMutant *mutant, const double *weights, AmptErrorEstimate estimate);
void ampt_mutant_flip(AmptMutant *mutant, guint gene);
void ampt_mutant_become(AmptMutant *mutant, const guint8 *levels);

guint64 ampt_mutant_fingerprint_of(const AmptMutant *mutant, const guint8 *levels);
