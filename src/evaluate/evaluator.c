/* Each worker thread takes a task through its build and its runs. Locks let one run at a time be timed. */
#include "ampt/error.h"
#include "ampt/statistics.h"
#include "evaluate/doubts.h"
#include "evaluate/memory.h"
#include "evaluate/shortcuts.h"

#include <math.h>

enum { SPARE_TASKS = 2 };

struct AmptEvaluator {
    const AmptBench *bench;
    GHashTable *references; /* input number to the original's AmptSample */
    AmptShortcuts *shortcuts;
    AmptRunMemory *memory;
    GThreadPool *workers;
    GAsyncQueue *idle_copies, *finished;
    double task_seconds, device_seconds; /* totals over the collected tasks */
};

/* What one worker builds in. */
typedef struct {
    AmptWorkspace *ordinary, *replayed;
} Copies;

static void free_copies(Copies *copies)
{
    ampt_workspace_free(copies->ordinary);
    ampt_workspace_free(copies->replayed);
    g_free(copies);
}

static Copies *take_copies(const AmptEvaluator *evaluator)
{
    Copies *copies = g_async_queue_try_pop(evaluator->idle_copies);
    if (copies) return copies;
    const AmptOriginal *original = evaluator->bench->original;
    return g_memdup2(&(Copies){ampt_workspace_new(original), ampt_workspace_new(original)}, sizeof *copies);
}

/* Another timing could not bring a candidate that is far behind into the lead. */
static bool is_outpaced(const AmptTask *task, const GPtrArray *samples)
{
    const AmptSample *first = samples->pdata[0];
    return !first->message && task->inputs->len > 1 && first->run->ratio > task->bar;
}

static bool needs_more(const AmptTask *task, const GPtrArray *samples)
{
    if (samples->len == 0 || samples->len == task->inputs->len) return samples->len < task->inputs->len;
    return !((const AmptSample *)samples->pdata[samples->len - 1])->message && !is_outpaced(task, samples);
}

static bool recall_runs(const AmptEvaluator *evaluator, const char *code, const AmptTask *task,
                        GPtrArray *samples)
{
    while (needs_more(task, samples)) {
        AmptSample *sample =
            ampt_run_memory_find(evaluator->memory, code, g_array_index(task->inputs, guint, samples->len));
        if (!sample) {
            g_ptr_array_set_size(samples, 0);
            return false;
        }
        g_ptr_array_add(samples, sample);
    }
    return true;
}

static void make_runs(const AmptEvaluator *evaluator, AmptBuild build, const char *code, AmptTask *task,
                      GPtrArray *samples)
{
    while (needs_more(task, samples)) {
        const AmptSample *reference =
            g_hash_table_lookup(evaluator->references, &g_array_index(task->inputs, guint, samples->len));
        AmptSample *sample =
            ampt_sample_candidate(evaluator->bench, build, reference, AMPT_RUN_TIMED, &task->error);
        if (!sample) return;
        g_ptr_array_set_size(sample->values, 0);
        ampt_run_memory_add(evaluator->memory, code, sample);
        g_ptr_array_add(samples, sample);
    }
}

/* Only the project's own command can show that a candidate does not build. */
static bool build_task(const AmptEvaluator *evaluator, const Copies *copies, AmptTask *task, AmptBuild *build,
                       char **code)
{
    AmptEvaluation *evaluation = task->evaluation;
    const double start = ampt_now_seconds();
    if (evaluator->shortcuts)
        *code = ampt_shortcuts_build(evaluator->shortcuts, copies->replayed, task->rewrite);
    evaluation->build_seconds = ampt_now_seconds() - start;
    if (*code) {
        *build = (AmptBuild){copies->replayed, ampt_shortcuts_hosts(evaluator->shortcuts)};
        evaluation->shortcuts = ampt_shortcuts_taken(evaluator->shortcuts);
        return true;
    }
    if (!ampt_evaluation_build(evaluator->bench, copies->ordinary, task->rewrite, AMPT_BUILD_INCREMENTALLY,
                               evaluation, &task->error) ||
        evaluation->outcome != AMPT_PASSED)
        return false;
    *build = (AmptBuild){.workspace = copies->ordinary};
    if (evaluator->memory) *code = ampt_workspace_code_digest(copies->ordinary);
    return true;
}

