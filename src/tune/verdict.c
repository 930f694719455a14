#include "tune/verdict.h"

#include "ampt/statistics.h"

#include <math.h>

enum {
    LEAST_PAIRS = 7,
    MOST_PAIRS = 31,
    MOST_SLOW_FINALISTS = 3,
    MOST_HOLDOUT_TRIES = 16,
    DRAWS_FOR_EACH_INPUT = 10
};
/* The default 72 inputs let a pass rate of 95% through with this chance. Each try halves it, so that all
 * tries together stay within twice as much. */
static const double first_risk = 0.025;

typedef enum { HOLDS, TOO_SLOW, FAILS, FAILS_ON_NEW_INPUT } Finding;

typedef struct {
    AmptJob *job;
    const AmptCandidate *candidate;
    AmptTrial *trial;
    AmptVerdict *verdict; /* is filled in along the way */
    Finding finding;
    double holdout_start_seconds;
} Finalist;

static const AmptRun *first_baseline(const AmptJob *job)
{
    const GPtrArray *evaluations = ampt_history_rows(job->history, AMPT_EVALUATION_TABLE);
    return evaluations->len ? ((const AmptEvaluation *)evaluations->pdata[0])->runs->pdata[0] : NULL;
}

/* An earlier job's gain, unless its patch has failed since or has not met an input that joined since. */
static const AmptVerdict *standing_gain(const AmptJob *job)
{
    const AmptVerdict *verdict = ampt_history_last(job->history, AMPT_VERDICT_TABLE);
    if (!verdict || !verdict->gain) return NULL;
    const AmptCandidate *candidate = ampt_history_candidate(job->history, verdict->digest);
    g_autoptr(GArray) missing = ampt_history_missing_inputs(job->history, candidate);
    return candidate->failed || missing->len ? NULL : verdict;
}

static guint holdout_size(const AmptJob *job)
{
    const guint all = ampt_project_input_count(job->project);
    const double growth = 1 + ampt_history_holdout_tries(job->history) * log(0.5) / log(first_risk);
    return all ? all : (guint)round(job->project->holdout_inputs * growth);
}

static double estimate_holdout_seconds(const AmptJob *job)
{
    /* Runs that share a GPU overlap only in part. */
    const AmptRun *run = first_baseline(job);
    const double width = ampt_trial_width(&job->bench);
    return run ? 2 * holdout_size(job) * run->wall_seconds / (run->launches ? sqrt(width) : width) : 0;
}

double ampt_verdict_estimate_seconds(const AmptJob *job)
{
    const AmptRun *run = first_baseline(job);
    const double timing = run ? (run->launches ? 4 : 2) * LEAST_PAIRS * run->wall_seconds : 0;
    return ampt_original_build_seconds(job->original) + timing + estimate_holdout_seconds(job);
}

static AmptPair open_pair(const Finalist *finalist, AmptPhase phase)
{
    const AmptBench *bench = &finalist->job->bench;
    return (AmptPair){
        ampt_evaluation_new(bench, NULL, "", phase),
        ampt_evaluation_new(bench, finalist->candidate->vector, finalist->candidate->digest, phase)};
}

static void clear_pair(AmptPair *pair)
{
    ampt_record_free(pair->original);
    ampt_record_free(pair->finalist);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AmptPair, clear_pair)

/* Also after an error, so that no run that was made goes unrecorded. */
static bool record_pair(Finalist *finalist, AmptPair pair, GError **error)
{
    AmptEvaluation *evaluations[] = {pair.original, pair.finalist};
    for (guint i = 0; i < G_N_ELEMENTS(evaluations); i++)
        if (evaluations[i]->runs->len || evaluations[i]->message)
            ampt_archive_append(finalist->job->archive, AMPT_EVALUATION_TABLE, evaluations[i],
                                *error ? NULL : error);
    if (finalist->candidate->failed) finalist->finding = FAILS;
    return !*error;
}

