/* What a job leaves for its user. All of it comes from the history, so it can be written again at any time.
 */
#include "ampt/report.h"

#include "report/json.h"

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
    const bool gain = verdict && verdict->gain;
    return (Result){history, ampt_history_last(history, AMPT_SETUP_TABLE), verdict, gain ? verdict : NULL,
                    gain      ? "gain"
                    : verdict ? "no-gain"
                              : "incomplete"};
}

static double speedup_of(const Result *result)
{
    if (!result->gain) return 1;
    return g_str_equal(result->setup->timed, "kernels") ? result->gain->kernel_speedup
                                                        : result->gain->program_speedup;
}

static void count_outcomes(const AmptHistory *history, guint counts[AMPT_OUTCOME_COUNT])
{
    const GPtrArray *evaluations = ampt_history_rows(history, AMPT_EVALUATION_TABLE);
    for (guint i = 0; i < evaluations->len; i++) {
        const AmptEvaluation *evaluation = evaluations->pdata[i];
        counts[evaluation->outcome] += evaluation->phase == AMPT_SEARCH;
    }
}

static json_t *outcomes_json(const AmptHistory *history)
{
    guint counts[AMPT_OUTCOME_COUNT] = {0};
    count_outcomes(history, counts);
    json_t *object = json_object();
    for (AmptOutcome outcome = 0; outcome < AMPT_OUTCOME_COUNT; outcome++)
        if (counts[outcome])
            json_object_set_new(object, ampt_outcome_names[outcome], json_integer(counts[outcome]));
    return object;
}

static json_t *runs_json(const AmptHistory *history)
{
    json_t *object = json_object();
    for (AmptPhase phase = 0; phase < AMPT_PHASE_COUNT; phase++)
        json_object_set_new(object, ampt_phase_names[phase], json_integer(ampt_history_runs(history, phase)));
    return object;
}

/* Sums over all ranks and cores, so they can exceed the job's own time. */
static json_t *seconds_json(const AmptHistory *history)
{
    double building = 0, comparing = 0, device = 0, kernels = 0, running[AMPT_PHASE_COUNT] = {0};
    const GPtrArray *evaluations = ampt_history_rows(history, AMPT_EVALUATION_TABLE);
    for (guint i = 0; i < evaluations->len; i++) {
        const AmptEvaluation *evaluation = evaluations->pdata[i];
        building += evaluation->build_seconds;
        comparing += evaluation->judge_seconds;
        for (guint j = 0; j < evaluation->runs->len && !(evaluation->shortcuts & AMPT_SAME_CODE); j++) {
            const AmptRun *run = evaluation->runs->pdata[j];
            running[evaluation->phase] += run->wall_seconds;
            device += run->device_seconds;
            kernels += run->kernel_seconds;
        }
    }
    json_t *object = json_pack("{sf sf sf sf}", "build", building, "compare", comparing, "device", device,
                               "kernels", kernels);
    for (AmptPhase phase = 0; phase < AMPT_PHASE_COUNT; phase++)
        json_object_set_new(object, ampt_phase_names[phase], json_real(running[phase]));
    return object;
}

static json_t *elapsed_json(const AmptVerdict *verdict)
{
    return verdict ? json_pack("{sf sf sf}", "start", verdict->starting_seconds, "search",
                               verdict->searching_seconds, "verdict", verdict->validating_seconds)
                   : json_null();
}

static json_t *shortcuts_json(const AmptHistory *history)
{
    int replayed = 0, hosted = 0, same_code = 0;
    const char *obstacle = NULL;
    const GPtrArray *evaluations = ampt_history_rows(history, AMPT_EVALUATION_TABLE);
    for (guint i = 0; i < evaluations->len; i++) {
        const AmptEvaluation *evaluation = evaluations->pdata[i];
        replayed += (evaluation->shortcuts & AMPT_REPLAYED) != 0;
        hosted += (evaluation->shortcuts & AMPT_HOSTED) != 0;
        same_code += (evaluation->shortcuts & AMPT_SAME_CODE) != 0;
        if (evaluation->phase == AMPT_BASELINE && *evaluation->message) obstacle = evaluation->message;
    }
    return json_pack("{si si si so?}", "replayed", replayed, "hosted", hosted, "same_code", same_code,
                     "obstacle", obstacle ? ampt_json_text(obstacle) : NULL);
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
    json_t *list = json_array();
    for (guint i = 0; i < outputs->len; i++) {
        const AmptOutputRow *output = outputs->pdata[i];
        const double worst = result->gain ? g_array_index(result->gain->worst_errors, double, i) : NAN;
        json_array_append_new(list, json_pack("{so ss sf so}", "name", ampt_json_text(output->name), "metric",
                                              output->metric, "tolerance", output->tolerance, "worst_error",
                                              ampt_json_number(worst)));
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
        json_array_append_new(list, json_pack("{sf sf ss}", "speedup", 1 / candidate->score.ratio, "error",
                                              candidate->score.excess, "digest", candidate->digest));
    }
    return list;
}

