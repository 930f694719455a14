#include "ampt/random.h"
#include "ampt/statistics.h"

#include <math.h>

/* Skewed and heavy-tailed, as run times are. Its median is 2. */
static double draw(AmptRandom *random)
{
    return 1 / (1 - ampt_random_real(random));
}

static void test_range_holds_the_median(gconstpointer data)
{
    enum { TRIALS = 4000 };
    const guint size = *(const guint *)data;
    AmptRandom random = {.seed = size};
    guint held = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
        while (values->len < size) g_array_append_vals(values, &(double){draw(&random)}, 1);
        const AmptInterval interval = ampt_median(values);
        g_assert_true(interval.low <= interval.median && interval.median <= interval.high);
        held += interval.low <= 2 && 2 <= interval.high;
    }
    g_assert_cmpfloat((double)held / TRIALS, >, 0.975);
    g_assert_cmpuint(held, <, TRIALS);
}

/* The bounds for no failure and for one have closed forms. */
static void test_proportion_has_exact_bounds(void)
{
    for (guint count = 1; count <= 100000; count *= 10) {
        g_assert_cmpfloat_with_epsilon(ampt_proportion(count, count, 0.9).low, pow(0.05, 1.0 / count), 1e-7);
        g_assert_cmpfloat_with_epsilon(ampt_proportion(count - 1, count, 0.9).high, pow(0.95, 1.0 / count),
                                       1e-7);
    }
}

int main(int argc, char **argv)
{
    static const guint sizes[] = {7, 15, 31};
    g_test_init(&argc, &argv, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *name = g_strdup_printf("/statistics/range-holds-the-median/%u", sizes[i]);
        g_test_add_data_func(name, &sizes[i], test_range_holds_the_median);
    }
    g_test_add_func("/statistics/proportion-has-exact-bounds", test_proportion_has_exact_bounds);
    return g_test_run();
}
