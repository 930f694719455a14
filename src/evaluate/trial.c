#include "evaluate/sample.h"

/* More CUDA contexts than this start no faster together, and each takes memory. */
enum { MOST_RUNS_ON_A_GPU = 4 };

struct AmptTrial {
    const AmptBench *bench;
    AmptWorkspace *workspace;
    GRWLock crowd; /* held for reading by a run beside others, and for writing by one alone */
    GAsyncQueue *checked;
    int stopped;
};

typedef struct {
    guint input;
    AmptSample *original, *finalist;
    GError *error;
} Check;

static void clear_check(Check *check)
{
    g_clear_pointer(&check->original, ampt_sample_free);
    g_clear_pointer(&check->finalist, ampt_sample_free);
    g_clear_error(&check->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, clear_check)

AmptTrial *ampt_trial_new(const AmptBench *bench, const AmptRewrite *rewrite, AmptEvaluation *record,
                          GError **error)
{
    g_autoptr(AmptTrial) trial = g_new0(AmptTrial, 1);
    trial->bench = bench;
    trial->workspace = ampt_workspace_new(bench->original);
    trial->checked = g_async_queue_new();
    g_rw_lock_init(&trial->crowd);
    return ampt_evaluation_build(bench, trial->workspace, rewrite, AMPT_BUILD_FROM_PATCH, record, error)
               ? g_steal_pointer(&trial)
               : NULL;
}

void ampt_trial_free(AmptTrial *trial)
{
    ampt_workspace_free(trial->workspace);
    g_async_queue_unref(trial->checked);
    g_rw_lock_clear(&trial->crowd);
    g_free(trial);
}

static void run_both(const AmptTrial *trial, Check *check, AmptRunMode mode)
{
    clear_check(check);
    check->original = ampt_sample_original(trial->bench, check->input, mode, NULL, &check->error);
    if (check->original)
        check->finalist = ampt_sample_candidate(trial->bench, (AmptBuild){.workspace = trial->workspace},
                                                check->original, mode, &check->error);
}

static bool record_check(Check *check, AmptPair pair, GError **error)
{
    if (check->finalist) {
        ampt_evaluation_add(pair.original, check->original);
        ampt_evaluation_add(pair.finalist, check->finalist);
    }
    if (check->error && !*error) *error = g_steal_pointer(&check->error);
    return !*error;
}

bool ampt_trial_time(AmptTrial *trial, guint input, AmptClock clock, AmptPair pair, GError **error)
{
    g_auto(Check) check = {.input = input};
    run_both(trial, &check, clock == AMPT_TIME_KERNELS ? AMPT_RUN_TIMED : AMPT_RUN_UNTRACED);
    return record_check(&check, pair, error);
}

static void check_input(gpointer data, gpointer context)
{
    Check *check = data;
    AmptTrial *trial = context;
    g_rw_lock_reader_lock(&trial->crowd);
    if (!g_atomic_int_get(&trial->stopped)) run_both(trial, check, AMPT_RUN_UNTIMED);
    g_rw_lock_reader_unlock(&trial->crowd);

    /* A crash or a time-out may be the fault of the crowd, which can use up memory or cores. */
    const AmptOutcome outcome = check->finalist ? check->finalist->run->outcome : AMPT_PASSED;
    if (check->error || outcome == AMPT_CRASHED || outcome == AMPT_TIMED_OUT || outcome == AMPT_CUDA_ERROR) {
        g_rw_lock_writer_lock(&trial->crowd);
        clear_check(check);
        if (!g_atomic_int_get(&trial->stopped)) run_both(trial, check, AMPT_RUN_UNTIMED);
        g_rw_lock_writer_unlock(&trial->crowd);
    }
    if (check->error || (check->finalist && check->finalist->message))
        g_atomic_int_set(&trial->stopped, true);
    g_async_queue_push(trial->checked, check);
}

guint ampt_trial_width(const AmptBench *bench)
{
    const guint cores = bench->placement->node_cores;
    return ampt_program_times_kernels(bench->program) ? MIN(cores, MOST_RUNS_ON_A_GPU) : cores;
}

bool ampt_trial_check(AmptTrial *trial, const GArray *inputs, AmptPair pair, AmptTick *tick, gpointer context,
                      GError **error)
{
    g_autofree Check *checks = g_new0(Check, inputs->len);
    trial->stopped = false;
    GThreadPool *pool =
        g_thread_pool_new(check_input, trial, (int)ampt_trial_width(trial->bench), FALSE, NULL);
    for (guint i = 0; i < inputs->len; i++) {
        checks[i].input = g_array_index(inputs, guint, i);
        g_thread_pool_push(pool, &checks[i], NULL);
    }
    for (guint done = 1; done <= inputs->len; done++) {
        Check *check = g_async_queue_pop(trial->checked);
        record_check(check, pair, error);
        clear_check(check);
        if (tick && !g_atomic_int_get(&trial->stopped)) tick(done, inputs->len, context);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    return !*error;
}