char *ampt_report_result_json(const AmptHistory *history)
{
    const Result result = result_of(history);
    const AmptVerdict *verdict = result.verdict, *gain = result.gain;
    json_t *kernels = gain ? timing_json(gain->kernel_speedup, gain->kernel_low, gain->kernel_high,
                                         gain->kernel_original_seconds, gain->kernel_tuned_seconds)
                           : NULL;
    json_t *program = gain ? timing_json(gain->program_speedup, gain->program_low, gain->program_high,
                                         gain->program_original_seconds, gain->program_tuned_seconds)
                           : NULL;
    json_t *holdout =
        json_pack("{ss si si si}", "scope", result.setup->scope, "inputs", gain ? gain->holdout_inputs : 0,
                  "passed", gain ? gain->holdout_passed : 0, "tries", ampt_history_holdout_tries(history));
    // clang-format off
    return ampt_json_dump(json_pack("{ss ss* so ss so? so? si si so so so so so ss? so so so si so so ss sI}",
        "verdict", result.word,
        "reason", verdict && !gain ? verdict->reason : NULL,
        "speedup", ampt_json_number(speedup_of(&result)),
        "time", result.setup->timed,
        "kernels", kernels,
        "program", program,
        "candidates", ampt_history_candidates(history)->len,
        "executions", ampt_history_executions(history),
        "runs", runs_json(history),
        "elapsed", elapsed_json(verdict),
        "seconds", seconds_json(history),
        "shortcuts", shortcuts_json(history),
        "outcomes", outcomes_json(history),
        "stopped", verdict ? ampt_stop_names[verdict->stop] : NULL,
        "holdout", holdout,
        "outputs", outputs_json(&result),
        "front", front_json(history),
        "genes", ampt_history_rows(history, AMPT_GENE_TABLE)->len,
        "changed", changes_json(&result),
        "device", ampt_json_text(result.setup->device),
        "strategy", result.setup->strategy,
        "seed", (json_int_t)result.setup->seed));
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

static void append_gain(GString *text, const Result *result, const char *folder)
{
    const AmptVerdict *gain = result->gain;
    append_timing(text, "kernels", gain->kernel_speedup, gain->kernel_low, gain->kernel_high);
    append_timing(text, "whole program", gain->program_speedup, gain->program_low, gain->program_high);
    g_string_append_printf(text, "  %-15s%u of %u %s inputs passed\n", "accuracy", gain->holdout_passed,
                           gain->holdout_inputs,
                           g_str_equal(result->setup->scope, "fixed") ? "fixed" : "held-out");
    const GPtrArray *outputs = ampt_history_rows(result->history, AMPT_OUTPUT_TABLE);
    for (guint i = 0; i < outputs->len; i++) {
        const AmptOutputRow *output = outputs->pdata[i];
        g_string_append_printf(text, "  %-15s%s: %s at most %.3g, tolerance %.3g\n", "", output->name,
                               output->metric, g_array_index(gain->worst_errors, double, i),
                               output->tolerance);
    }
    g_autofree char *path = g_build_filename(folder, "best.patch", NULL);
    g_string_append_printf(text, "  %-15s%s (for `patch -p1` in the project's folder)\n", "patch", path);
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
    guint counts[AMPT_OUTCOME_COUNT] = {0};
    count_outcomes(history, counts);
    for (AmptOutcome outcome = 0, listed = 0; outcome < AMPT_OUTCOME_COUNT; outcome++)
        if (counts[outcome])
            g_string_append_printf(text, "%s%u %s", listed++ ? ", " : "\n  outcomes       ", counts[outcome],
                                   ampt_outcome_names[outcome]);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}
