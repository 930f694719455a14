#include "ampt/statistics.h"

#include <math.h>

static const double risk_each_side = 0.01;

static int compare_reals(gconstpointer first, gconstpointer second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

AmptInterval ampt_median(GArray *values)
{
    const guint count = values->len;
    if (!count) return (AmptInterval){NAN, NAN, NAN};
    g_array_sort(values, compare_reals);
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

double ampt_now_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}