static void check_machine(const AmptEvaluator *evaluator, AmptTask *task, const AmptSample *fault)
{
    const AmptBench *bench = evaluator->bench;
    const AmptSample *reference = g_hash_table_lookup(evaluator->references, &fault->run->input);
    g_autoptr(AmptSample) sample =
        ampt_sample_candidate(bench, ampt_plain_original(bench), reference, AMPT_RUN_TIMED, &task->error);
    const char *gpu = bench->placement->gpu.uuid;
    if (sample && sample->run->outcome <= AMPT_INACCURATE) {
        g_clear_pointer(&sample->message, g_free);
        ampt_evaluation_add(task->control, sample);
    } else if (sample) {
        g_set_error(
            &task->error, AMPT_ERROR, AMPT_ERROR_SYSTEM,
            "the original no longer runs on %s%s%s, so the machine is at fault and not a candidate; the "
            "same command resumes elsewhere. It %s",
            g_get_host_name(), *gpu ? ", GPU " : "", gpu, sample->message);
    }
}

static void work(gpointer data, gpointer context)
{
    AmptTask *task = data;
    AmptEvaluator *evaluator = context;
    Copies *copies = take_copies(evaluator);
    AmptBuild build;
    g_autofree char *code = NULL;
    g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func((GDestroyNotify)ampt_sample_free);
    if (build_task(evaluator, copies, task, &build, &code)) {
        if (recall_runs(evaluator, code, task, samples))
            task->evaluation->shortcuts = (task->evaluation->shortcuts & AMPT_REPLAYED) | AMPT_SAME_CODE;
        else
            make_runs(evaluator, build, code, task, samples);
    }
    for (guint i = 0; i < samples->len; i++) ampt_evaluation_add(task->evaluation, samples->pdata[i]);
    if (task->control && task->evaluation->outcome >= AMPT_CRASHED &&
        !(task->evaluation->shortcuts & AMPT_SAME_CODE))
        check_machine(evaluator, task, samples->pdata[samples->len - 1]);
    if (samples->len && is_outpaced(task, samples)) task->evaluation->outcome = AMPT_OUTPACED;
    g_async_queue_push_front(evaluator->idle_copies, copies);
    g_async_queue_push(evaluator->finished, task);
}

/* A worker that waits for the GPU, or for an object that another compiles, needs no core. */
static guint worker_count(const AmptBench *bench)
{
    const guint cores = bench->placement->cores;
    return cores + (ampt_program_times_kernels(bench->program) ? 1 + cores / 4 : 0);
}

AmptEvaluator *ampt_evaluator_new(const AmptBench *bench)
{
    AmptEvaluator *evaluator = g_new0(AmptEvaluator, 1);
    evaluator->bench = bench;
    evaluator->references =
        g_hash_table_new_full(g_int_hash, g_int_equal, NULL, (GDestroyNotify)ampt_sample_free);
    evaluator->idle_copies = g_async_queue_new_full((GDestroyNotify)free_copies);
    evaluator->finished = g_async_queue_new();
    evaluator->workers = g_thread_pool_new(work, evaluator, (int)worker_count(bench), FALSE, NULL);
    return evaluator;
}

void ampt_evaluator_free(AmptEvaluator *evaluator)
{
    g_thread_pool_free(evaluator->workers, FALSE, TRUE);
    g_async_queue_unref(evaluator->idle_copies);
    g_async_queue_unref(evaluator->finished);
    g_clear_pointer(&evaluator->shortcuts, ampt_shortcuts_free);
    g_clear_pointer(&evaluator->memory, ampt_run_memory_free);
    g_hash_table_unref(evaluator->references);
    g_free(evaluator);
}

/* Its outputs and its time-out come from an ordinary run. Its time is the best, since whatever disturbs a run
 * makes it slower. */
