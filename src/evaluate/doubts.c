#include "evaluate/doubts.h"

#include "evaluate/metrics.h"

#include <float.h>
#include <math.h>

/* The least error that the printed digits can show; 0 if they hide nothing. */
static double print_resolution(const AmptOutput *output, const GList *samples, guint position)
{
    AmptPrinting finest = {0, INFINITY};
    for (; samples; samples = samples->next) {
        const AmptValues *values = ((const AmptSample *)samples->data)->values->pdata[position];
        finest.digits = MAX(finest.digits, values->printing.digits);
        if (values->printing.digits) finest.last_place = fmin(finest.last_place, values->printing.last_place);
    }
    if (!finest.digits || (output->tolerance == 0 && output->metric == AMPT_VALUE) ||
        output->metric == AMPT_EXACT || ampt_metric_is_statistic(output->metric) ||
        finest.digits >= DBL_DECIMAL_DIG)
        return 0;
    const double relative = pow(10, -(double)finest.digits);
    if (output->metric == AMPT_ULP) return relative / DBL_EPSILON;
    return output->metric == AMPT_RELATIVE_L2 || output->metric == AMPT_RELATIVE_MAX ? relative
                                                                                     : finest.last_place / 2;
}

static bool have_same_values(const AmptSample *first, const AmptSample *second)
{
    for (guint i = 0; i < first->values->len; i++) {
        const AmptValues *a = first->values->pdata[i], *b = second->values->pdata[i];
        double difference;
        if (a->count != b->count ||
            !ampt_compare(&(AmptOutput){.metric = AMPT_ABSOLUTE_MAX}, a, b, &difference, NULL) ||
            difference != 0)
            return false;
    }
    return true;
}

/* As it does if the outputs are only figures that it prints about itself, or a word such as PASS. */
static bool rests_on_own_check(const AmptProject *project, const AmptSample *sample)
{
    enum { LONGEST_WORD = 32 };
    for (guint i = 0; i < project->outputs->len; i++) {
        const AmptOutput *output = &g_array_index(project->outputs, AmptOutput, i);
        const AmptValues *values = sample->values->pdata[i];
        bool word = output->metric == AMPT_EXACT && output->pattern && values->count <= LONGEST_WORD;
        double letters[LONGEST_WORD];
        word = word && ampt_values_read(values, 0, values->count, letters, NULL);
        for (guint j = 0; word && j < values->count; j++) word = !g_ascii_isdigit((int)letters[j]);
        if (output->metric != AMPT_VALUE && !word) return false;
    }
    return true;
}

char **ampt_doubts(const AmptProject *project, const GList *samples)
{
    GPtrArray *doubts = g_ptr_array_new();
    for (guint i = 0; i < project->outputs->len; i++) {
        const AmptOutput *output = &g_array_index(project->outputs, AmptOutput, i);
        const double resolution = print_resolution(output, samples, i);
        if (output->tolerance < resolution)
            g_ptr_array_add(doubts,
                            g_strdup_printf("the tolerance of %s, %.3g, is below its printed digits, which "
                                            "hide errors up to about %.1g; print more of them",
                                            output->label, output->tolerance, resolution));
    }
    if (rests_on_own_check(project, samples->data))
        g_ptr_array_add(
            doubts,
            g_strdup("only the program's own check guards the run, and a candidate can lower that too; "
                     "compare its results, as with an `array` output"));
    bool same = samples->next && !rests_on_own_check(project, samples->data);
    for (const GList *other = samples; same && (other = other->next);)
        same = have_same_values(samples->data, other->data);
    if (same)
        g_ptr_array_add(doubts,
                        g_strdup("different inputs give the same outputs, so held-out inputs may prove no "
                                 "more than one does; check that the program uses its seed"));
    g_ptr_array_add(doubts, NULL);
    return (char **)g_ptr_array_free(doubts, FALSE);
}
