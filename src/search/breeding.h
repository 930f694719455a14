/* The genetic operators. They move whole groups of genes, because most single changes only add conversions.
 */
#pragma once

#include "ampt/random.h"
#include "search/evidence.h"

typedef struct {
    const AmptSearchSpace *space;
    const GPtrArray *partitions;
    AmptEvidence *evidence;
    AmptRandom random;
    /* The population, best first, of AmptIndividual. The original keeps `passing` from being empty. */
    GPtrArray *passing, *failing;
} AmptBreeder;

/* The vectors to start from, most informative first. */
GPtrArray *ampt_breed_seeds(const AmptBreeder *breeder);

/* Selects parents, and makes a child by crossover or mutation. It may equal an earlier one. */
GBytes *ampt_breed_child(AmptBreeder *breeder);
/* A child of that many mutations that heed no evidence. */
GBytes *ampt_breed_blindly(AmptBreeder *breeder, guint moves);
