/* For stochastic programs, whose single trajectories diverge while their statistics hold. */
#include "evaluate/distributions.h"

#include "ampt/statistics.h"

#include <math.h>

enum { BLOCK = 4096 };

/* By Welford's method, which a large mean does not upset. */
typedef struct {
    long double mean, squares, size;
    guint64 count;
    GArray *kept; /* the values themselves, or NULL */
} Sample;

static void add(Sample *sample, double value)
{
    const long double step = value - sample->mean;
    sample->mean += step / ++sample->count;
    sample->squares += step * (value - sample->mean);
    sample->size += fabs(value);
    if (sample->kept) g_array_append_val(sample->kept, value);
}

/* The largest gap between the two empirical distribution functions. The samples have one size. */
static double largest_gap(GArray *first, GArray *second)
{
    ampt_sort_reals(first);
    ampt_sort_reals(second);
    const double *a = &g_array_index(first, double, 0), *b = &g_array_index(second, double, 0);
    guint gap = 0;
    for (guint i = 0, j = 0; i < first->len && j < second->len;) {
        const double next = fmin(a[i], b[j]);
        while (i < first->len && a[i] == next) i++;
        while (j < second->len && b[j] == next) j++;
        gap = MAX(gap, MAX(i, j) - MIN(i, j));
    }
    return (double)gap / first->len;
}

static double deviation_of(const AmptOutput *output, const Sample *found, const Sample *expected)
{
    if (output->metric == AMPT_KS) return largest_gap(found->kept, expected->kept);
    const long double spread = sqrtl(expected->squares / expected->count);
    const long double change = output->metric == AMPT_SPREAD ? sqrtl(found->squares / found->count) - spread
                                                             : found->mean - expected->mean;
    const long double unit = output->metric == AMPT_BIAS ? expected->size / expected->count : spread;
    return change == 0 ? 0 : (double)(fabsl(change) / fmaxl(unit, output->floor));
}

bool ampt_compare_distributions(const AmptOutput *output, const AmptValues *values,
                                const AmptValues *reference, double *deviation, GError **error)
{
    g_autoptr(GArray) own = output->metric == AMPT_KS ? g_array_new(FALSE, FALSE, sizeof(double)) : NULL;
    g_autoptr(GArray) other = own ? g_array_new(FALSE, FALSE, sizeof(double)) : NULL;
    g_autofree double *x = g_new(double, 2 * BLOCK);
    double *r = x + BLOCK;
    Sample found = {.kept = own}, expected = {.kept = other};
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
