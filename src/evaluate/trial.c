#include "evaluate/shortcuts.h"
#include "evaluate/store.h"

#include <stdatomic.h>
#include <sys/file.h>

/* More CUDA contexts than this start no faster together, and each takes memory. */
enum { MOST_RUNS_ON_A_GPU = 4 };
/* A finalist is hosted only after it has given the same results as its clean build on so many inputs. */
enum { AGREEMENTS = 4 };

typedef struct {
    AmptBuild original, finalist;
} Builds;

struct AmptTrial {
    const AmptBench *bench;
    AmptWorkspace *workspace, *replayed;
    Builds plain, quick;
    GThreadPool *checkers;
    GAsyncQueue *checked;
    atomic_uint agreements;
    atomic_bool disagreed;
};

typedef struct {
    guint input;
    AmptSample *original, *finalist;
    bool recalled; /* the original was not run */
    bool hosted;   /* the finalist was */
    GError *error;
} Check;

static void clear_check(Check *check)
{
    g_clear_pointer(&check->original, ampt_sample_free);
    g_clear_pointer(&check->finalist, ampt_sample_free);
    g_clear_error(&check->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, clear_check)

AmptPair ampt_pair_new(const AmptBench *bench, GBytes *vector, const char *digest, AmptPhase phase)
{
    return (AmptPair){ampt_evaluation_new(bench, NULL, "", phase),
                      ampt_evaluation_new(bench, vector, digest, phase)};
}

void ampt_pair_clear(AmptPair *pair)
{
    ampt_record_free(pair->original);
    ampt_record_free(pair->finalist);
}

static void run_both(const AmptTrial *trial, Builds builds, Check *check, AmptRunMode mode)
{
    clear_check(check);
    check->hosted = builds.finalist.hosts;
    check->original = mode == AMPT_RUN_UNTIMED ? ampt_store_find(trial->bench, check->input) : NULL;
    check->recalled = check->original;
    if (!check->recalled)
        check->original =
            ampt_sample_original(trial->bench, builds.original, check->input, mode, NULL, &check->error);
    if (check->original && !builds.original.hosts) ampt_store_keep(trial->bench, check->original);
    if (check->original)
        check->finalist =
            ampt_sample_candidate(trial->bench, builds.finalist, check->original, mode, &check->error);
}

/* The gate keeps new checks out while one waits to be alone on the node. */
static void check_among(const AmptTrial *trial, Builds builds, Check *check, int sharing)
{
    const char *node = trial->bench->placement->node_lock;
    g_autofree char *gate_path = g_strconcat(node, "-gate", NULL),
                    *crowd_path = g_strconcat(node, "-crowd", NULL);
    g_auto(AmptFd) gate = -1, crowd = -1;
    clear_check(check);
    if (!ampt_lock_file(gate_path, LOCK_EX, &gate, &check->error) ||
        !ampt_lock_file(crowd_path, sharing, &crowd, &check->error))
        return;
    flock(gate, LOCK_UN);
    run_both(trial, builds, check, AMPT_RUN_UNTIMED);
}

static void compare_with_hosted(AmptTrial *trial, const Check *check)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(AmptSample) hosted = ampt_sample_candidate(trial->bench, trial->quick.finalist, check->original,
                                                         AMPT_RUN_UNTIMED, &failure);
    if (hosted && !ampt_shortcuts_difference(trial->bench, hosted, check->finalist))
        trial->agreements++;
    else
        trial->disagreed = true;
}

static void check_input(gpointer data, gpointer context)
{
    Check *check = data;
    AmptTrial *trial = context;
    const bool trusted = trial->agreements >= AGREEMENTS && !trial->disagreed;
    check_among(trial, (Builds){trial->quick.original, (trusted ? trial->quick : trial->plain).finalist},
                check, LOCK_SH);
    if (!trusted && !trial->disagreed && trial->quick.finalist.hosts && check->finalist &&
        !check->finalist->message)
        compare_with_hosted(trial, check);
    /* A fault may be that of the crowd, which can use up memory or cores. */
    const AmptOutcome outcome = check->finalist ? check->finalist->run->outcome : AMPT_CRASHED;
    if (outcome >= AMPT_CRASHED)
        check_among(trial, trial->plain, check, LOCK_EX);
    else if (outcome != AMPT_PASSED && trial->quick.original.hosts)
        check_among(trial, trial->plain, check, LOCK_SH);
    g_async_queue_push(trial->checked, check);
}

