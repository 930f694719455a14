#include "ampt/history.h"

#include "ampt/statistics.h"

#include <math.h>

/* Errors that scatter between inputs or runs will go higher on others: this part of the scatter is kept free.
 */
static const double margin_of_scatter = 0.5;

typedef struct {
    guint number, failures;
} SearchInput;

struct AmptHistory {
    GPtrArray *tables[AMPT_TABLE_COUNT];
    GPtrArray *candidates;
    GHashTable *by_digest;
    GArray *search_inputs; /* of SearchInput, in the order to try them */
    guint latest_join;     /* the number of evaluations when the last of them joined, plus one */
    const AmptCandidate *best;
    guint runs[AMPT_PHASE_COUNT];
    guint holdout_tries, fresh_input;
    AmptTable latest;
};

static void free_candidate(AmptCandidate *candidate)
{
    g_ptr_array_unref(candidate->runs);
    g_free(candidate);
}

AmptHistory *ampt_history_new(void)
{
    AmptHistory *history = g_new0(AmptHistory, 1);
    for (AmptTable table = 0; table < AMPT_TABLE_COUNT; table++)
        history->tables[table] = g_ptr_array_new_with_free_func(ampt_record_free);
    history->candidates = g_ptr_array_new_with_free_func((GDestroyNotify)free_candidate);
    history->by_digest = g_hash_table_new(g_str_hash, g_str_equal);
    history->search_inputs = g_array_new(FALSE, FALSE, sizeof(SearchInput));
    return history;
}

void ampt_history_free(AmptHistory *history)
{
    for (AmptTable table = 0; table < AMPT_TABLE_COUNT; table++) g_ptr_array_unref(history->tables[table]);
    g_ptr_array_unref(history->candidates);
    g_hash_table_unref(history->by_digest);
    g_array_unref(history->search_inputs);
    g_free(history);
}

static bool has_run(const AmptCandidate *candidate, guint input)
{
    for (guint i = 0; candidate && i < candidate->runs->len; i++)
        if (((const AmptRun *)candidate->runs->pdata[i])->input == input) return true;
    return false;
}

GArray *ampt_history_missing_inputs(const AmptHistory *history, const AmptCandidate *candidate)
{
    GArray *missing = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < history->search_inputs->len; i++) {
        const guint input = g_array_index(history->search_inputs, SearchInput, i).number;
        if (!has_run(candidate, input)) g_array_append_val(missing, input);
    }
    return missing;
}

static bool is_complete(const AmptHistory *history, const AmptCandidate *candidate)
{
    g_autoptr(GArray) missing = ampt_history_missing_inputs(history, candidate);
    return missing->len == 0;
}

static bool leads(const AmptHistory *history, const AmptCandidate *candidate)
{
    return !candidate->failed && candidate->score.ratio < ampt_history_best_ratio(history);
}

bool ampt_history_is_open(const AmptHistory *history, const AmptCandidate *candidate)
{
    if (candidate->failed || is_complete(history, candidate)) return false;
    return leads(history, candidate) || history->latest_join > candidate->last_evaluation;
}

static void offer_as_best(AmptHistory *history, const AmptCandidate *candidate)
{
    if (leads(history, candidate) && is_complete(history, candidate)) history->best = candidate;
}

static void find_best(AmptHistory *history)
{
    history->best = NULL;
    for (guint i = 0; i < history->candidates->len; i++)
        offer_as_best(history, history->candidates->pdata[i]);
}

static AmptScore score_runs(const GPtrArray *runs)
{
    g_autoptr(GArray) ratios = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(double));
    double worst = 0;
    for (guint i = 0; i < runs->len; i++) {
        const AmptRun *run = runs->pdata[i];
        if (!isnan(run->ratio)) g_array_append_val(ratios, run->ratio);
        g_array_append_val(shares, run->share);
        worst = fmax(worst, run->share);
    }
    const double scatter = worst <= 1 ? worst - ampt_median(shares).median : 0;
    return (AmptScore){ampt_median(ratios).median, worst + margin_of_scatter * scatter};
}

static void count_failure(AmptHistory *history, guint number)
{
    SearchInput *inputs = (SearchInput *)history->search_inputs->data;
    guint position = 0;
    while (position < history->search_inputs->len && inputs[position].number != number) position++;
    if (position == history->search_inputs->len) return;
    const SearchInput failed = {number, inputs[position].failures + 1};
    for (; position > 0 && inputs[position - 1].failures < failed.failures; position--)
        inputs[position] = inputs[position - 1];
    inputs[position] = failed;
}