static bool add_reference(AmptEvaluator *evaluator, guint input, AmptEvaluation *record, GError **error)
{
    const AmptBench *bench = evaluator->bench;
    g_autoptr(AmptSample) reference =
        ampt_sample_original(bench, ampt_plain_original(bench), input, AMPT_RUN_TIMED, NULL, error),
                          repeat = NULL;
    if (!reference) return false;
    ampt_evaluation_add(record, reference);
    if (evaluator->memory && !evaluator->shortcuts && ampt_program_times_kernels(bench->program) &&
        !(evaluator->shortcuts = ampt_shortcuts_new(bench, error)))
        return false;
    if (evaluator->shortcuts &&
        !ampt_shortcuts_check(evaluator->shortcuts, reference, record, &repeat, error))
        return false;
    if (!repeat) {
        if (!(repeat = ampt_sample_original(bench, ampt_plain_original(bench), input, AMPT_RUN_TIMED,
                                            reference, error)))
            return false;
        ampt_evaluation_add(record, repeat);
        reference->run->wall_seconds = fmin(reference->run->wall_seconds, repeat->run->wall_seconds);
    }
    reference->run->kernel_seconds = fmin(reference->run->kernel_seconds, repeat->run->kernel_seconds);
    reference->run->figure = fmin(reference->run->figure, repeat->run->figure);
    reference->run->ratio = 1;
    if (evaluator->memory) {
        const char *replayed =
            evaluator->shortcuts ? ampt_shortcuts_original_code(evaluator->shortcuts) : NULL;
        g_autofree char *code = replayed
                                    ? g_strdup(replayed)
                                    : ampt_workspace_code_digest(ampt_original_workspace(bench->original));
        ampt_run_memory_add(evaluator->memory, code, reference);
    }
    guint *key = &reference->run->input;
    g_hash_table_insert(evaluator->references, key, g_steal_pointer(&reference));
    return true;
}

static AmptHosts *hosts_of(const AmptEvaluator *evaluator)
{
    return evaluator->shortcuts ? ampt_shortcuts_hosts(evaluator->shortcuts) : NULL;
}

bool ampt_evaluator_begin(AmptEvaluator *evaluator, const GArray *inputs, bool shortcuts,
                          AmptEvaluation *record, GError **error)
{
    shortcuts &= !evaluator->bench->project->build_varies;
    if (shortcuts && !evaluator->memory && g_hash_table_size(evaluator->references) == 0)
        evaluator->memory = ampt_run_memory_new();
    if (!shortcuts) g_clear_pointer(&evaluator->shortcuts, ampt_shortcuts_free);
    if (!shortcuts) g_clear_pointer(&evaluator->memory, ampt_run_memory_free);
    for (const guint *input = (guint *)inputs->data; input < (guint *)inputs->data + inputs->len; input++)
        if (!g_hash_table_contains(evaluator->references, input) &&
            !add_reference(evaluator, *input, record, error))
            return false;
    if (hosts_of(evaluator)) ampt_hosts_start(hosts_of(evaluator), 0);
    if (evaluator->shortcuts) record->message = g_strdup(ampt_shortcuts_obstacle(evaluator->shortcuts));
    return true;
}

char **ampt_evaluator_warnings(const AmptEvaluator *evaluator)
{
    g_autoptr(GList) references = g_hash_table_get_values(evaluator->references);
    return ampt_doubts(evaluator->bench->project, references);
}

const AmptShortcuts *ampt_evaluator_shortcuts(const AmptEvaluator *evaluator)
{
    return evaluator->shortcuts;
}

bool ampt_evaluator_hosts(const AmptEvaluator *evaluator)
{
    return hosts_of(evaluator) != NULL;
}

void ampt_evaluator_end(AmptEvaluator *evaluator)
{
    if (hosts_of(evaluator)) ampt_hosts_stop(hosts_of(evaluator));
}

void ampt_evaluator_submit(AmptEvaluator *evaluator, AmptTask *task)
{
    g_thread_pool_push(evaluator->workers, task, NULL);
}

AmptTask *ampt_evaluator_collect(AmptEvaluator *evaluator, double wait_seconds)
{
    AmptTask *task = g_async_queue_timeout_pop(evaluator->finished, (guint64)(wait_seconds * G_USEC_PER_SEC));
    if (!task) return NULL;
    const AmptEvaluation *evaluation = task->evaluation;
    evaluator->task_seconds += evaluation->build_seconds + evaluation->judge_seconds;
    for (guint i = 0; i < evaluation->runs->len && !(evaluation->shortcuts & AMPT_SAME_CODE); i++) {
        const AmptRun *run = evaluation->runs->pdata[i];
        evaluator->task_seconds += run->wall_seconds;
        evaluator->device_seconds += run->device_seconds;
    }
    return task;
}

guint ampt_evaluator_depth(AmptEvaluator *evaluator)
{
    const AmptBench *bench = evaluator->bench;
    if (evaluator->device_seconds == 0) return worker_count(bench);
    const double tasks_per_run =
        evaluator->task_seconds / (evaluator->device_seconds * bench->placement->gpu_ranks);
    return (guint)fmin(worker_count(bench), ceil(tasks_per_run) + SPARE_TASKS);
}
