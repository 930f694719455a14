#pragma once

#include "ampt/history.h"

struct AmptHistory {
    AmptFetch *fetch;
    gpointer context;
    GPtrArray *tables[AMPT_TABLE_COUNT];
    AmptTotals totals;

    GPtrArray *candidates;
    GHashTable *by_key;
    GHashTable *repeated; /* each of the few candidates with several evaluations, to their sum */
    const AmptCandidate *best;
    GArray *search_inputs; /* of AmptSearchInput, in the order to try them */
    guint64 latest_join;   /* the position of the last of them */
    guint joined_inputs;   /* since the first candidate */

    guint holdout_tries, fresh_input;
    GPtrArray *holdout_runs;
    bool attempt_open, ends_in_verdict;
};

typedef struct {
    guint number, failures;
} AmptSearchInput;

void ampt_standings_init(AmptHistory *history);
void ampt_standings_clear(AmptHistory *history);
void ampt_standings_add_evaluation(AmptHistory *history, const AmptEvaluation *evaluation, guint64 position);
void ampt_standings_add_input(AmptHistory *history, guint number, guint64 position);
