/* What a job leaves for its user. All of it comes from the history, so it can be written again at any time.
 */
#include "ampt/report.h"

#include "report/kernels.h"
#include "report/result.h"
#include "report/sweep.h"

#include <math.h>

typedef struct {
    const AmptHistory *history;
    const AmptSetup *setup;
    const AmptVerdict *verdict; /* NULL while the job is incomplete */
    const AmptVerdict *gain;    /* the same, but NULL without a gain too */
    const char *word;
} Result;

static Result result_of(const AmptHistory *history)
{
    const AmptVerdict *verdict = ampt_history_last(history, AMPT_VERDICT_TABLE);
    return (Result){history, ampt_history_last(history, AMPT_SETUP_TABLE), verdict,
                    verdict && verdict->gain ? verdict : NULL, ampt_verdict_word(verdict)};
}

static double speedup_of(const Result *result)
{
    return ampt_verdict_speedup(result->verdict, result->setup).median;
}

static json_t *outcomes_json(const AmptTotals *totals)
{
    json_t *object = json_object();
    for (AmptOutcome outcome = 0; outcome < AMPT_OUTCOME_COUNT; outcome++)
        if (totals->outcomes[outcome])
            json_object_set_new(object, ampt_outcome_names[outcome], json_integer(totals->outcomes[outcome]));
    return object;
}

static json_t *runs_json(const AmptTotals *totals)
{
    json_t *object = json_object();
    for (AmptPhase phase = 0; phase < AMPT_PHASE_COUNT; phase++)
        json_object_set_new(object, ampt_phase_names[phase], json_integer(totals->runs[phase]));
    return object;
}

/* Sums over all ranks and cores, so they can exceed the job's own time. */
static json_t *seconds_json(const AmptTotals *totals)
{
    json_t *object =
        json_pack("{sf sf sf sf}", "build", totals->build_seconds, "compare", totals->judge_seconds, "device",
                  totals->device_seconds, "kernels", totals->kernel_seconds);
    for (AmptPhase phase = 0; phase < AMPT_PHASE_COUNT; phase++)
        json_object_set_new(object, ampt_phase_names[phase], json_real(totals->run_seconds[phase]));
    return object;
}

static json_t *elapsed_json(const AmptVerdict *verdict)
{
    return verdict ? json_pack("{sf sf sf}", "start", verdict->starting_seconds, "search",
                               verdict->searching_seconds, "verdict", verdict->validating_seconds)
                   : json_null();
}

static json_t *shortcuts_json(const AmptTotals *totals)
{
    return json_pack("{si si si so?}", "replayed", totals->replayed, "hosted", totals->hosted, "same_code",
                     totals->same_code, "obstacle",
                     totals->obstacle ? ampt_json_text(totals->obstacle) : NULL);
}

static json_t *timing_json(double speedup, double low, double high, double before, double after)
{
    if (isnan(speedup)) return json_null();
    return json_pack("{so s[oo] so so}", "speedup", ampt_json_number(speedup), "interval",
                     ampt_json_number(low), ampt_json_number(high), "original_seconds",
                     ampt_json_number(before), "tuned_seconds", ampt_json_number(after));
}

static json_t *outputs_json(const Result *result)
{
    const GPtrArray *outputs = ampt_history_rows(result->history, AMPT_OUTPUT_TABLE);
    const GArray *variations = ampt_history_totals(result->history)->variations;
    json_t *list = json_array();
    for (guint i = 0; i < outputs->len; i++) {
        const AmptOutputRow *output = outputs->pdata[i];
        const double worst = result->gain ? g_array_index(result->gain->worst_errors, double, i) : NAN;
        const double variation = i < variations->len ? g_array_index(variations, double, i) : NAN;
        json_array_append_new(list,
                              json_pack("{so ss sf so so}", "name", ampt_json_text(output->name), "metric",
                                        output->metric, "tolerance", output->tolerance, "worst_error",
                                        ampt_json_number(worst), "variation", ampt_json_number(variation)));
    }
    return list;
}

/* The genes that the patch changes, with their new levels. */
static json_t *changes_json(const Result *result)
{
    const GPtrArray *genes = ampt_history_rows(result->history, AMPT_GENE_TABLE);
    const guint8 *levels = result->gain ? g_bytes_get_data(result->gain->vector, NULL) : NULL;
    json_t *object = json_object();
    for (guint i = 0; levels && i < genes->len; i++) {
        const AmptGeneRow *gene = genes->pdata[i];
        g_autofree char *name = g_utf8_make_valid(gene->name, -1);
        if (levels[i] != gene->original)
            json_object_set_new(object, name, json_string(ampt_level_name(levels[i])));
    }
    return object;
}

static json_t *front_json(const AmptHistory *history)
{
    g_autoptr(GPtrArray) front = ampt_history_front(history);
    json_t *list = json_array();
    for (guint i = 0; i < front->len; i++) {
        const AmptCandidate *candidate = front->pdata[i];
        g_autoptr(AmptEvaluation) known = ampt_history_recall(history, candidate);
        json_array_append_new(list, json_pack("{sf sf ss sb}", "speedup", 1 / candidate->score.ratio, "error",
                                              candidate->score.excess, "digest", known->digest, "validated",
                                              ampt_is_validated(history, known->digest)));
    }
    return list;
}

