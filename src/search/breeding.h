/* The genetic operators of `ga`, run on its models. They move whole groups of genes, because most single
 * changes only add conversions. */
#pragma once

#include "search/groups.h"
#include "search/mutant.h"
#include "search/strategy.h"

typedef struct {
    AmptSearch *search;
    const GPtrArray *partitions;
    AmptMutant *mutant;        /* with the models to go by */
    GHashTable *seen;          /* the fingerprints of the search's vectors */
    double bars[AMPT_GUESSES]; /* the ratio to beat once the runs under way have ended, by each guess */
    double caution;            /* the power to which the chance of passing is raised */
    const double *risks;       /* of lowering each gene alone, while it breeds on the models */
} AmptBreeder;

/* Sets the bars by the mutant's models, and leaves it as the best vector. */
void ampt_breeder_aim(AmptBreeder *breeder, const GPtrArray *under_way);
/* What the mutant is expected to gain on them. */
double ampt_breeder_expected_gain(const AmptBreeder *breeder);

/* Each leaves its result in the mutant. The first two return false if they found nothing new. */

/* Breeds for the most expected gain. */
bool ampt_breed_on_models(AmptBreeder *breeder);
/* A child of so many mutations, whatever the models say. */
bool ampt_breed_blindly(AmptBreeder *breeder, guint moves);
/* Raises the genes that gain nothing, unless that adds conversions or more than `allowance` to the ratio. */
void ampt_breed_leaner(AmptBreeder *breeder, double allowance);
