#include "tune/finalist.h"

#include "tune/holdout.h"
#include "tune/profiles.h"

#include <math.h>

enum { LEAST_PAIRS = 7, MOST_PAIRS = 31, PROFILED_PAIRS = 2 };

typedef struct {
    AmptJob *job;
    AmptVerdict *verdict;
    double least;
    AmptTrial *trial;
    AmptFinding finding;
} Finalist;

double ampt_finalist_estimate_seconds(const AmptJob *job)
{
    const AmptRun *run = ampt_job_typical_run(job);
    const double timing = run ? (run->launches ? 2 * LEAST_PAIRS + PROFILED_PAIRS : LEAST_PAIRS) *
                                    ampt_job_pair_seconds(job, run)
                              : 0;
    return ampt_original_build_seconds(job->original) + timing + ampt_holdout_estimate_seconds(job);
}

/* NULL if it has never run. */
static const AmptCandidate *candidate_of(const Finalist *finalist)
{
    return ampt_history_candidate(finalist->job->history, finalist->verdict->digest);
}

static AmptPair open_pair(const Finalist *finalist, AmptPhase phase)
{
    return ampt_pair_new(&finalist->job->bench, finalist->verdict->vector, finalist->verdict->digest, phase);
}

static bool record_pair(Finalist *finalist, AmptPair pair, GError **error)
{
    if (!ampt_job_record_pair(finalist->job, pair, error)) return false;
    if (candidate_of(finalist)->failed) finalist->finding = AMPT_FAILS;
    return true;
}

/* The first failure, or else the run with the largest error. */
static const AmptRun *worst_of(const GPtrArray *runs)
{
    const AmptRun *worst = NULL;
    for (guint i = 0; i < runs->len && (!worst || worst->outcome == AMPT_PASSED); i++) {
        const AmptRun *run = runs->pdata[i];
        if (!worst || run->outcome != AMPT_PASSED || run->share > worst->share) worst = run;
    }
    return worst;
}

static bool join_worst(AmptJob *job, const AmptCandidate *candidate, const GPtrArray *runs, GError **error)
{
    const AmptRun *worst = worst_of(runs);
    g_autoptr(GArray) present = ampt_history_missing_inputs(job->history, NULL);
    for (guint i = 0; worst && i < present->len; i++)
        if (g_array_index(present, guint, i) == worst->input) return false;
    if (!worst) return false;
    g_autoptr(AmptInput) input = ampt_project_input(job->project, job->bench.seed, worst->input);
    g_autoptr(AmptEvaluation) known = ampt_history_recall(job->history, candidate);
    ampt_job_announce(job, "the held-out input %s joins the search: the finalist %s", input->description,
                      *known->message ? known->message : "came too close to the tolerance");
    return ampt_job_use_input(job, worst->input, 0, error);
}

/* Builds it, and runs the search inputs that it has not met. */
static bool prepare(Finalist *finalist, GError **error)
{
    const AmptJob *job = finalist->job;
    g_autoptr(AmptRewrite) rewrite =
        ampt_rewrite(job->program, g_bytes_get_data(finalist->verdict->vector, NULL));
    finalist->verdict->patch = g_strdup(rewrite->patch->str);
    g_auto(AmptPair) pair = open_pair(finalist, AMPT_RECHECK);
    finalist->trial = ampt_trial_new(&job->bench, rewrite, pair.finalist, error);
    g_autoptr(GArray) inputs = ampt_history_missing_inputs(job->history, candidate_of(finalist));
    for (guint i = 0; i < inputs->len && !*error && !pair.finalist->message; i++) {
        ampt_trial_submit(finalist->trial, g_array_index(inputs, guint, i));
        while (!ampt_trial_collect(finalist->trial, G_MAXINT, pair, error)) continue;
    }
    if (pair.finalist->outcome == AMPT_BUILD_FAILED)
        ampt_job_announce(job, "a finalist's patch failed in a clean copy: %s", pair.finalist->message);
    return record_pair(finalist, pair, error);
}

typedef struct {
    AmptInterval speedup;
    double original_seconds, tuned_seconds;
} Timing;

static double seconds_by(AmptClock clock, const AmptRun *run)
{
    return clock == AMPT_TIME_KERNELS ? run->kernel_seconds
           : run->figure > 0          ? run->figure
                                      : run->wall_seconds;
}

/* The search's own, unless there are others to validate on. */
static GArray *list_timing_inputs(const AmptJob *job)
{
    const AmptInputRange range = ampt_project_inputs(job->project, AMPT_FOR_VERDICT);
    if (!range.first) return ampt_history_missing_inputs(job->history, NULL);
    GArray *inputs = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < CLAMP(range.count, 1, MOST_PAIRS); i++)
        g_array_append_vals(inputs, &(guint){range.first + i}, 1);
    return inputs;
}

static Timing summarize(AmptPair pair, AmptClock clock)
{
    g_autoptr(GArray) speedups = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < pair.finalist->runs->len; i++) {
        const AmptRun *original = pair.original->runs->pdata[i], *tuned = pair.finalist->runs->pdata[i];
        const double old = seconds_by(clock, original), now = seconds_by(clock, tuned);
        g_array_append_val(before, old);
        g_array_append_val(after, now);
        g_array_append_vals(speedups, &(double){old / now}, 1);
    }
    return (Timing){ampt_median(speedups), ampt_median(before).median, ampt_median(after).median};
}

static void count_launches(AmptPair pair, AmptVerdict *verdict)
{
    for (guint i = 0; i < pair.finalist->runs->len && verdict->original_launches == verdict->tuned_launches;
         i++) {
        verdict->original_launches = ((const AmptRun *)pair.original->runs->pdata[i])->launches;
        verdict->tuned_launches = ((const AmptRun *)pair.finalist->runs->pdata[i])->launches;
    }
}