/* Builds it, and runs the search inputs that it has not met. */
static bool prepare(Finalist *finalist, GError **error)
{
    const AmptJob *job = finalist->job;
    g_autoptr(AmptRewrite) rewrite =
        ampt_rewrite(job->program, g_bytes_get_data(finalist->candidate->vector, NULL));
    finalist->verdict->patch = g_strdup(rewrite->patch->str);
    g_auto(AmptPair) pair = open_pair(finalist, AMPT_RECHECK);
    finalist->trial = ampt_trial_new(&job->bench, rewrite, pair.finalist, error);
    g_autoptr(GArray) inputs = ampt_history_missing_inputs(job->history, finalist->candidate);
    if (finalist->trial && !pair.finalist->message)
        ampt_trial_check(finalist->trial, inputs, pair, NULL, NULL, error);
    if (pair.finalist->outcome == AMPT_BUILD_FAILED)
        ampt_job_announce(job, "a finalist's patch failed in a clean copy: %s", pair.finalist->message);
    return record_pair(finalist, pair, error);
}

typedef struct {
    AmptInterval speedup;
    double original_seconds, tuned_seconds;
} Timing;

static Timing summarize(AmptPair pair, AmptClock clock)
{
    g_autoptr(GArray) speedups = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < pair.finalist->runs->len; i++) {
        const AmptRun *original = pair.original->runs->pdata[i], *tuned = pair.finalist->runs->pdata[i];
        const double old = clock == AMPT_TIME_KERNELS ? original->kernel_seconds : original->wall_seconds;
        const double now = clock == AMPT_TIME_KERNELS ? tuned->kernel_seconds : tuned->wall_seconds;
        g_array_append_val(before, old);
        g_array_append_val(after, now);
        g_array_append_vals(speedups, &(double){old / now}, 1);
    }
    return (Timing){ampt_median(speedups), ampt_median(before).median, ampt_median(after).median};
}

/* Times the two in turns, and for longer only while noise leaves it open whether the speed-up exceeds
 * `least`. */
static bool measure(Finalist *finalist, AmptClock clock, double least, Timing *timing, GError **error)
{
    const AmptJob *job = finalist->job;
    g_autoptr(GArray) inputs = ampt_history_missing_inputs(job->history, NULL);
    g_auto(AmptPair) pair = open_pair(finalist, AMPT_TIMING);
    for (guint done = 0, wanted = LEAST_PAIRS; done < wanted && !pair.finalist->message;) {
        ampt_job_show(
            job, clock == AMPT_TIME_KERNELS ? "timing the finalist's kernels" : "timing the finalist",
            estimate_holdout_seconds(job) + 2 * (wanted - done) * first_baseline(job)->wall_seconds);
        if (!ampt_trial_time(finalist->trial, g_array_index(inputs, guint, done % inputs->len), clock, pair,
                             error))
            break;
        *timing = summarize(pair, clock);
        const bool open = timing->speedup.low <= least && timing->speedup.median > least;
        if (++done == wanted && open && wanted < MOST_PAIRS) wanted = 2 * wanted + 1;
    }
    return record_pair(finalist, pair, error);
}

static bool time_finalist(Finalist *finalist, GError **error)
{
    const AmptJob *job = finalist->job;
    const bool by_kernels = ampt_program_times_kernels(job->program);
    /* A resumed job's finalist must beat the patch that is already there. */
    const AmptVerdict *earlier = standing_gain(job);
    double least = 1 + ampt_bench_resolution(&job->bench);
    if (earlier) least = by_kernels ? earlier->kernel_speedup : earlier->program_speedup;

    Timing kernels = {{NAN, NAN, NAN}, NAN, NAN}, program = kernels;
    if (first_baseline(job)->launches &&
        !measure(finalist, AMPT_TIME_KERNELS, by_kernels ? least : 0, &kernels, error))
        return false;
    const bool worth_timing = finalist->finding == HOLDS && (!by_kernels || kernels.speedup.low > least);
    if (worth_timing && !measure(finalist, AMPT_TIME_PROGRAM, by_kernels ? 0 : least, &program, error))
        return false;
    /* Faster kernels are no gain if the program as a whole is clearly slower. */
    const bool gains = by_kernels ? worth_timing && program.speedup.high >= 1 : program.speedup.low > least;
    if (finalist->finding == HOLDS && !gains) {
        finalist->finding = TOO_SLOW;
        const AmptInterval found = worth_timing ? program.speedup : kernels.speedup;
        ampt_job_announce(job, "a finalist gives way: its speed-up for %s is %.2fx (%.2f to %.2f)",
                          worth_timing ? "the whole program" : "kernels", found.median, found.low,
                          found.high);
    }

    AmptVerdict *verdict = finalist->verdict;
    verdict->kernel_speedup = kernels.speedup.median;
    verdict->kernel_low = kernels.speedup.low;
    verdict->kernel_high = kernels.speedup.high;
    verdict->kernel_original_seconds = kernels.original_seconds;
    verdict->kernel_tuned_seconds = kernels.tuned_seconds;
    verdict->program_speedup = program.speedup.median;
    verdict->program_low = program.speedup.low;
    verdict->program_high = program.speedup.high;
    verdict->program_original_seconds = program.original_seconds;
    verdict->program_tuned_seconds = program.tuned_seconds;
    return true;
}

