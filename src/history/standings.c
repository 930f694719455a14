/* How each candidate stands, and which inputs the search runs. */
#include "history/state.h"

#include <math.h>

/* Errors that scatter between inputs or runs will go higher on others: this part of the scatter is kept free.
 */
static const double margin_of_scatter = 0.5;
/* Where rounding flips a branch on a few inputs, each candidate has its own few, so the inputs that join rule
 * out little. Only a smaller error makes flips rarer. So from the second such input on, each adds this share
 * of the time for every factor e in the error, down to one that is negligible. */
static const double charge_for_error = 0.01, negligible_excess = 1e-3;

static guint hash_key(gconstpointer candidate)
{
    return (guint)((const AmptCandidate *)candidate)->key[0];
}

static gboolean keys_equal(gconstpointer first, gconstpointer second)
{
    const AmptCandidate *a = first, *b = second;
    return a->key[0] == b->key[0] && a->key[1] == b->key[1];
}

static AmptCandidate key_of(const char *digest)
{
    AmptCandidate candidate = {0};
    for (guint i = 0; i < 2 * sizeof candidate.key && digest[i]; i++)
        candidate.key[i % 2] = candidate.key[i % 2] << 4 | g_ascii_xdigit_value(digest[i]);
    return candidate;
}

void ampt_standings_init(AmptHistory *history)
{
    history->candidates = g_ptr_array_new_with_free_func(g_free);
    history->by_key = g_hash_table_new(hash_key, keys_equal);
    history->repeated = g_hash_table_new_full(NULL, NULL, NULL, ampt_record_free);
    history->search_inputs = g_array_new(FALSE, FALSE, sizeof(AmptSearchInput));
}

void ampt_standings_clear(AmptHistory *history)
{
    g_ptr_array_unref(history->candidates);
    g_hash_table_unref(history->by_key);
    g_hash_table_unref(history->repeated);
    g_array_unref(history->search_inputs);
}

AmptEvaluation *ampt_history_recall(const AmptHistory *history, const AmptCandidate *candidate)
{
    const AmptEvaluation *sum = g_hash_table_lookup(history->repeated, candidate);
    return sum ? ampt_record_copy(&ampt_tables[AMPT_EVALUATION_TABLE], sum)
               : history->fetch(candidate->position, history->context);
}

/* Counts the search inputs that have not been run, and adds them to `list` if that is given. */
static guint find_missing(const AmptHistory *history, const AmptEvaluation *known, GArray *list)
{
    guint missing = 0;
    for (guint i = 0; i < history->search_inputs->len; i++) {
        const guint input = g_array_index(history->search_inputs, AmptSearchInput, i).number;
        bool found = false;
        for (guint j = 0; known && j < known->runs->len && !found; j++)
            found = ((const AmptRun *)known->runs->pdata[j])->input == input;
        missing += !found;
        if (!found && list) g_array_append_val(list, input);
    }
    return missing;
}

GArray *ampt_history_missing_inputs(const AmptHistory *history, const AmptCandidate *candidate)
{
    g_autoptr(AmptEvaluation) known = candidate ? ampt_history_recall(history, candidate) : NULL;
    GArray *missing = g_array_new(FALSE, FALSE, sizeof(guint));
    find_missing(history, known, missing);
    return missing;
}

static void note_completeness(gpointer candidate, gpointer known, gpointer context)
{
    const AmptHistory *history = context;
    ((AmptCandidate *)candidate)->complete_at =
        find_missing(history, known, NULL) ? G_MAXUINT : history->search_inputs->len;
}

static bool is_complete(const AmptHistory *history, const AmptCandidate *candidate)
{
    return candidate->complete_at == history->search_inputs->len;
}

static bool leads(const AmptHistory *history, const AmptCandidate *candidate)
{
    return !candidate->failed && candidate->score.ratio < ampt_history_best_ratio(history);
}

bool ampt_history_is_open(const AmptHistory *history, const AmptCandidate *candidate)
{
    if (candidate->failed || is_complete(history, candidate)) return false;
    return leads(history, candidate) || history->latest_join > candidate->position;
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

static AmptScore score_runs(const GPtrArray *runs, double margin)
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
    return (AmptScore){ampt_median(ratios).median, worst + margin * scatter};
}

static void count_failure(AmptHistory *history, guint number)
{
    AmptSearchInput *inputs = (AmptSearchInput *)history->search_inputs->data;
    guint position = 0;
    while (position < history->search_inputs->len && inputs[position].number != number) position++;
    if (position == history->search_inputs->len) return;
    const AmptSearchInput failed = {number, inputs[position].failures + 1};
    for (; position > 0 && inputs[position - 1].failures < failed.failures; position--)
        inputs[position] = inputs[position - 1];
    inputs[position] = failed;
}

static const AmptEvaluation *add_to_sum(AmptHistory *history, AmptCandidate *candidate,
                                        const AmptEvaluation *evaluation)
{
    AmptEvaluation *sum = g_hash_table_lookup(history->repeated, candidate);
    if (!sum)
        g_hash_table_insert(history->repeated, candidate, sum = ampt_history_recall(history, candidate));
    ampt_evaluation_merge(sum, evaluation);
    return sum;
}