/* The GPU's counter moves in steps, which only a mean evens out. */
static double mean_joules(const GPtrArray *runs)
{
    double mean = 0;
    for (guint i = 0; i < runs->len; i++) mean += ((const AmptRun *)runs->pdata[i])->joules / runs->len;
    return mean;
}

/* Whether noise alone may be about to turn the finalist away. The time that is tuned must gain `least`, and
 * the whole program must not lose. */
static bool is_open(const Finalist *finalist, AmptClock clock, AmptInterval speedup)
{
    if ((clock == AMPT_TIME_KERNELS) == ampt_program_times_kernels(finalist->job->program))
        return speedup.low <= finalist->least && speedup.median > finalist->least;
    return clock == AMPT_TIME_PROGRAM && speedup.high < 1 && 1 - speedup.high < speedup.high - speedup.low;
}

/* Times the two in turns, and for longer only while the result is open. */
static bool measure(Finalist *finalist, AmptClock clock, Timing *timing, GError **error)
{
    const AmptJob *job = finalist->job;
    g_autoptr(GArray) inputs = list_timing_inputs(job);
    g_auto(AmptPair) pair = open_pair(finalist, AMPT_TIMING);
    for (guint done = 0, wanted = LEAST_PAIRS; done < wanted && !pair.finalist->message;) {
        ampt_job_show(job,
                      clock == AMPT_TIME_KERNELS ? "timing the finalist's kernels" : "timing the finalist",
                      ampt_holdout_estimate_seconds(job) +
                          2 * (wanted - done) * ampt_job_typical_run(job)->wall_seconds);
        if (!ampt_trial_time(finalist->trial, g_array_index(inputs, guint, done % inputs->len), clock, pair,
                             error))
            break;
        *timing = summarize(pair, clock);
        if (++done == wanted && wanted < MOST_PAIRS && is_open(finalist, clock, timing->speedup))
            wanted = 2 * wanted + 1;
    }
    if (clock == AMPT_TIME_KERNELS) count_launches(pair, finalist->verdict);
    finalist->verdict->original_joules = mean_joules(pair.original->runs);
    finalist->verdict->tuned_joules = mean_joules(pair.finalist->runs);
    if (!record_pair(finalist, pair, error)) return false;
    if (finalist->finding == AMPT_FAILS &&
        join_worst(finalist->job, candidate_of(finalist), pair.finalist->runs, error))
        finalist->finding = AMPT_FAILS_ON_NEW_INPUT;
    return !*error;
}

static bool time_finalist(Finalist *finalist, GError **error)
{
    const AmptJob *job = finalist->job;
    const bool by_kernels = ampt_program_times_kernels(job->program);
    const double least = finalist->least;
    Timing kernels = {{NAN, NAN, NAN}, NAN, NAN}, program = kernels;
    if (ampt_job_typical_run(job)->launches && !measure(finalist, AMPT_TIME_KERNELS, &kernels, error))
        return false;
    const bool worth_timing = finalist->finding == AMPT_HOLDS && (!by_kernels || kernels.speedup.low > least);
    if (worth_timing && !measure(finalist, AMPT_TIME_PROGRAM, &program, error)) return false;
    /* Faster kernels are no gain if the program as a whole is clearly slower. */
    const bool gains = by_kernels ? worth_timing && program.speedup.high >= 1 : program.speedup.low > least;
    if (finalist->finding == AMPT_HOLDS && !gains) {
        finalist->finding = by_kernels && worth_timing ? AMPT_SLOWS_PROGRAM : AMPT_TOO_SLOW;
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

bool ampt_finalist_join_worst(AmptJob *job, const AmptCandidate *candidate, GError **error)
{
    return join_worst(job, candidate, ampt_history_holdout_runs(job->history), error);
}

static bool test_holdout(Finalist *finalist, GError **error)
{
    if (!ampt_holdout_test(finalist->job, finalist->trial, finalist->verdict, error)) return false;
    if (candidate_of(finalist)->failed)
        finalist->finding = ampt_finalist_join_worst(finalist->job, candidate_of(finalist), error)
                                ? AMPT_FAILS_ON_NEW_INPUT
                                : AMPT_FAILS;
    return !*error;
}

static bool profile(Finalist *finalist, GError **error)
{
    return ampt_profiles_record(finalist->job, finalist->trial, finalist->verdict->digest, error);
}

bool ampt_finalist_try(AmptJob *job, AmptVerdict *verdict, double least, AmptFinding *finding, GError **error)
{
    Finalist finalist = {job, verdict, least, .finding = AMPT_HOLDS};
    ampt_job_show(job, "building the finalist", ampt_finalist_estimate_seconds(job));
    /* Once a held-out test has failed, the next is more likely to end a finalist than its time is. */
    const bool doubtful = ampt_history_holdout_tries(job->history) > 0 &&
                          !ampt_history_last(job->history, AMPT_VERDICT_TABLE) &&
                          !ampt_history_open_attempt(job->history);
    bool (*const steps[])(Finalist *, GError **) = {prepare, doubtful ? test_holdout : time_finalist,
                                                    doubtful ? time_finalist : test_holdout, profile};
    for (guint i = 0; i < G_N_ELEMENTS(steps) && finalist.finding == AMPT_HOLDS && steps[i](&finalist, error);
         i++)
        continue;
    g_clear_pointer(&finalist.trial, ampt_trial_free);
    *finding = finalist.finding;
    return !*error;
}
