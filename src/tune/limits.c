#include "tune/limits.h"

#include "ampt/error.h"
#include "tune/finalist.h"

#include <math.h>

enum { MOST_SEARCH_ROUNDS = 8, GRACE_SECONDS = 60 };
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

static bool refuse(const AmptJob *job, const char *need, GError **error)
{
    g_clear_error(error);
    return ampt_fail(error, AMPT_ERROR_USAGE,
                     "the verdict alone needs %s, so it cannot fit --time-limit %g; raise that, use more "
                     "ranks, or validate "
                     "on fewer or smaller inputs",
                     need, job->options->time_limit_seconds);
}

/* The run is cut off as soon as it is too long for the verdict to fit. */
static bool probe(AmptJob *job, double allowed, GError **error)
{
    const AmptRun *small = ampt_job_typical_run(job);
    double longest = allowed * small->wall_seconds /
                     (ampt_finalist_estimate_seconds(job) - ampt_original_build_seconds(job->original));
    if (job->project->timeout_seconds > 0 && job->project->timeout_seconds < longest) longest = 0;
    ampt_job_show(job, "running the original on a validation input", NAN);
    g_autoptr(AmptEvaluation) record = ampt_evaluation_new(&job->bench, NULL, "", AMPT_TIMING);
    const double start = ampt_now_seconds();
    if ((job->probe = ampt_trial_probe(&job->bench, longest, record, error)))
        return !record->runs->len || ampt_archive_append(job->archive, AMPT_EVALUATION_TABLE, record, error);
    g_autofree char *need = g_strdup_printf("over %.3g s for each run", longest);
    return longest > 0 && ampt_now_seconds() - start >= longest &&
           ampt_error_status(*error) == AMPT_ERROR_RUN && refuse(job, need, error);
}

/* From what `ga` usually needs, and without the short cuts. */
static double guess_search_seconds(const AmptJob *job)
{
    enum { CANDIDATES_PER_ROOT = 10, AT_ONCE = 3 };
    const AmptRun *run = ampt_history_totals(job->history)->first_baseline->runs->pdata[0];
    const double runs = (1.0 + search_input_count(job)) / 2, ranks = sqrt(ampt_cluster_size(job->cluster));
    const double candidates =
        fmin(CANDIDATES_PER_ROOT * sqrt(job->workload->gene_count + !!job->workload->refinements->len),
             (double)ampt_limits_budget_left(job) / runs);
    const double build =
        ampt_original_build_seconds(job->original) / MIN(AT_ONCE, job->bench.placement->cores);
    const double seconds = candidates * (build + runs * run->wall_seconds) / ranks,
                 limit = job->options->time_limit_seconds;
    return limit > 0 ? fmin(seconds, limit) : seconds;
}

bool ampt_limits_check_verdict(AmptJob *job, GError **error)
{
    const double limit = job->options->time_limit_seconds, allowed = limit > 0 ? limit + GRACE_SECONDS : 0;
    if (ampt_project_inputs(job->project, AMPT_FOR_VERDICT).first && !job->probe &&
        !probe(job, allowed, error))
        return false;
    g_autofree char *need = g_strdup_printf("about %.0f s", ceil(ampt_finalist_estimate_seconds(job)));
    if (limit > 0 && ampt_finalist_estimate_seconds(job) > allowed) return refuse(job, need, error);
    ampt_job_announce(job, "the set-up works; the search should take up to %.0f s, and the verdict %s",
                      ceil(guess_search_seconds(job)), need);
    return true;
}