/* All the inputs if they can be counted, or else ones that nothing has run on. */
static GArray *draw_holdout(AmptJob *job, GError **error)
{
    const bool counted = ampt_project_input_count(job->project) > 0;
    const guint wanted = holdout_size(job), attempt = ampt_history_holdout_tries(job->history) + 1;
    const guint first = counted ? 0 : ampt_history_fresh_input(job->history);
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const GPtrArray *rows = ampt_history_rows(job->history, AMPT_INPUT_TABLE);
    for (guint i = 0; i < rows->len && !counted; i++)
        g_hash_table_add(used, g_strdup(((const AmptInputRow *)rows->pdata[i])->description));

    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(guint));
    const guint end = first + (counted ? 1 : DRAWS_FOR_EACH_INPUT) * wanted;
    for (guint number = first; number < end && inputs->len < wanted; number++) {
        g_autoptr(AmptInput) input = ampt_project_input(job->project, job->options->seed, number);
        if (!g_hash_table_add(used, g_strdup(input->description))) continue;
        if (!ampt_job_use_input(job, number, attempt, error)) return NULL;
        g_array_append_val(inputs, number);
    }
    job->holdout_tries++;
    return g_steal_pointer(&inputs);
}

static void show_holdout(guint done, guint total, gpointer context)
{
    const Finalist *finalist = context;
    /* The first runs end together, so they say little about the pace. */
    if (done <= ampt_trial_width(&finalist->job->bench)) return;
    g_autofree char *activity = g_strdup_printf("testing held-out input %u of %u", done, total);
    ampt_job_show(finalist->job, activity,
                  (ampt_now_seconds() - finalist->holdout_start_seconds) / done * (total - done));
}

static bool join_search(Finalist *finalist, const AmptRun *worst, const char *message, GError **error)
{
    AmptJob *job = finalist->job;
    g_autoptr(GArray) present = ampt_history_missing_inputs(job->history, NULL);
    for (guint i = 0; i < present->len; i++)
        if (g_array_index(present, guint, i) == worst->input) return true;
    g_autoptr(AmptInput) input = ampt_project_input(job->project, job->options->seed, worst->input);
    ampt_job_announce(job, "the held-out input %s joins the search: the finalist %s", input->description,
                      message ? message : "came too close to the tolerance");
    finalist->finding = FAILS_ON_NEW_INPUT;
    return ampt_job_use_input(job, worst->input, 0, error);
}

static bool test_holdout(Finalist *finalist, GError **error)
{
    g_autoptr(GArray) inputs = draw_holdout(finalist->job, error);
    if (!inputs) return false;
    g_auto(AmptPair) pair = open_pair(finalist, AMPT_HOLDOUT);
    finalist->holdout_start_seconds = ampt_now_seconds();
    ampt_trial_check(finalist->trial, inputs, pair, show_holdout, finalist, error);
    if (!record_pair(finalist, pair, error)) return false;

    AmptVerdict *verdict = finalist->verdict;
    verdict->holdout_inputs = inputs->len;
    const AmptRun *worst = NULL;
    for (guint i = 0; i < pair.finalist->runs->len; i++) {
        const AmptRun *run = pair.finalist->runs->pdata[i];
        verdict->holdout_passed += run->outcome == AMPT_PASSED;
        if (!worst) g_array_append_vals(verdict->worst_errors, run->errors->data, run->errors->len);
        /* The message is the first failure's. */
        if (!worst || (worst->outcome == AMPT_PASSED && run->share > worst->share)) worst = run;
        for (guint j = 0; j < run->errors->len; j++) {
            double *largest = &g_array_index(verdict->worst_errors, double, j);
            *largest = fmax(*largest, g_array_index(run->errors, double, j));
        }
    }
    if (!worst) finalist->finding = FAILS;
    return finalist->finding == HOLDS || !worst ||
           join_search(finalist, worst, pair.finalist->message, error);
}

