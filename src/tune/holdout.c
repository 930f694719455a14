#include "tune/holdout.h"

#include "tune/survey.h"

#include <math.h>

enum { DRAWS_FOR_EACH_INPUT = 10 };
static const double batch_seconds = 1;
G_STATIC_ASSERT(AMPT_FIRST_VALIDATION_INPUT == AMPT_INPUT_NUMBERS);

/* Checks on their way to the archive, where a row for each would only repeat the vector. */
typedef struct {
    AmptJob *job;
    const AmptVerdict *verdict;
    AmptPair pair;
    double due_seconds;
} Batch;

static guint counted_inputs(const AmptJob *job)
{
    return ampt_project_inputs(job->project, AMPT_FOR_VERDICT).count;
}

/* The chance that a test lets a patch through which misses the pass rate. Each has half that of the one
 * before, so all together stay within what the confidence leaves. */
static double risk_of(const AmptJob *job, guint attempt)
{
    return ldexp(1 - ampt_assurance(job->options->assurance).confidence, -(int)attempt);
}

static guint size_of(const AmptJob *job, guint attempt)
{
    const guint all = counted_inputs(job), given = job->project->holdout_inputs;
    const double risk = log(risk_of(job, attempt));
    const guint needed = (guint)ceil(risk / log(ampt_assurance(job->options->assurance).pass_rate));
    if (all || !given) return all ? all : needed;
    return MAX((guint)round(given * risk / log(risk_of(job, 1))),
               job->options->assurance.pass_rate > 0 ? needed : 0);
}

/* Hosted runs take turns on the GPU, and the rest of them overlaps. 0 if they are not used. */
static double hosted_pair_seconds(const AmptJob *job)
{
    const AmptEvaluation *baseline = ampt_history_totals(job->history)->first_baseline;
    if (job->probe || job->reference || !ampt_evaluator_hosts(job->evaluator)) return 0;
    const AmptRun *hosted = baseline->runs->pdata[baseline->runs->len - 1];
    return 2 * fmax(hosted->device_seconds, hosted->wall_seconds / ampt_trial_width(&job->bench, false));
}

static double estimate_seconds(const AmptJob *job, bool all_ranks)
{
    const AmptRun *run = ampt_job_typical_run(job);
    if (!run) return 0;
    const double ranks = all_ranks ? ampt_cluster_size(job->cluster) : 1;
    const double width = ampt_trial_width(&job->bench, all_ranks),
                 sharing = all_ranks ? job->bench.placement->gpu_ranks : 1;
    /* Runs that share a GPU overlap only in part. */
    const double at_once = run->launches ? ranks / sharing * sqrt(width * sharing) : ranks * width;
    const guint inputs = size_of(job, ampt_history_holdout_tries(job->history) + 1);
    const double hosted = hosted_pair_seconds(job);
    const guint plain = hosted > 0 ? MIN(inputs, AMPT_FEWEST_HOSTED) : inputs;
    return plain * ampt_job_pair_seconds(job, run) / at_once + (inputs - plain) * hosted * sharing / ranks +
           (all_ranks ? ampt_original_build_seconds(job->original) : 0);
}

double ampt_holdout_estimate_seconds(const AmptJob *job)
{
    return fmin(estimate_seconds(job, false), estimate_seconds(job, true));
}

/* All the inputs if they can be counted, or else fresh ones. Identical inputs count once. */
static bool draw(AmptJob *job, const AmptVerdict *verdict, GError **error)
{
    const bool counted = counted_inputs(job) > 0;
    const guint attempt = ampt_history_holdout_tries(job->history) + 1, wanted = size_of(job, attempt);
    const guint base = ampt_project_inputs(job->project, AMPT_FOR_VERDICT).first;
    const guint first = base + (counted ? 0 : ampt_history_fresh_input(job->history));
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const GPtrArray *rows = ampt_history_rows(job->history, AMPT_INPUT_TABLE);
    for (guint i = 0; i < rows->len && !counted; i++)
        g_hash_table_add(used, g_strdup(((const AmptInputRow *)rows->pdata[i])->description));

    AmptAttempt row = {verdict->digest, verdict->stop, 0};
    const guint end = first + (counted ? 1 : DRAWS_FOR_EACH_INPUT) * wanted;
    for (guint number = first; number < end && row.inputs < wanted; number++) {
        g_autoptr(AmptInput) input = ampt_project_input(job->project, job->bench.seed, number);
        if (!g_hash_table_add(used, g_strdup(input->description))) continue;
        if (!ampt_job_use_input(job, number, attempt, error)) return false;
        row.inputs++;
    }
    job->holdout_tries++;
    return ampt_archive_append(job->archive, AMPT_ATTEMPT_TABLE, &row, error);
}

