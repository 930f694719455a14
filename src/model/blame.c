#include "model/blame.h"

#include <math.h>

enum { PASSES = 3 };
static const double expected_culprits = 1; /* before any run */
static const double acquitting_factor = 2, most_blame = 0.99;

static int compare_lengths(gconstpointer first, gconstpointer second)
{
    return (int)(*(GArray *const *)first)->len - (int)(*(GArray *const *)second)->len;
}

/* Each is a GArray of genes, and the narrowest come first. */
static GPtrArray *list_accusations(const AmptRuns *runs, const double *least_excess)
{
    GPtrArray *accusations = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree double *acquitting = g_new(double, runs->run_count);
    for (guint run = 0; run < runs->run_count; run++) {
        acquitting[run] = fmin(runs->excesses[run], G_MAXDOUBLE) / acquitting_factor;
        if (acquitting[run] < 1) acquitting[run] = NAN;
        g_ptr_array_add(accusations, g_array_new(FALSE, FALSE, sizeof(guint)));
    }
    for (guint gene = 0; gene < runs->gene_count; gene++)
        for (guint run = 0; run < runs->run_count && least_excess[gene] > 1; run++)
            if (runs->lowered[gene * runs->row_size + run] && least_excess[gene] > acquitting[run])
                g_array_append_val(accusations->pdata[run], gene);
    g_ptr_array_sort(accusations, compare_lengths);
    return accusations;
}

/* Bayes' rule, one failure at a time. Narrow accusations explain the wide ones away. */
static void accuse(const GArray *accused, double *blame)
{
    const guint *genes = (const guint *)(void *)accused->data;
    double all_innocent = 1;
    for (guint i = 0; i < accused->len; i++) all_innocent *= 1 - blame[genes[i]];
    for (guint i = 0; i < accused->len; i++)
        blame[genes[i]] = fmin(most_blame, blame[genes[i]] / (1 - all_innocent));
}

double *ampt_blame(const AmptRuns *runs)
{
    const guint count = runs->gene_count;
    g_autofree double *least_excess = g_new(double, count);
    for (guint gene = 0; gene < count; gene++) {
        least_excess[gene] = INFINITY;
        for (guint run = 0; run < runs->run_count; run++)
            if (runs->lowered[gene * runs->row_size + run])
                least_excess[gene] = MIN(least_excess[gene], runs->excesses[run]);
    }
    g_autoptr(GPtrArray) accusations = list_accusations(runs, least_excess);
    double *blame = g_new(double, count), culprits = expected_culprits;
    /* The more culprits have come to light, the less an untried gene is trusted. */
    for (guint pass = 0; pass < PASSES; pass++) {
        for (guint gene = 0; gene < count; gene++)
            blame[gene] = least_excess[gene] <= 1 ? 0 : culprits / (count + culprits);
        for (guint i = 0; i < accusations->len; i++) accuse(accusations->pdata[i], blame);
        culprits = 0;
        for (guint gene = 0; gene < count; gene++) culprits += blame[gene];
        culprits = fmax(culprits, expected_culprits);
    }
    return blame;
}
