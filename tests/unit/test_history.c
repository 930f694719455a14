#include "ampt/history.h"

static void join(AmptHistory *history, guint number)
{
    AmptInputRow *input = ampt_record_new(&ampt_tables[AMPT_INPUT_TABLE]);
    input->number = number;
    ampt_history_add(history, AMPT_INPUT_TABLE, input, 0);
}

/* A new candidate runs the inputs in the history's order, and fails on this one. Returns its number of runs.
 */
static guint fail_on(AmptHistory *history, guint input)
{
    AmptEvaluation *evaluation = ampt_record_new(&ampt_tables[AMPT_EVALUATION_TABLE]);
    evaluation->phase = AMPT_SEARCH;
    evaluation->digest = g_strdup_printf("%u", ampt_history_candidates(history)->len + 1);
    g_autoptr(GArray) order = ampt_history_missing_inputs(history, NULL);
    while (evaluation->outcome == AMPT_PASSED) {
        AmptRun *run = ampt_record_new(&ampt_run_schema);
        run->input = g_array_index(order, guint, evaluation->runs->len);
        evaluation->outcome = run->outcome = run->input == input ? AMPT_INACCURATE : AMPT_PASSED;
        g_ptr_array_add(evaluation->runs, run);
    }
    const guint runs = evaluation->runs->len;
    ampt_history_add(history, AMPT_EVALUATION_TABLE, evaluation, 0);
    return runs;
}

static void the_input_that_fails_most_comes_first(void)
{
    g_autoptr(AmptHistory) history = ampt_history_new(NULL, NULL);
    for (guint input = 0; input < 3; input++) join(history, input);
    g_assert_cmpuint(fail_on(history, 0), ==, 3);
    g_assert_cmpuint(fail_on(history, 0), ==, 1);
    g_assert_cmpuint(fail_on(history, 1), ==, 3);
    g_assert_cmpuint(fail_on(history, 1), ==, 2);
    g_assert_cmpuint(fail_on(history, 1), ==, 1);
    join(history, 7);
    g_assert_cmpuint(fail_on(history, 7), ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/history/the input that fails most comes first", the_input_that_fails_most_comes_first);
    return g_test_run();
}