static json_t *holdout_json(const Result *result)
{
    const AmptVerdict *gain = result->gain;
    const bool claims = gain && gain->pass_rate > 0 && g_str_equal(result->setup->scope, "random");
    return json_pack("{ss si si si so so}", "scope", result->setup->scope, "inputs",
                     gain ? gain->holdout_inputs : 0, "passed", gain ? gain->holdout_passed : 0, "tries",
                     ampt_history_holdout_tries(result->history), "pass_rate",
                     ampt_json_number(claims ? gain->pass_rate : NAN), "confidence",
                     ampt_json_number(claims ? ampt_assurance(gain->asked).confidence : NAN));
}

static json_t *warnings_json(const AmptHistory *history)
{
    const GPtrArray *warnings = ampt_history_rows(history, AMPT_WARNING_TABLE);
    json_t *list = json_array();
    for (guint i = 0; i < warnings->len; i++)
        json_array_append_new(list, ampt_json_text(((const AmptWarning *)warnings->pdata[i])->text));
    return list;
}

static json_t *text_or_null(const char *text)
{
    return text && *text ? ampt_json_text(text) : json_null();
}

static json_t *ancestors_json(const AmptHistory *history)
{
    const GPtrArray *line = ampt_history_rows(history, AMPT_ANCESTOR_TABLE);
    json_t *list = json_array();
    for (guint i = 0; i < line->len; i++) {
        const AmptAncestor *job = line->pdata[i];
        json_array_append_new(list,
                              json_pack("{so ss ss sf s[ff] so sb}", "folder", ampt_json_text(job->folder),
                                        "started", job->started, "verdict", job->verdict, "speedup",
                                        job->speedup, "interval", job->low, job->high, "regression",
                                        text_or_null(job->regression), "merged", job->merged));
    }
    return list;
}

char *ampt_report_result_json(const AmptHistory *history, const char *folder)
{
    const AmptTotals *totals = ampt_history_totals(history);
    const Result result = result_of(history);
    const AmptVerdict *verdict = result.verdict, *gain = result.gain;
    json_t *kernels = gain ? timing_json(gain->kernel_speedup, gain->kernel_low, gain->kernel_high,
                                         gain->kernel_original_seconds, gain->kernel_tuned_seconds)
                           : NULL;
    json_t *program = gain ? timing_json(gain->program_speedup, gain->program_low, gain->program_high,
                                         gain->program_original_seconds, gain->program_tuned_seconds)
                           : NULL;
    json_t *launches = gain && gain->original_launches
                           ? json_pack("{sI sI}", "original", (json_int_t)gain->original_launches, "tuned",
                                       (json_int_t)gain->tuned_launches)
                           : NULL;
    json_t *energy = gain && gain->original_joules > 0
                         ? json_pack("{sf sf}", "original_joules", gain->original_joules, "tuned_joules",
                                     gain->tuned_joules)
                         : NULL;
    const char *reference =
        *result.setup->merged_patches ? "without the merged patches" : result.setup->reference;
    // clang-format off
    return ampt_json_dump(json_pack("{ss ss* so ss so? so? si si so so so so so ss? so so so si so so ss sI so so ss? so so so sb so? so? so}",
        "verdict", result.word,
        "reason", verdict && !gain ? verdict->reason : NULL,
        "speedup", ampt_json_number(speedup_of(&result)),
        "time", result.setup->timed,
        "kernels", kernels,
        "program", program,
        "candidates", ampt_history_candidates(history)->len,
        "executions", ampt_history_executions(history),
        "runs", runs_json(totals),
        "elapsed", elapsed_json(verdict),
        "seconds", seconds_json(totals),
        "shortcuts", shortcuts_json(totals),
        "outcomes", outcomes_json(totals),
        "stopped", verdict ? ampt_stop_names[verdict->stop] : NULL,
        "holdout", holdout_json(&result),
        "outputs", outputs_json(&result),
        "front", front_json(history),
        "genes", ampt_history_rows(history, AMPT_GENE_TABLE)->len,
        "changed", changes_json(&result),
        "device", ampt_json_text(result.setup->device),
        "strategy", result.setup->strategy,
        "seed", (json_int_t)result.setup->seed,
        "warnings", warnings_json(history),
        "reference", text_or_null(reference),
        "previous", verdict && verdict->previous ? ampt_fate_names[verdict->previous] : NULL,
        "regression", text_or_null(verdict ? verdict->regression : NULL),
        "history", ancestors_json(history),
        "sweep", ampt_sweep_json(history, folder),
        "fails_own_check", gain && gain->own_check_failures,
        "launches", launches,
        "energy", energy,
        "profile", ampt_kernels_json(history)));
    // clang-format on
}

char *ampt_report_patch(const AmptHistory *history)
{
    const Result result = result_of(history);
    return g_strdup(result.gain ? result.gain->patch : "");
}