static bool can_go_on(const AmptJob *job, const AmptVerdict *verdict)
{
    const AmptAttempt *open = ampt_history_open_attempt(job->history);
    return open && g_str_equal(open->digest, verdict->digest) &&
           (counted_inputs(job) || open->inputs >= size_of(job, ampt_history_holdout_tries(job->history)));
}

static GArray *list_unchecked(const AmptJob *job, guint count)
{
    const GPtrArray *runs = ampt_history_holdout_runs(job->history);
    g_autoptr(GHashTable) checked = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; i < runs->len; i++) g_hash_table_add(checked, &((AmptRun *)runs->pdata[i])->input);
    const GPtrArray *rows = ampt_history_rows(job->history, AMPT_INPUT_TABLE);
    GArray *inputs = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = rows->len - count; i < rows->len; i++) {
        const guint *number = &((const AmptInputRow *)rows->pdata[i])->number;
        if (!g_hash_table_contains(checked, number)) g_array_append_vals(inputs, number, 1);
    }
    return inputs;
}

static void start_batch(Batch *batch)
{
    batch->pair =
        ampt_pair_new(&batch->job->bench, batch->verdict->vector, batch->verdict->digest, AMPT_HOLDOUT);
    batch->due_seconds = ampt_now_seconds() + batch_seconds;
}

static bool take(AmptPair pair, gpointer context, GError **error)
{
    Batch *batch = context;
    const bool passed = pair.finalist->outcome == AMPT_PASSED;
    ampt_evaluation_merge(batch->pair.original, pair.original);
    ampt_evaluation_merge(batch->pair.finalist, pair.finalist);
    if (ampt_now_seconds() < batch->due_seconds) return passed;
    ampt_job_record_pair(batch->job, batch->pair, error);
    ampt_pair_clear(&batch->pair);
    start_batch(batch);
    return passed;
}

static void summarize(const AmptJob *job, guint count, AmptVerdict *verdict)
{
    const GPtrArray *runs = ampt_history_holdout_runs(job->history);
    verdict->holdout_inputs = count;
    verdict->asked = job->options->assurance;
    verdict->pass_rate =
        counted_inputs(job) ? 1 : pow(risk_of(job, ampt_history_holdout_tries(job->history)), 1.0 / count);
    for (guint i = 0; i < runs->len; i++) {
        const AmptRun *run = runs->pdata[i];
        verdict->holdout_passed += run->outcome == AMPT_PASSED;
        verdict->own_check_failures += run->fails_own_check;
        if (!i) g_array_append_vals(verdict->worst_errors, run->errors->data, run->errors->len);
        for (guint j = 0; j < run->errors->len; j++) {
            double *largest = &g_array_index(verdict->worst_errors, double, j);
            *largest = fmax(*largest, g_array_index(run->errors, double, j));
        }
    }
}

bool ampt_holdout_test(AmptJob *job, AmptTrial *trial, AmptVerdict *verdict, GError **error)
{
    if (!can_go_on(job, verdict) && !draw(job, verdict, error)) return false;
    const guint count = ampt_history_open_attempt(job->history)->inputs;
    g_autoptr(GArray) inputs = list_unchecked(job, count);
    Batch batch = {.job = job, .verdict = verdict};
    start_batch(&batch);
    const AmptSurvey survey = {verdict->vector,
                               trial,
                               inputs,
                               .all_ranks = estimate_seconds(job, true) < estimate_seconds(job, false),
                               .activity = "testing held-out",
                               .done_before = count - inputs->len,
                               take,
                               &batch};
    ampt_survey_lead(job, &survey, error);
    ampt_job_record_pair(job, batch.pair, error);
    ampt_pair_clear(&batch.pair);
    summarize(job, count, verdict);
    return !*error;
}
