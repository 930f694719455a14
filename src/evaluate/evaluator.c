/* Each worker thread takes a task through its build and its runs. The locks in sample.c let one run at a
 * time. */
#include "evaluate/sample.h"

#include <math.h>

enum { SPARE_TASKS = 2 };

struct AmptEvaluator {
    const AmptBench *bench;
    GHashTable *references; /* input number to the original's AmptSample */
    GThreadPool *workers;
    GAsyncQueue *idle_workspaces, *finished;
    double build_seconds, run_seconds; /* totals over the collected tasks */
};

static bool run_inputs(const AmptEvaluator *evaluator, const AmptWorkspace *workspace, AmptTask *task)
{
    AmptEvaluation *evaluation = task->evaluation;
    for (guint i = 0; i < task->inputs->len && evaluation->outcome == AMPT_PASSED; i++) {
        const AmptSample *reference =
            g_hash_table_lookup(evaluator->references, &g_array_index(task->inputs, guint, i));
        g_autoptr(AmptSample) sample =
            ampt_sample_candidate(evaluator->bench, workspace, reference, AMPT_RUN_TIMED, &task->error);
        if (!sample) return false;
        ampt_evaluation_add(evaluation, sample);
        if (!sample->message && i == 0 && task->inputs->len > 1 && sample->run->ratio > task->bar)
            evaluation->outcome = AMPT_OUTPACED;
    }
    return true;
}

static void work(gpointer data, gpointer context)
{
    AmptTask *task = data;
    AmptEvaluator *evaluator = context;
    AmptWorkspace *workspace = g_async_queue_try_pop(evaluator->idle_workspaces);
    if (!workspace) workspace = ampt_workspace_new(evaluator->bench->original);
    if (ampt_evaluation_build(evaluator->bench, workspace, task->rewrite, AMPT_BUILD_INCREMENTALLY,
                              task->evaluation, &task->error))
        run_inputs(evaluator, workspace, task);
    g_async_queue_push(evaluator->idle_workspaces, workspace);
    g_async_queue_push(evaluator->finished, task);
}

/* A worker that waits for the GPU needs no core. */
static guint worker_count(const AmptBench *bench)
{
    return bench->placement->cores + ampt_program_times_kernels(bench->program);
}

AmptEvaluator *ampt_evaluator_new(const AmptBench *bench)
{
    AmptEvaluator *evaluator = g_new0(AmptEvaluator, 1);
    evaluator->bench = bench;
    evaluator->references =
        g_hash_table_new_full(g_int_hash, g_int_equal, NULL, (GDestroyNotify)ampt_sample_free);
    evaluator->idle_workspaces = g_async_queue_new_full((GDestroyNotify)ampt_workspace_free);
    evaluator->finished = g_async_queue_new();
    evaluator->workers = g_thread_pool_new(work, evaluator, (int)worker_count(bench), FALSE, NULL);
    return evaluator;
}

void ampt_evaluator_free(AmptEvaluator *evaluator)
{
    g_thread_pool_free(evaluator->workers, FALSE, TRUE);
    g_async_queue_unref(evaluator->idle_workspaces);
    g_async_queue_unref(evaluator->finished);
    g_hash_table_unref(evaluator->references);
    g_free(evaluator);
}

bool ampt_evaluator_add_input(AmptEvaluator *evaluator, guint input, AmptEvaluation *record, GError **error)
{
    const AmptBench *bench = evaluator->bench;
    if (g_hash_table_contains(evaluator->references, &input)) return true;
    g_autoptr(AmptSample) fastest = NULL;
    for (int i = 0; i < AMPT_BASELINE_RUNS; i++) {
        g_autoptr(AmptSample) sample = ampt_sample_original(bench, input, AMPT_RUN_TIMED, fastest, error);
        if (!sample) return false;
        ampt_evaluation_add(record, sample);
        /* Whatever disturbs a run makes it slower. */
        if (fastest && ampt_run_seconds(bench, fastest->run) <= ampt_run_seconds(bench, sample->run))
            continue;
        g_clear_pointer(&fastest, ampt_sample_free);
        fastest = g_steal_pointer(&sample);
    }
    guint *key = &fastest->run->input;
    g_hash_table_insert(evaluator->references, key, g_steal_pointer(&fastest));
    return true;
}

void ampt_evaluator_submit(AmptEvaluator *evaluator, AmptTask *task)
{
    g_thread_pool_push(evaluator->workers, task, NULL);
}

AmptTask *ampt_evaluator_collect(AmptEvaluator *evaluator, double wait_seconds)
{
    AmptTask *task = g_async_queue_timeout_pop(evaluator->finished, (guint64)(wait_seconds * G_USEC_PER_SEC));
    if (!task) return NULL;
    evaluator->build_seconds += task->evaluation->build_seconds;
    for (guint i = 0; i < task->evaluation->runs->len; i++)
        evaluator->run_seconds += ((const AmptRun *)task->evaluation->runs->pdata[i])->wall_seconds;
    return task;
}

guint ampt_evaluator_depth(AmptEvaluator *evaluator)
{
    const AmptBench *bench = evaluator->bench;
    if (!ampt_program_times_kernels(bench->program) || evaluator->run_seconds == 0)
        return worker_count(bench);
    const double builds_per_run =
        evaluator->build_seconds / (evaluator->run_seconds * bench->placement->gpu_ranks);
    return (guint)fmin(worker_count(bench), ceil(builds_per_run) + SPARE_TASKS);
}