AmptTrial *ampt_trial_new(const AmptBench *bench, const AmptRewrite *rewrite, AmptEvaluation *record,
                          GError **error)
{
    g_autoptr(AmptTrial) trial = g_new(AmptTrial, 1);
    *trial = (AmptTrial){bench, ampt_workspace_new(bench->original), ampt_workspace_new(bench->original),
                         .checkers = g_thread_pool_new(check_input, trial, -1, FALSE, NULL),
                         .checked = g_async_queue_new()};
    trial->quick = trial->plain = (Builds){ampt_plain_original(bench), {.workspace = trial->workspace}};
    return ampt_evaluation_build(bench, trial->workspace, rewrite, AMPT_BUILD_FROM_PATCH, record, error)
               ? g_steal_pointer(&trial)
               : NULL;
}

void ampt_trial_free(AmptTrial *trial)
{
    g_thread_pool_free(trial->checkers, FALSE, TRUE);
    ampt_workspace_free(trial->workspace);
    ampt_workspace_free(trial->replayed);
    g_async_queue_unref(trial->checked);
    g_free(trial);
}

const AmptWorkspace *ampt_trial_workspace(const AmptTrial *trial)
{
    return trial->workspace;
}

void ampt_trial_hasten(AmptTrial *trial, const AmptEvaluator *evaluator, const AmptRewrite *rewrite)
{
    const AmptShortcuts *shortcuts = ampt_evaluator_shortcuts(evaluator);
    AmptHosts *hosts = shortcuts ? ampt_shortcuts_hosts(shortcuts) : NULL;
    if (!hosts) return;
    trial->quick.original = (AmptBuild){ampt_shortcuts_original(shortcuts), hosts};
    if (rewrite) ampt_shortcuts_crowd(shortcuts, ampt_trial_width(trial->bench, true));
    g_autofree char *code = rewrite ? ampt_shortcuts_build(shortcuts, trial->replayed, rewrite) : NULL;
    if (code) trial->quick.finalist = (AmptBuild){trial->replayed, hosts};
}

static bool record_check(Check *check, AmptPair pair, GError **error)
{
    if (check->error) {
        g_propagate_error(error, g_steal_pointer(&check->error));
        return false;
    }
    if (!check->recalled) ampt_evaluation_add(pair.original, check->original);
    ampt_evaluation_add(pair.finalist, check->finalist);
    if (check->hosted) pair.finalist->shortcuts = AMPT_REPLAYED | AMPT_HOSTED;
    return true;
}

bool ampt_trial_time(AmptTrial *trial, guint input, AmptClock clock, AmptPair pair, GError **error)
{
    g_auto(Check) check = {.input = input};
    run_both(trial, trial->plain, &check, clock == AMPT_TIME_KERNELS ? AMPT_RUN_TIMED : AMPT_RUN_UNTRACED);
    return record_check(&check, pair, error);
}

AmptRun *ampt_trial_probe(const AmptBench *bench, double timeout_seconds, AmptEvaluation *record,
                          GError **error)
{
    const guint input = ampt_project_inputs(bench->project, AMPT_FOR_VERDICT).first;
    g_autoptr(AmptSample) sample = ampt_store_find(bench, input);
    if (sample) return ampt_record_copy(&ampt_run_schema, sample->run);
    AmptProject project = *bench->project;
    AmptBench hurried = *bench;
    if (timeout_seconds > 0) project.timeout_seconds = timeout_seconds;
    hurried.project = &project;
    if (!(sample =
              ampt_sample_original(&hurried, ampt_plain_original(bench), input, AMPT_RUN_TIMED, NULL, error)))
        return NULL;
    ampt_evaluation_add(record, sample);
    ampt_store_keep(bench, sample);
    return ampt_record_copy(&ampt_run_schema, sample->run);
}

void ampt_trial_submit(AmptTrial *trial, guint input)
{
    g_thread_pool_push(trial->checkers, g_memdup2(&(Check){.input = input}, sizeof(Check)), NULL);
}

bool ampt_trial_collect(AmptTrial *trial, double wait_seconds, AmptPair pair, GError **error)
{
    g_autofree Check *check =
        g_async_queue_timeout_pop(trial->checked, (guint64)(wait_seconds * G_USEC_PER_SEC));
    if (!check) return false;
    record_check(check, pair, error);
    clear_check(check);
    return true;
}

guint ampt_trial_width(const AmptBench *bench, bool with_others)
{
    const AmptPlacement *placement = bench->placement;
    const guint cores = with_others ? placement->cores : placement->node_cores;
    const guint on_gpu = MAX(1, MOST_RUNS_ON_A_GPU / (with_others ? placement->gpu_ranks : 1));
    return ampt_program_times_kernels(bench->program) ? MIN(cores, on_gpu) : cores;
}
