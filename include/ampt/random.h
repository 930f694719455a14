/* Counter-based random numbers: a stream depends only on its seed, purpose and index, so every rank
 * and every resumed job can draw input number N without having drawn the ones before it. */
#pragma once

#include <glib.h>

typedef enum { AMPT_RANDOM_INPUT, AMPT_RANDOM_VECTOR, AMPT_RANDOM_SEARCH } AmptRandomPurpose;

typedef struct {
    guint64 seed;
    AmptRandomPurpose purpose;
    guint64 index;
    guint64 drawn;
} AmptRandom;

/* Uniform in [0, 1). */
double ampt_random_real(AmptRandom *random);
/* With mean 0 and deviation 1. */
double ampt_random_normal(AmptRandom *random);
/* Uniform among 0 to `count` - 1. */
guint64 ampt_random_below(AmptRandom *random, guint64 count);
