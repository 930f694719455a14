#include "tune/job.h"

#include "ampt/statistics.h"
#include "tune/verdict.h"

#include <math.h>

enum { MOST_SEARCH_ROUNDS = 8 };
static const double verdict_allowance = 1.3;   /* times its estimate */
static const double least_search_share = 0.25; /* of the time limit */

GPtrArray *ampt_job_gather(const AmptJob *job, AmptTable table, gconstpointer own)
{
    g_autoptr(GBytes) packed = ampt_record_pack(&ampt_tables[table], own);
    g_autoptr(GPtrArray) all = ampt_cluster_exchange(job->cluster, packed);
    GPtrArray *rows = g_ptr_array_new_with_free_func(ampt_record_free);
    for (guint rank = 0; rank < all->len; rank++)
        g_ptr_array_add(rows, ampt_record_unpack(&ampt_tables[table], all->pdata[rank]));
    return rows;
}

static void report(const AmptJob *job, const char *activity, bool news, double left_seconds)
{
    if (!job->history) return;
    const AmptProgress progress = {.activity = activity,
                                   .news = news,
                                   .candidates = ampt_history_candidates(job->history)->len,
                                   .executions = ampt_history_executions(job->history),
                                   .speedup = 1 / ampt_history_best_ratio(job->history),
                                   .elapsed_seconds = ampt_now_seconds() - job->start_seconds,
                                   .left_seconds = left_seconds};
    job->options->show(&progress, job->options->context);
}

void ampt_job_show(const AmptJob *job, const char *activity, double left_seconds)
{
    report(job, activity, false, left_seconds);
}

void ampt_job_announce(const AmptJob *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    report(job, text, true, NAN);
}

bool ampt_job_use_input(AmptJob *job, guint number, guint holdout, GError **error)
{
    g_autoptr(AmptInput) input = ampt_project_input(job->project, job->options->seed, number);
    return ampt_archive_append(job->archive, AMPT_INPUT_TABLE,
                               &(AmptInputRow){number, holdout, input->description}, error);
}

static guint search_input_count(const AmptJob *job)
{
    g_autoptr(GArray) inputs = ampt_history_missing_inputs(job->history, NULL);
    return inputs->len;
}

guint64 ampt_job_budget_left(const AmptJob *job)
{
    const guint64 budget = job->options->budget ? job->options->budget : G_MAXUINT32;
    return budget - MIN(budget, ampt_history_executions(job->history));
}

double ampt_job_search_seconds_left(const AmptJob *job)
{
    const double limit = job->options->time_limit_seconds;
    /* Without one evaluation, "no gain" would say nothing about the program. */
    if (limit == 0 || !job->searched) return INFINITY;
    const double share =
        fmax(limit - verdict_allowance * ampt_verdict_estimate_seconds(job), least_search_share * limit);
    return job->start_seconds + share - ampt_now_seconds();
}

/* The runs of the original that an island needs before the next round. */
static guint baseline_cost(const AmptJob *job)
{
    return AMPT_BASELINE_RUNS * (search_input_count(job) - job->baselined_inputs);
}

bool ampt_job_may_search(const AmptJob *job, AmptStop *stop)
{
    if (ampt_job_budget_left(job) < baseline_cost(job) + search_input_count(job))
        *stop = AMPT_OUT_OF_BUDGET;
    else if (ampt_job_search_seconds_left(job) <= 0)
        *stop = AMPT_OUT_OF_TIME;
    else if (job->holdout_tries >= MOST_SEARCH_ROUNDS)
        *stop = AMPT_OUT_OF_TRIES;
    else
        return true;
    return false;
}
