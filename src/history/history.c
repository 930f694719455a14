#include "ampt/error.h"
#include "history/state.h"

#include <math.h>

static const double default_assurance = 0.95;

AmptHistory *ampt_history_new(AmptFetch *fetch, gpointer context)
{
    AmptHistory *history = g_new(AmptHistory, 1);
    *history = (AmptHistory){fetch, context, .totals.variations = g_array_new(FALSE, TRUE, sizeof(double)),
                             .holdout_runs = g_ptr_array_new_with_free_func(ampt_record_free)};
    for (AmptTable table = 0; table < AMPT_TABLE_COUNT; table++)
        history->tables[table] = g_ptr_array_new_with_free_func(ampt_record_free);
    ampt_standings_init(history);
    return history;
}

void ampt_history_free(AmptHistory *history)
{
    for (AmptTable table = 0; table < AMPT_TABLE_COUNT; table++) g_ptr_array_unref(history->tables[table]);
    ampt_standings_clear(history);
    g_free(history->totals.obstacle);
    g_array_unref(history->totals.variations);
    g_clear_pointer(&history->totals.first_baseline, ampt_record_free);
    g_ptr_array_unref(history->holdout_runs);
    g_free(history);
}

/* A baseline's runs on one input follow each other. */
static void add_baseline(AmptTotals *totals, const AmptEvaluation *baseline)
{
    if (!totals->first_baseline)
        totals->first_baseline = ampt_record_copy(&ampt_tables[AMPT_EVALUATION_TABLE], baseline);
    if (*baseline->message) g_free(totals->obstacle), totals->obstacle = g_strdup(baseline->message);
    for (guint i = 1; i < baseline->runs->len; i++) {
        const AmptRun *before = baseline->runs->pdata[i - 1], *run = baseline->runs->pdata[i];
        g_array_set_size(totals->variations, run->errors->len);
        for (guint j = 0; j < run->errors->len && run->input == before->input && !*baseline->message; j++) {
            double *variation = &g_array_index(totals->variations, double, j);
            *variation = fmax(*variation, fabs(g_array_index(run->errors, double, j) -
                                               g_array_index(before->errors, double, j)));
        }
    }
}

static void add_to_totals(AmptTotals *totals, const AmptEvaluation *evaluation)
{
    if (evaluation->phase == AMPT_BASELINE) add_baseline(totals, evaluation);
    totals->outcomes[evaluation->outcome] += evaluation->phase == AMPT_SEARCH;
    totals->build_seconds += evaluation->build_seconds;
    totals->judge_seconds += evaluation->judge_seconds;
    if (evaluation->phase == AMPT_SEARCH) {
        totals->replayed += (evaluation->shortcuts & AMPT_REPLAYED) != 0;
        totals->hosted += (evaluation->shortcuts & AMPT_HOSTED) != 0;
        totals->same_code += (evaluation->shortcuts & AMPT_SAME_CODE) != 0;
    }
    for (guint i = 0; i < evaluation->runs->len && !(evaluation->shortcuts & AMPT_SAME_CODE); i++) {
        const AmptRun *run = evaluation->runs->pdata[i];
        totals->runs[evaluation->phase]++;
        totals->run_seconds[evaluation->phase] += run->wall_seconds + run->reference_seconds;
        totals->device_seconds += run->device_seconds;
        totals->kernel_seconds += run->kernel_seconds;
    }
}

static void add_evaluation(AmptHistory *history, AmptEvaluation *evaluation, guint64 position)
{
    add_to_totals(&history->totals, evaluation);
    if (!*evaluation->digest) return;
    ampt_standings_add_evaluation(history, evaluation, position);
    history->ends_in_verdict = false;
    history->attempt_open &= evaluation->phase != AMPT_SEARCH;
    while (evaluation->phase == AMPT_HOLDOUT && evaluation->runs->len)
        g_ptr_array_add(history->holdout_runs, g_ptr_array_steal_index(evaluation->runs, 0));
}

static void add_input(AmptHistory *history, const AmptInputRow *input, guint64 position)
{
    history->holdout_tries = MAX(history->holdout_tries, input->holdout);
    history->fresh_input = MAX(history->fresh_input, input->number % AMPT_INPUT_NUMBERS + 1);
    history->attempt_open = history->ends_in_verdict = false;
    if (!input->holdout) ampt_standings_add_input(history, input->number, position);
}

