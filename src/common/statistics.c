#include "ampt/statistics.h"

#include <math.h>

enum { BISECTIONS = 40 };
static const double risk_each_side = 0.01;

static int compare_reals(gconstpointer first, gconstpointer second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static void sort_reals(GArray *values)
{
    g_array_sort(values, compare_reals);
}

AmptInterval ampt_median(GArray *values)
{
    const guint count = values->len;
    if (!count) return (AmptInterval){NAN, NAN, NAN};
    sort_reals(values);
    const double *sorted = &g_array_index(values, double, 0);
    /* Drops values from each end while the binomial tail allows. */
    guint dropped = 0;
    for (double term = pow(0.5, count), tail = term; dropped < (count - 1) / 2; dropped++) {
        term *= (double)(count - dropped) / (dropped + 1);
        if ((tail += term) > risk_each_side) break;
    }
    return (AmptInterval){(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[dropped],
                          sorted[count - 1 - dropped]};
}

/* The chance of a hit at which so many or more have the probability `risk`. */
static double least_chance(guint hits, guint count, double risk)
{
    double low = 0, high = hits ? 1 : 0;
    for (int step = 0; step < BISECTIONS && hits; step++) {
        const double chance = (low + high) / 2;
        double tail = 0;
        for (guint k = hits; k <= count; k++)
            tail += exp(lgamma(count + 1) - lgamma(k + 1) - lgamma(count - k + 1) + k * log(chance) +
                        (count - k) * log1p(-chance));
        *(tail > risk ? &high : &low) = chance;
    }
    return low;
}

AmptInterval ampt_proportion(guint hits, guint count, double confidence)
{
    const double risk = (1 - confidence) / 2;
    return (AmptInterval){(double)hits / count, least_chance(hits, count, risk),
                          1 - least_chance(count - hits, count, risk)};
}

double ampt_quantile(GArray *values, double share)
{
    sort_reals(values);
    return values->len ? g_array_index(values, double, (guint)fmax(1, ceil(share * values->len)) - 1) : NAN;
}

double ampt_now_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}
