#include "evaluate/shortcuts.h"

#include "ampt/error.h"
#include "ampt/replay.h"

#include <math.h>

/* Of the tolerance. It is not zero because sums by atomics vary from run to run. */
static const double greatest_difference = 0.01;

struct AmptShortcuts {
    const AmptBench *bench;
    AmptReplay *replay;
    AmptHosts *hosts;
    AmptWorkspace *workspace; /* with the original */
    char *code, *obstacle;
    bool reuse_checked;
    bool overlaps; /* untimed runs would gain by sharing the GPU */
};

static bool build_original(AmptShortcuts *shortcuts, AmptLinkKind kind, GError **error)
{
    g_free(shortcuts->code);
    return (shortcuts->code = ampt_replay_build(shortcuts->replay, shortcuts->workspace, NULL, kind, error));
}

/* From hosted runs to replayed builds alone, and from those to nothing. */
static void retreat(AmptShortcuts *shortcuts, bool from_hosts, const char *reason)
{
    g_free(shortcuts->obstacle);
    shortcuts->obstacle = g_strconcat(from_hosts ? "each run needs a new process: "
                                                 : "each candidate needs the project's own build: ",
                                      reason, NULL);
    g_clear_pointer(&shortcuts->hosts, ampt_hosts_free);
    g_autoptr(GError) failure = NULL;
    if (!from_hosts)
        g_clear_pointer(&shortcuts->replay, ampt_replay_free);
    else if (!build_original(shortcuts, AMPT_LINK_PROGRAM, &failure))
        retreat(shortcuts, false, failure->message);
}

AmptShortcuts *ampt_shortcuts_new(const AmptBench *bench, GError **error)
{
    AmptShortcuts *shortcuts = g_new(AmptShortcuts, 1);
    *shortcuts = (AmptShortcuts){bench, .workspace = ampt_workspace_new(bench->original)};
    g_autoptr(GError) failure = NULL;
    g_autofree char *runtime = NULL, *preload = ampt_original_preload(bench->original);
    shortcuts->replay = ampt_replay_new(bench->original, bench->placement->cores, &failure);
    if (shortcuts->replay && build_original(shortcuts, AMPT_LINK_GUEST, &failure))
        runtime = ampt_replay_guest_runtime(shortcuts->replay, shortcuts->workspace, &failure);
    if (runtime)
        shortcuts->hosts = ampt_hosts_new(bench->placement, runtime, preload);
    else
        retreat(shortcuts, shortcuts->replay, failure->message);
    if (ampt_process_check(error)) return shortcuts;
    ampt_shortcuts_free(shortcuts);
    return NULL;
}

void ampt_shortcuts_free(AmptShortcuts *shortcuts)
{
    g_clear_pointer(&shortcuts->hosts, ampt_hosts_free);
    g_clear_pointer(&shortcuts->replay, ampt_replay_free);
    ampt_workspace_free(shortcuts->workspace);
    g_free(shortcuts->code);
    g_free(shortcuts->obstacle);
    g_free(shortcuts);
}

const char *ampt_shortcuts_difference(const AmptBench *bench, const AmptSample *sample,
                                      const AmptSample *ordinary)
{
    if (sample->message) return sample->message;
    if (sample->run->launches != ordinary->run->launches) return "launched another number of kernels";
    if (sample->failed_calls != ordinary->failed_calls) return "met other CUDA errors";
    for (guint i = 0; i < sample->run->errors->len; i++) {
        const double change =
            g_array_index(sample->run->errors, double, i) - g_array_index(ordinary->run->errors, double, i);
        if (fabs(change) >
            greatest_difference * g_array_index(bench->project->outputs, AmptOutput, i).tolerance)
            return "gave other values";
    }
    return NULL;
}