void ampt_history_add(AmptHistory *history, AmptTable table, gpointer row, guint64 position)
{
    if (table == AMPT_EVALUATION_TABLE) add_evaluation(history, row, position);
    if (table == AMPT_INPUT_TABLE) add_input(history, row, position);
    if (table == AMPT_SETUP_TABLE)
        history->fresh_input = MAX(history->fresh_input, ((const AmptSetup *)row)->used_inputs);
    if (table == AMPT_ATTEMPT_TABLE) g_ptr_array_set_size(history->holdout_runs, 0);
    if (table == AMPT_ATTEMPT_TABLE || table == AMPT_VERDICT_TABLE) {
        history->attempt_open = table == AMPT_ATTEMPT_TABLE;
        history->ends_in_verdict = table == AMPT_VERDICT_TABLE;
    }
    if (table == AMPT_EVALUATION_TABLE || table == AMPT_MIGRATION_TABLE)
        ampt_record_free(row);
    else
        g_ptr_array_add(history->tables[table], row);
}

const GPtrArray *ampt_history_rows(const AmptHistory *history, AmptTable table)
{
    return history->tables[table];
}

gconstpointer ampt_history_last(const AmptHistory *history, AmptTable table)
{
    const GPtrArray *rows = history->tables[table];
    return rows->len ? rows->pdata[rows->len - 1] : NULL;
}

const AmptTotals *ampt_history_totals(const AmptHistory *history)
{
    return &history->totals;
}

const AmptPatchRow *ampt_history_point(const AmptHistory *history, const char *start, GError **error)
{
    const GPtrArray *rows = history->tables[AMPT_PATCH_TABLE];
    const AmptPatchRow *found = NULL;
    guint count = 0;
    for (guint i = 0; i < rows->len; i++)
        if (g_str_has_prefix(((const AmptPatchRow *)rows->pdata[i])->digest, start))
            found = rows->pdata[i], count++;
    if (count == 1) return found;
    g_set_error(error, AMPT_ERROR, AMPT_ERROR_USAGE,
                "%u of the front's patches have a digest that begins with '%s'; result.json lists them, and "
                "`ampt tune` "
                "saves them when it ends",
                count, start);
    return NULL;
}

guint ampt_history_executions(const AmptHistory *history)
{
    return history->totals.runs[AMPT_BASELINE] + history->totals.runs[AMPT_SEARCH];
}

guint ampt_history_holdout_tries(const AmptHistory *history)
{
    return history->holdout_tries;
}

const GPtrArray *ampt_history_holdout_runs(const AmptHistory *history)
{
    return history->holdout_runs;
}

const AmptAttempt *ampt_history_open_attempt(const AmptHistory *history)
{
    return history->attempt_open ? ampt_history_last(history, AMPT_ATTEMPT_TABLE) : NULL;
}

guint ampt_history_fresh_input(const AmptHistory *history)
{
    return history->fresh_input;
}

bool ampt_history_ends_in_verdict(const AmptHistory *history)
{
    return history->ends_in_verdict;
}

void ampt_evaluation_merge(AmptEvaluation *sum, const AmptEvaluation *other)
{
    for (guint i = 0; i < other->runs->len; i++)
        g_ptr_array_add(sum->runs, ampt_record_copy(&ampt_run_schema, other->runs->pdata[i]));
    sum->judge_seconds += other->judge_seconds;
    if (sum->outcome > AMPT_OUTPACED || other->outcome == AMPT_PASSED) return;
    sum->outcome = other->outcome;
    g_free(sum->message);
    sum->message = g_strdup(other->message);
}

AmptAssurance ampt_assurance(AmptAssurance wanted)
{
    return (AmptAssurance){wanted.pass_rate > 0 ? wanted.pass_rate : default_assurance,
                           wanted.confidence > 0 ? wanted.confidence : default_assurance};
}

const char *ampt_verdict_word(const AmptVerdict *verdict)
{
    return !verdict ? "incomplete" : verdict->gain ? "gain" : "no-gain";
}

AmptInterval ampt_verdict_speedup(const AmptVerdict *verdict, const AmptSetup *setup)
{
    if (!verdict || !verdict->gain) return (AmptInterval){1, 1, 1};
    return g_str_equal(setup->timed, "kernels")
               ? (AmptInterval){verdict->kernel_speedup, verdict->kernel_low, verdict->kernel_high}
               : (AmptInterval){verdict->program_speedup, verdict->program_low, verdict->program_high};
}

GArray *ampt_runs_parts(const GPtrArray *runs, double ratio, guint kernel_count)
{
    GArray *parts =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(double)), isnan(ratio) ? 0 : kernel_count + 1);
    if (!parts->len) return parts;
    double *part = &g_array_index(parts, double, 0), total = 0;
    for (guint i = 0; i < runs->len; i++) {
        const AmptRun *run = runs->pdata[i];
        if (run->outcome > AMPT_INACCURATE || run->kernel_times->len < kernel_count) continue;
        for (guint kernel = 0; kernel < kernel_count; kernel++)
            part[kernel] += g_array_index(run->kernel_times, double, kernel);
        total += run->kernel_seconds;
    }
    part[kernel_count] = ratio;
    for (guint kernel = 0; kernel < kernel_count && total > 0; kernel++)
        part[kernel_count] -= part[kernel] *= ratio / total;
    return parts;
}