static void add_evaluation(AmptHistory *history, const AmptEvaluation *evaluation)
{
    if (!(evaluation->shortcuts & AMPT_SAME_CODE)) history->runs[evaluation->phase] += evaluation->runs->len;
    if (!*evaluation->digest) return;
    AmptCandidate *candidate = g_hash_table_lookup(history->by_digest, evaluation->digest);
    if (!candidate) {
        candidate = g_new(AmptCandidate, 1);
        *candidate = (AmptCandidate){evaluation->vector, evaluation->digest, .runs = g_ptr_array_new()};
        g_ptr_array_add(history->candidates, candidate);
        g_hash_table_insert(history->by_digest, evaluation->digest, candidate);
    }
    /* A failure on the first input that was tried may be one on all, so it says nothing about that input. */
    const AmptRun *last =
        evaluation->runs->len > 1 ? evaluation->runs->pdata[evaluation->runs->len - 1] : NULL;
    if (last && evaluation->phase == AMPT_SEARCH && last->outcome != AMPT_PASSED)
        count_failure(history, last->input);
    candidate->last_evaluation = history->tables[AMPT_EVALUATION_TABLE]->len;
    g_ptr_array_extend(candidate->runs, evaluation->runs, NULL, NULL);
    candidate->score = score_runs(candidate->runs);
    if (evaluation->outcome == AMPT_BUILD_FAILED) candidate->score.excess = INFINITY;
    candidate->failed = !(candidate->score.excess <= 1);
    if (candidate == history->best)
        find_best(history);
    else
        offer_as_best(history, candidate);
}

static void add_input(AmptHistory *history, const AmptInputRow *input)
{
    history->holdout_tries = MAX(history->holdout_tries, input->holdout);
    history->fresh_input = MAX(history->fresh_input, input->number + 1);
    if (input->holdout) return;
    /* It comes first, since it joins by failing a candidate that all the others passed. */
    const GArray *others = history->search_inputs;
    const SearchInput joined = {input->number,
                                others->len ? g_array_index(others, SearchInput, 0).failures : 0};
    g_array_prepend_val(history->search_inputs, joined);
    history->latest_join = history->tables[AMPT_EVALUATION_TABLE]->len + 1;
    find_best(history);
}

void ampt_history_add(AmptHistory *history, AmptTable table, gpointer row)
{
    g_ptr_array_add(history->tables[table], row);
    history->latest = table;
    if (table == AMPT_EVALUATION_TABLE) add_evaluation(history, row);
    if (table == AMPT_INPUT_TABLE) add_input(history, row);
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

const GPtrArray *ampt_history_candidates(const AmptHistory *history)
{
    return history->candidates;
}

const AmptCandidate *ampt_history_candidate(const AmptHistory *history, const char *digest)
{
    return g_hash_table_lookup(history->by_digest, digest);
}

static int compare_ratios(gconstpointer first, gconstpointer second)
{
    const double a = (*(AmptCandidate *const *)first)->score.ratio,
                 b = (*(AmptCandidate *const *)second)->score.ratio;
    return (a > b) - (a < b);
}

/* Those that are faster than the original, fastest first. */
static GPtrArray *list_faster(const AmptHistory *history, bool with_failed)
{
    GPtrArray *faster = g_ptr_array_new();
    for (guint i = 0; i < history->candidates->len; i++) {
        AmptCandidate *candidate = history->candidates->pdata[i];
        if ((with_failed || !candidate->failed) && candidate->score.ratio < 1)
            g_ptr_array_add(faster, candidate);
    }
    g_ptr_array_sort(faster, compare_ratios);
    return faster;
}

GPtrArray *ampt_history_contenders(const AmptHistory *history)
{
    return list_faster(history, false);
}

GPtrArray *ampt_history_front(const AmptHistory *history)
{
    g_autoptr(GPtrArray) faster = list_faster(history, true);
    GPtrArray *front = g_ptr_array_new();
    double least = INFINITY;
    for (guint i = 0; i < faster->len; i++) {
        AmptCandidate *candidate = faster->pdata[i];
        if (candidate->score.excess < least) g_ptr_array_add(front, candidate);
        least = fmin(least, candidate->score.excess);
    }
    return front;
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

double ampt_history_best_ratio(const AmptHistory *history)
{
    return history->best ? history->best->score.ratio : 1;
}

guint ampt_history_runs(const AmptHistory *history, AmptPhase phase)
{
    return history->runs[phase];
}

guint ampt_history_executions(const AmptHistory *history)
{
    return history->runs[AMPT_BASELINE] + history->runs[AMPT_SEARCH];
}

guint ampt_history_holdout_tries(const AmptHistory *history)
{
    return history->holdout_tries;
}

guint ampt_history_fresh_input(const AmptHistory *history)
{
    return history->fresh_input;
}

bool ampt_history_ends_in_verdict(const AmptHistory *history)
{
    return history->latest == AMPT_VERDICT_TABLE;
}
