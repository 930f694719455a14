#include "ampt/random.h"

#include <Random123/philox.h>
#include <float.h>
#include <math.h>

static guint64 next_bits(AmptRandom *random)
{
    const philox4x64_ctr_t counter = {{random->drawn++, random->index}};
    const philox4x64_key_t key = {{random->seed, random->purpose}};
    return philox4x64(counter, key).v[0];
}

double ampt_random_real(AmptRandom *random)
{
    return ldexp((double)(next_bits(random) >> (64 - DBL_MANT_DIG)), -DBL_MANT_DIG);
}

double ampt_random_normal(AmptRandom *random)
{
    const double radius = sqrt(-2 * log(1 - ampt_random_real(random)));
    return radius * cos(2 * G_PI * ampt_random_real(random));
}

guint64 ampt_random_below(AmptRandom *random, guint64 count)
{
    return (guint64)((unsigned __int128)next_bits(random) * count >> 64);
}