static void append_timing(GString *text, const char *title, double speedup, double low, double high)
{
    if (!isnan(speedup))
        g_string_append_printf(text, "  %-15s%.2fx (%.2f to %.2f)\n", title, speedup, low, high);
}

char *ampt_report_claim(const AmptHistory *history)
{
    const Result result = result_of(history);
    const AmptVerdict *gain = result.gain;
    g_return_val_if_fail(gain, NULL);
    GString *text = g_string_new("");
    g_string_append_printf(text, "%u of %u %s inputs passed", gain->holdout_passed, gain->holdout_inputs,
                           g_str_equal(result.setup->scope, "fixed") ? "fixed" : "held-out");
    if (gain->pass_rate > 0 && gain->pass_rate < 1)
        g_string_append_printf(text, ": a pass rate of at least %.4g%% with %g%% confidence",
                               floor(1e4 * gain->pass_rate) / 100,
                               100 * ampt_assurance(gain->asked).confidence);
    return g_string_free(text, FALSE);
}

static void append_gain(GString *text, const Result *result, const char *folder)
{
    const AmptVerdict *gain = result->gain;
    append_timing(text, "kernels", gain->kernel_speedup, gain->kernel_low, gain->kernel_high);
    append_timing(text, g_str_equal(result->setup->timed, "figure") ? "its figure" : "whole program",
                  gain->program_speedup, gain->program_low, gain->program_high);
    g_autofree char *claim = ampt_report_claim(result->history);
    g_string_append_printf(text, "  %-15s%s\n", "accuracy", claim);
    const GPtrArray *outputs = ampt_history_rows(result->history, AMPT_OUTPUT_TABLE);
    for (guint i = 0; i < outputs->len; i++) {
        const AmptOutputRow *output = outputs->pdata[i];
        g_string_append_printf(text, "  %-15s%s: %s at most %.3g, tolerance %.3g\n", "", output->name,
                               output->metric, g_array_index(gain->worst_errors, double, i),
                               output->tolerance);
    }
    g_autofree char *path = g_build_filename(folder, "best.patch", NULL);
    g_string_append_printf(text, "  %-15s%s (for `patch -p1` in the project's root)\n", "patch", path);
}

GPtrArray *ampt_report_remarks(const AmptHistory *history)
{
    const AmptVerdict *verdict = ampt_history_last(history, AMPT_VERDICT_TABLE);
    GPtrArray *remarks = g_ptr_array_new_with_free_func(g_free);
    if (verdict && verdict->previous)
        g_ptr_array_add(remarks, g_strconcat("Previous patch: ", ampt_fate_names[verdict->previous], NULL));
    if (verdict && *verdict->regression)
        g_ptr_array_add(remarks, g_strconcat("Regression: ", verdict->regression, NULL));
    if (verdict && verdict->own_check_failures)
        g_ptr_array_add(remarks,
                        g_strdup_printf("Warning: the patch fails the program's own check on %u of %u inputs",
                                        verdict->own_check_failures, verdict->holdout_inputs));
    if (verdict && verdict->original_launches != verdict->tuned_launches)
        g_ptr_array_add(
            remarks,
            g_strdup_printf("Warning: the patch changes the number of kernel launches from %zu to %zu, "
                            "so the program iterates differently",
                            (gsize)verdict->original_launches, (gsize)verdict->tuned_launches));
    const GPtrArray *warnings = ampt_history_rows(history, AMPT_WARNING_TABLE);
    for (guint i = 0; i < warnings->len; i++)
        g_ptr_array_add(remarks,
                        g_strconcat("Warning: ", ((const AmptWarning *)warnings->pdata[i])->text, NULL));
    return remarks;
}

char *ampt_report_summary(const AmptHistory *history, const char *folder)
{
    const Result result = result_of(history);
    GString *text = g_string_new("");
    g_string_append_printf(text, "Verdict: %s", result.word);
    if (result.gain)
        g_string_append_printf(text, ", %.2fx\n", speedup_of(&result));
    else
        g_string_append_printf(text, "; %s\n",
                               result.verdict ? result.verdict->reason : "the same command resumes the job");
    if (result.gain) append_gain(text, &result, folder);

    g_string_append_printf(text, "  %-15s%u candidates, %u executions", "search",
                           ampt_history_candidates(history)->len, ampt_history_executions(history));
    if (result.verdict) g_string_append_printf(text, ", stopped: %s", ampt_stop_names[result.verdict->stop]);
    const guint *counts = ampt_history_totals(history)->outcomes;
    for (AmptOutcome outcome = 0, listed = 0; outcome < AMPT_OUTCOME_COUNT; outcome++)
        if (counts[outcome])
            g_string_append_printf(text, "%s%u %s", listed++ ? ", " : "\n  outcomes       ", counts[outcome],
                                   ampt_outcome_names[outcome]);
    g_string_append_c(text, '\n');
    g_autoptr(GPtrArray) remarks = ampt_report_remarks(history);
    for (guint i = 0; i < remarks->len; i++)
        g_string_append_printf(text, "%s\n", (const char *)remarks->pdata[i]);
    ampt_sweep_append_text(text, history, folder);
    return g_string_free(text, FALSE);
}
