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
    guint64 fingerprint;      /* the same for the same levels */
    guint64 effort;           /* grows with the work done */

    const AmptSearchSpace *space;
    const double *weights;
    const AmptErrors *parts;
    GPtrArray *conditions_of_gene, *items_of_condition; /* of GArray of guint */
    guint *high_genes;                                  /* in each condition */
};

AmptMutant *ampt_mutant_new(const AmptSearchSpace *space);
void ampt_mutant_free(AmptMutant *mutant);

/* Returns it to the original, and predicts by these from now on. `parts` may be NULL. */
void ampt_mutant_reset(AmptMutant *mutant, const double *weights, const AmptErrors *parts);
void ampt_mutant_flip(AmptMutant *mutant, guint gene);
void ampt_mutant_become(AmptMutant *mutant, const guint8 *levels);

guint64 ampt_fingerprint(const AmptSearchSpace *space, const guint8 *levels);
