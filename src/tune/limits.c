#include "tune/limits.h"

#include "tune/finalist.h"

#include <math.h>

enum { MOST_SEARCH_ROUNDS = 8 };
static const double verdict_allowance = 1.3;   /* times its estimate */
static const double least_search_share = 0.25; /* of the time limit */

static guint search_input_count(const AmptJob *job)
{
    g_autoptr(GArray) inputs = ampt_history_missing_inputs(job->history, NULL);
    return inputs->len;
}

guint64 ampt_limits_budget_left(const AmptJob *job)
{
    const guint64 budget = job->options->budget ? job->options->budget : G_MAXUINT32;
    return budget - MIN(budget, ampt_history_executions(job->history));
}

double ampt_limits_search_seconds_left(const AmptJob *job)
{
    const double limit = job->options->time_limit_seconds;
    /* Without one evaluation, "no gain" would say nothing about the program. */
    if (limit == 0 || !job->searched) return INFINITY;
    const double share =
        fmax(limit - verdict_allowance * ampt_finalist_estimate_seconds(job), least_search_share * limit);
    return job->start_seconds + share - ampt_now_seconds();
}

/* The runs of the original that an island needs before the next round. */
static guint baseline_cost(const AmptJob *job)
{
    return AMPT_BASELINE_RUNS * (search_input_count(job) - job->baselined_inputs);
}

bool ampt_limits_allow_round(const AmptJob *job, AmptStop *stop)
{
    if (ampt_limits_budget_left(job) < baseline_cost(job) + search_input_count(job))
        *stop = AMPT_OUT_OF_BUDGET;
    else if (ampt_limits_search_seconds_left(job) <= 0)
        *stop = AMPT_OUT_OF_TIME;
    else if (job->holdout_tries >= MOST_SEARCH_ROUNDS)
        *stop = AMPT_OUT_OF_TRIES;
    else
        return true;
    return false;
}
