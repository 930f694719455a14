/* For stochastic programs, whose single trajectories diverge while their statistics hold. */
#include "evaluate/distributions.h"

#include <math.h>

enum { BLOCK = 4096 };

/* By Welford's method, which a large mean does not upset. */
typedef struct {
    long double mean, squares, size;
    guint64 count;
    guint64 *keys; /* of the values themselves, or NULL */
} Sample;

/* Keys are in the order of their finite values, and both zeros have one. */
static guint64 key_of(double value)
{
    guint64 bits;
    memcpy(&bits, &(double){value + 0.0}, sizeof bits);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

static void add(Sample *sample, double value)
{
    const long double step = value - sample->mean;
    sample->mean += step / ++sample->count;
    sample->squares += step * (value - sample->mean);
    sample->size += fabs(value);
    if (sample->keys) sample->keys[sample->count - 1] = key_of(value);
}

/* By digits from the lowest, which takes a tenth of the time of sorting by comparisons. */
static void sort_keys(guint64 *keys, gsize count)
{
    enum { DIGIT_BITS = 11, DIGITS = 6, RADIX = 1 << DIGIT_BITS };
    g_autofree guint64 *spare = g_new(guint64, count);
    for (guint digit = 0; digit < DIGITS; digit++) {
        const guint64 *from = digit % 2 ? spare : keys;
        guint64 *to = digit % 2 ? keys : spare;
        gsize starts[RADIX + 1] = {0};
        for (gsize i = 0; i < count; i++) starts[(from[i] >> digit * DIGIT_BITS) % RADIX + 1]++;
        for (guint i = 1; i < RADIX; i++) starts[i] += starts[i - 1];
        for (gsize i = 0; i < count; i++) to[starts[(from[i] >> digit * DIGIT_BITS) % RADIX]++] = from[i];
    }
}

/* The largest gap between the two empirical distribution functions. */
static double largest_gap(guint64 *a, guint64 *b, gsize count)
{
    sort_keys(a, count);
    sort_keys(b, count);
    gsize gap = 0;
    for (gsize i = 0, j = 0; i < count && j < count;) {
        const guint64 next = MIN(a[i], b[j]);
        while (i < count && a[i] == next) i++;
        while (j < count && b[j] == next) j++;
        gap = MAX(gap, MAX(i, j) - MIN(i, j));
    }
    return (double)gap / (double)count;
}

static double deviation_of(const AmptOutput *output, const Sample *found, const Sample *expected)
{
    if (found->keys && expected->keys) return largest_gap(found->keys, expected->keys, found->count);
    const long double spread = sqrtl(expected->squares / expected->count);
    const long double change = output->metric == AMPT_SPREAD ? sqrtl(found->squares / found->count) - spread
                                                             : found->mean - expected->mean;
    const long double unit = output->metric == AMPT_BIAS ? expected->size / expected->count : spread;
    return change == 0 ? 0 : (double)(fabsl(change) / fmaxl(unit, output->floor));
}

bool ampt_compare_distributions(const AmptOutput *output, const AmptValues *values,
                                const AmptValues *reference, double *deviation, GError **error)
{
    g_autofree guint64 *own = output->metric == AMPT_KS ? g_new(guint64, values->count) : NULL,
                       *other = own ? g_new(guint64, values->count) : NULL;
    g_autofree double *x = g_new(double, 2 * BLOCK);
    double *r = x + BLOCK;
    Sample found = {.keys = own}, expected = {.keys = other};
    *deviation = NAN;
    for (gsize first = 0; first < values->count; first += BLOCK) {
        const gsize count = MIN(BLOCK, values->count - first);
        if (!ampt_values_read(values, first, count, x, error) ||
            !ampt_values_read(reference, first, count, r, error))
            return false;
        for (gsize i = 0; i < count; i++) {
            const bool same = x[i] == r[i] || (isnan(x[i]) && isnan(r[i])),
                       finite = isfinite(x[i]) && isfinite(r[i]);
            if (!finite && !same) return true;
            /* Indices and counts among the numbers of a text would swamp its statistics. */
            if (!finite || (same && reference->norm > 0 && r[i] == floor(r[i]))) continue;
            add(&found, x[i]);
            add(&expected, r[i]);
        }
    }
    /* All were left out as whole numbers, so none differs. */
    *deviation = found.count ? deviation_of(output, &found, &expected) : reference->norm > 0 ? 0 : NAN;
    return true;
}