void ampt_standings_add_evaluation(AmptHistory *history, const AmptEvaluation *evaluation, guint64 position)
{
    const AmptCandidate key = key_of(evaluation->digest);
    AmptCandidate *candidate = g_hash_table_lookup(history->by_key, &key);
    const AmptEvaluation *known = candidate ? add_to_sum(history, candidate, evaluation) : evaluation;
    if (!candidate) {
        g_ptr_array_add(history->candidates, candidate = g_memdup2(&key, sizeof key));
        g_hash_table_add(history->by_key, candidate);
    }
    /* A failure on the first input that was tried may be one on all, so it says nothing about that input. */
    const AmptRun *last =
        evaluation->runs->len > 1 ? evaluation->runs->pdata[evaluation->runs->len - 1] : NULL;
    if (last && evaluation->phase == AMPT_SEARCH && last->outcome != AMPT_PASSED)
        count_failure(history, last->input);
    candidate->position = position;
    /* Each held-out input that has joined shows that the search's inputs understate the errors. */
    const guint joined = evaluation->phase == AMPT_SEARCH ? history->joined_inputs : 0;
    candidate->score = score_runs(known->runs, margin_of_scatter * (1 + joined));
    if (known->outcome == AMPT_BUILD_FAILED) candidate->score.excess = INFINITY;
    candidate->failed = !(candidate->score.excess <= 1);
    note_completeness(candidate, (gpointer)known, history);
    if (candidate == history->best)
        find_best(history);
    else
        offer_as_best(history, candidate);
}

/* It comes first, since it joins by failing a candidate that all the others passed. */
void ampt_standings_add_input(AmptHistory *history, guint number, guint64 position)
{
    const GArray *others = history->search_inputs;
    const AmptSearchInput joined = {number,
                                    others->len ? g_array_index(others, AmptSearchInput, 0).failures : 0};
    g_array_prepend_val(history->search_inputs, joined);
    history->latest_join = position;
    history->joined_inputs += history->candidates->len > 0;
    /* Only a finalist can have run it. */
    g_hash_table_foreach(history->repeated, note_completeness, history);
    find_best(history);
}

const GPtrArray *ampt_history_candidates(const AmptHistory *history)
{
    return history->candidates;
}

const AmptCandidate *ampt_history_candidate(const AmptHistory *history, const char *digest)
{
    const AmptCandidate key = key_of(digest);
    return g_hash_table_lookup(history->by_key, &key);
}

static int compare_ratios(gconstpointer first, gconstpointer second, gpointer history G_GNUC_UNUSED)
{
    const double a = (*(AmptCandidate *const *)first)->score.ratio,
                 b = (*(AmptCandidate *const *)second)->score.ratio;
    return (a > b) - (a < b);
}

/* Those that are faster than the original. */
static GPtrArray *list_faster(const AmptHistory *history, bool with_failed, GCompareDataFunc order)
{
    GPtrArray *faster = g_ptr_array_new();
    for (guint i = 0; i < history->candidates->len; i++) {
        AmptCandidate *candidate = history->candidates->pdata[i];
        if ((with_failed || !candidate->failed) && candidate->score.ratio < 1)
            g_ptr_array_add(faster, candidate);
    }
    g_ptr_array_sort_with_data(faster, order, (gpointer)history);
    return faster;
}

GPtrArray *ampt_history_contenders(const AmptHistory *history)
{
    return list_faster(history, false, compare_ratios);
}

guint ampt_history_joined_inputs(const AmptHistory *history)
{
    return history->joined_inputs;
}

double ampt_history_cost(const AmptHistory *history, const AmptCandidate *candidate)
{
    const double charge = charge_for_error * (MAX(history->joined_inputs, 1) - 1);
    return candidate->score.ratio * pow(fmax(1, candidate->score.excess / negligible_excess), charge);
}

static int compare_costs(gconstpointer first, gconstpointer second, gpointer history)
{
    const double a = ampt_history_cost(history, *(AmptCandidate *const *)first),
                 b = ampt_history_cost(history, *(AmptCandidate *const *)second);
    return (a > b) - (a < b);
}

GPtrArray *ampt_history_finalists(const AmptHistory *history)
{
    return list_faster(history, false, compare_costs);
}

GPtrArray *ampt_history_front(const AmptHistory *history)
{
    g_autoptr(GPtrArray) faster = list_faster(history, true, compare_ratios);
    GPtrArray *front = g_ptr_array_new();
    double least = INFINITY;
    for (guint i = 0; i < faster->len; i++) {
        AmptCandidate *candidate = faster->pdata[i];
        if (candidate->score.excess < least) g_ptr_array_add(front, candidate);
        least = fmin(least, candidate->score.excess);
    }
    return front;
}

double ampt_history_best_ratio(const AmptHistory *history)
{
    return history->best ? history->best->score.ratio : 1;
}