static bool record_verdict(AmptJob *job, AmptVerdict *verdict, AmptStop stop, GError **error)
{
    verdict->stop = stop;
    verdict->starting_seconds = job->starting_seconds;
    verdict->searching_seconds = job->searching_seconds;
    verdict->validating_seconds =
        ampt_now_seconds() - job->start_seconds - job->starting_seconds - job->searching_seconds;
    return ampt_archive_append(job->archive, AMPT_VERDICT_TABLE, verdict, error);
}

static bool try_finalist(AmptJob *job, const AmptCandidate *candidate, AmptStop stop, Finding *finding,
                         GError **error)
{
    g_autoptr(AmptVerdict) verdict = ampt_record_new(&ampt_tables[AMPT_VERDICT_TABLE]);
    Finalist finalist = {.job = job, .candidate = candidate, .verdict = verdict, .finding = HOLDS};
    ampt_job_show(job, "building the finalist", ampt_verdict_estimate_seconds(job));
    bool (*const steps[])(Finalist *, GError **) = {prepare, time_finalist, test_holdout};
    for (guint i = 0; i < G_N_ELEMENTS(steps) && finalist.finding == HOLDS && steps[i](&finalist, error); i++)
        continue;
    g_clear_pointer(&finalist.trial, ampt_trial_free);
    *finding = finalist.finding;
    if (*error || *finding != HOLDS) return !*error;
    verdict->gain = true;
    verdict->vector = g_bytes_ref(candidate->vector);
    verdict->digest = g_strdup(candidate->digest);
    return record_verdict(job, verdict, stop, error);
}

static const char *explain_no_gain(const AmptJob *job, guint slow)
{
    if (!ampt_history_rows(job->history, AMPT_GENE_TABLE)->len)
        return "nothing can be tuned; `ampt analyze` says what is pinned and why";
    if (job->holdout_tries >= MOST_HOLDOUT_TRIES) return "every finalist failed on a held-out input";
    if (slow) return "the fastest accurate candidates gain no more than the noise, or slow the whole program";
    return "no candidate that was tried is both accurate and faster";
}

/* Among those that tie with the fastest and have passed as many inputs, the shortest patch goes first. */
static void prefer_short_patch(const AmptJob *job, GPtrArray *contenders)
{
    const AmptCandidate *fastest = contenders->len ? contenders->pdata[0] : NULL;
    guint shortest = 0;
    gsize least = G_MAXSIZE;
    for (guint i = 0; i < contenders->len; i++) {
        const AmptCandidate *candidate = contenders->pdata[i];
        if (candidate->score.ratio > fastest->score.ratio * (1 + ampt_bench_resolution(&job->bench))) break;
        g_autoptr(GArray) missing = ampt_history_missing_inputs(job->history, candidate);
        if (i && missing->len) continue;
        g_autoptr(AmptRewrite) rewrite =
            ampt_rewrite(job->program, g_bytes_get_data(candidate->vector, NULL));
        if (rewrite->patch->len < least) least = rewrite->patch->len, shortest = i;
    }
    if (shortest) g_ptr_array_insert(contenders, 0, g_ptr_array_steal_index(contenders, shortest));
}

bool ampt_verdict_reach(AmptJob *job, AmptStop stop, bool *reopened, GError **error)
{
    g_autoptr(GPtrArray) contenders = ampt_history_contenders(job->history);
    prefer_short_patch(job, contenders);
    guint slow = 0;
    for (guint i = 0;
         i < contenders->len && slow < MOST_SLOW_FINALISTS && job->holdout_tries < MOST_HOLDOUT_TRIES; i++) {
        const AmptCandidate *candidate = contenders->pdata[i];
        const AmptVerdict *earlier = standing_gain(job);
        if (earlier && g_str_equal(earlier->digest, candidate->digest)) break;
        Finding finding;
        if (!try_finalist(job, candidate, stop, &finding, error) || finding == HOLDS) return !*error;
        slow += finding == TOO_SLOW;
        if ((*reopened = finding == FAILS_ON_NEW_INPUT && ampt_job_may_search(job, &stop))) return true;
    }
    g_autoptr(AmptEvaluation) original = ampt_evaluation_new(&job->bench, NULL, "", AMPT_TIMING);
    AmptVerdict verdict = {.reason = (char *)explain_no_gain(job, slow), .vector = original->vector};
    const AmptVerdict *earlier = standing_gain(job);
    if (earlier) verdict = *earlier;
    return record_verdict(job, &verdict, stop, error);
}