static AmptSample *run_original(AmptShortcuts *shortcuts, const AmptSample *ordinary, AmptEvaluation *record)
{
    g_autoptr(GError) failure = NULL;
    const AmptBuild build = {shortcuts->workspace, shortcuts->hosts};
    g_autoptr(AmptSample) sample =
        ampt_sample_candidate(shortcuts->bench, build, ordinary, AMPT_RUN_TIMED, &failure);
    const char *fault = sample ? ampt_shortcuts_difference(shortcuts->bench, sample, ordinary) : NULL;
    g_autofree char *reason = fault    ? g_strconcat("otherwise the original ", fault, NULL)
                              : sample ? NULL
                                       : g_strdup(failure->message);
    if (sample) {
        g_clear_pointer(&sample->message, g_free);
        ampt_evaluation_add(record, sample);
    }
    if (!reason) return g_steal_pointer(&sample);
    retreat(shortcuts, shortcuts->hosts, reason);
    return NULL;
}

/* Contexts take turns in long slices, so programs that keep the GPU busy, or often wait for short kernels,
 * would only hold each other up. */
static bool would_overlap(const AmptRun *run)
{
    static const double long_launch_seconds = 20e-6;
    return run->kernel_seconds < run->device_seconds / 2 &&
           run->kernel_seconds > long_launch_seconds * (double)run->launches;
}

/* While one guest has the GPU, others prepare their inputs and write their outputs. */
static void add_hosts(AmptShortcuts *shortcuts, const AmptRun *run)
{
    shortcuts->overlaps = would_overlap(run);
    const AmptPlacement *placement = shortcuts->bench->placement;
    const double useful = ceil(run->wall_seconds / (run->device_seconds * placement->gpu_ranks));
    ampt_hosts_start(shortcuts->hosts, (guint)fmin(useful, placement->cores / 2));
}

bool ampt_shortcuts_check(AmptShortcuts *shortcuts, const AmptSample *ordinary, AmptEvaluation *record,
                          AmptSample **repeat, GError **error)
{
    while (shortcuts->replay && !*repeat && ampt_process_check(NULL)) {
        *repeat = run_original(shortcuts, ordinary, record);
        if (!*repeat || !shortcuts->hosts || shortcuts->reuse_checked) continue;
        /* Only a second run shows what the first left behind. */
        shortcuts->reuse_checked = true;
        g_autoptr(AmptSample) first = g_steal_pointer(repeat);
        *repeat = run_original(shortcuts, ordinary, record);
        if (*repeat) add_hosts(shortcuts, (*repeat)->run);
    }
    return ampt_process_check(error);
}

void ampt_shortcuts_crowd(const AmptShortcuts *shortcuts, guint runs)
{
    if (shortcuts->hosts && shortcuts->overlaps) ampt_hosts_share(shortcuts->hosts, runs);
}

guint ampt_shortcuts_taken(const AmptShortcuts *shortcuts)
{
    return (shortcuts->replay ? AMPT_REPLAYED : 0) | (shortcuts->hosts ? AMPT_HOSTED : 0);
}

const char *ampt_shortcuts_obstacle(const AmptShortcuts *shortcuts)
{
    return shortcuts->obstacle;
}

AmptHosts *ampt_shortcuts_hosts(const AmptShortcuts *shortcuts)
{
    return shortcuts->hosts;
}

char *ampt_shortcuts_build(const AmptShortcuts *shortcuts, AmptWorkspace *workspace,
                           const AmptRewrite *rewrite)
{
    const AmptLinkKind kind = shortcuts->hosts ? AMPT_LINK_GUEST : AMPT_LINK_PROGRAM;
    g_autoptr(GError) failure = NULL;
    char *code =
        shortcuts->replay ? ampt_replay_build(shortcuts->replay, workspace, rewrite, kind, &failure) : NULL;
    if (failure) g_debug("a replayed build failed: %s", failure->message);
    return code;
}

const char *ampt_shortcuts_original_code(const AmptShortcuts *shortcuts)
{
    return shortcuts->replay ? shortcuts->code : NULL;
}

const AmptWorkspace *ampt_shortcuts_original(const AmptShortcuts *shortcuts)
{
    return shortcuts->workspace;
}
