#include "evaluate/sample.h"

#include "ampt/error.h"
#include "ampt/process.h"
#include "ampt/statistics.h"
#include "evaluate/metrics.h"
#include "timer/trace.h"

#include <math.h>
#include <stdio.h>
#include <sys/file.h>

/* A CUDA context takes an uneven time to start, so programs with kernels get more slack. */
enum { TIMEOUT_FACTOR = 5, TIMEOUT_SLACK_SECONDS = 1, CUDA_SLACK_SECONDS = 5 };
/* A candidate may use so many times what the original does, and this much more. */
enum { USAGE_FACTOR = 4 };
static const AmptUsage usage_slack = {.memory_bytes = 1 << 30, .processes = 64, .written_bytes = 1 << 28};

/* One run's private folder. It is new, so nothing in it is left from another run. */
typedef struct {
    char *top, *work, *stdout_path, *stderr_path, *trace_path;
} Folder;

static Folder name_folder(void)
{
    char *top = ampt_process_scratch_path("run");
    return (Folder){top, g_build_filename(top, "work", NULL), g_build_filename(top, "stdout", NULL),
                    g_build_filename(top, "stderr", NULL), g_build_filename(top, "trace", NULL)};
}

static void remove_folder(Folder *folder)
{
    ampt_remove_tree(folder->top);
    char *paths[] = {folder->top, folder->work, folder->stdout_path, folder->stderr_path, folder->trace_path};
    for (guint i = 0; i < G_N_ELEMENTS(paths); i++) g_free(paths[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folder, remove_folder)

void ampt_sample_free(AmptSample *sample)
{
    ampt_record_free(sample->run);
    g_ptr_array_unref(sample->values);
    g_free(sample->message);
    g_free(sample);
}

/* The first fault found stands. */
G_GNUC_PRINTF(3, 4) static void condemn(AmptSample *sample, AmptOutcome outcome, const char *format, ...)
{
    if (sample->message) return;
    va_list arguments;
    va_start(arguments, format);
    sample->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sample->run->outcome = outcome;
    if (outcome != AMPT_INACCURATE) sample->run->share = INFINITY;
}

typedef struct {
    const AmptBench *bench;
    AmptBuild build;
    const AmptInput *input;
    AmptRunMode mode;
    const AmptSample *reference; /* NULL for a first run of the original */
    double timeout_seconds;
    AmptUsage limits;
} Order;

static bool execute(const Order *order, const Folder *folder, AmptVisit *visit, GError **error)
{
    const AmptPlacement *placement = order->bench->placement;
    const bool kernels = ampt_program_times_kernels(order->bench->program);
    g_autofree char *timer = ampt_companion_path("libampt-timer.so");
    const bool traced = order->mode != AMPT_RUN_UNTRACED && g_file_test(timer, G_FILE_TEST_EXISTS);
    if (kernels && !traced && order->mode != AMPT_RUN_UNTRACED)
        return ampt_fail(
            error, AMPT_ERROR_SYSTEM,
            "this ampt was built without CUPTI, so it cannot time kernels; build it again where the "
            "CUDA Toolkit is installed, or set `time: wall`");
    g_autofree char *device = g_strconcat("CUDA_VISIBLE_DEVICES=", placement->gpu.selector, NULL);
    g_autofree char *injection = g_strconcat("CUDA_INJECTION64_PATH=", timer, NULL);
    g_autofree char *trace = g_strconcat(AMPT_TRACE_FILE "=", folder->trace_path, NULL);
    /* The original must not be spared a compilation of PTX that every candidate needs within its time-out. */
    const char *uncached = kernels && order->mode == AMPT_RUN_TIMED ? "CUDA_CACHE_DISABLE=1" : NULL;
    const AmptCommand command = {
        .argv = (const char *const *)order->input->argv,
        .directory = folder->work,
        .environment = (const char *[]){device, traced ? injection : NULL, trace, uncached, NULL},
        .stdout_path = folder->stdout_path,
        .stderr_path = folder->stderr_path,
        .timeout_seconds = order->timeout_seconds,
        .limits = order->limits};
    if (order->build.hosts) return ampt_hosts_run(order->build.hosts, &command, visit, error);
    const bool alone = kernels && order->mode != AMPT_RUN_UNTIMED;
    g_auto(AmptFd) lock = -1;
    if ((alone && !ampt_lock_file(placement->gpu_lock, LOCK_EX, &lock, error)) ||
        !ampt_process_run(&command, &visit->exit, error))
        return false;
    visit->device_seconds = alone ? visit->exit.wall_seconds : 0;
    return true;
}

static void judge_ending(AmptSample *sample, const Order *order, const Folder *folder, const AmptExit *exit)
{
    const AmptSample *reference = order->reference;
    const bool whole_trace = ampt_trace_read(sample, order->bench->program, folder->trace_path);
    const guint64 launches = sample->run->launches;
    g_autofree char *ending = ampt_exit_describe(exit), *complaints = ampt_log_tail(folder->stderr_path);
    g_autofree char *tail = *complaints ? g_strdup(complaints) : ampt_log_tail(folder->stdout_path);
    const char *colon = *tail ? ":" : "";
    if (exit->ending == AMPT_KILLED_AT_TIMEOUT) condemn(sample, AMPT_TIMED_OUT, "%s", ending);
    if (exit->ending == AMPT_KILLED_AT_LIMIT) condemn(sample, AMPT_CRASHED, "%s", ending);
    if (reference ? sample->failed_calls > reference->failed_calls : sample->failed_calls && !launches)
        condemn(sample, AMPT_CUDA_ERROR, "met CUDA error %d%s%s", sample->first_cuda_error, colon, tail);
    if (!ampt_exit_succeeded(exit)) condemn(sample, AMPT_CRASHED, "%s%s%s", ending, colon, tail);
    if (!whole_trace) condemn(sample, AMPT_NO_TRACE, "left an incomplete kernel trace%s%s", colon, tail);
    if (reference && launches < reference->run->launches && !order->bench->project->allow_fewer_launches)
        condemn(sample, AMPT_FEWER_LAUNCHES,
                "launched %" G_GUINT64_FORMAT " kernels, not %" G_GUINT64_FORMAT
                "; `allow-fewer-launches: true` accepts that",
                launches, reference->run->launches);
    if (order->mode != AMPT_RUN_UNTRACED && !(ampt_run_seconds(order->bench, sample->run) > 0))
        condemn(sample, AMPT_NO_TRACE, "launched no kernel%s; `time: wall` times the whole program instead",
                *order->bench->placement->gpu.uuid ? "" : ", and no GPU is visible here");
}

static bool judge_output(AmptSample *sample, const Order *order, const Folder *folder, guint position,
                         GError **error)
{
    const AmptOutput *output = &g_array_index(order->bench->project->outputs, AmptOutput, position);
    g_autofree char *path = output->pattern
                                ? g_strdup(folder->stdout_path)
                                : g_build_filename(folder->work, order->input->output_files[position], NULL);
    g_autoptr(GError) problem = NULL;
    AmptValues *values = ampt_values_open(output, path, &problem);
    if (!values && ampt_error_status(problem) != AMPT_ERROR_OUTPUT) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    if (!values) {
        g_autofree char *tail = output->pattern ? ampt_log_tail(path) : g_strdup("");
        condemn(sample, AMPT_NO_OUTPUT, "ended, but the output on line %u, %s, %s%s%s", output->line,
                output->label, problem->message, *tail ? " in:" : "", tail);
        return true;
    }
    g_ptr_array_add(sample->values, values);
    const AmptValues *expected = order->reference ? order->reference->values->pdata[position] : values;
    if (values->count != expected->count) {
        condemn(sample, AMPT_WRONG_COUNT, "gave %zu values in %s, not %zu", values->count, output->label,
                expected->count);
        return true;
    }
    double found;
    if (!ampt_compare(output, values, expected, &found, error)) return false;
    g_array_index(sample->run->errors, double, position) = found;
    if (isnan(found)) condemn(sample, AMPT_NOT_FINITE, "gave NaN or infinity in %s", output->label);
    if (found > 0) sample->run->share = fmax(sample->run->share, found / output->tolerance);
    return true;
}

/* Inaccuracy comes last, so that a fault in a later output is not taken for a near miss. */
static bool judge_outputs(AmptSample *sample, const Order *order, const Folder *folder, GError **error)
{
    const GArray *outputs = order->bench->project->outputs;
    for (guint i = 0; i < outputs->len; i++) {
        g_array_append_vals(sample->run->errors, &(double){NAN}, 1);
        if (!sample->message && !judge_output(sample, order, folder, i, error)) return false;
    }
    for (guint i = 0; i < outputs->len; i++) {
        const AmptOutput *output = &g_array_index(outputs, AmptOutput, i);
        const double found = g_array_index(sample->run->errors, double, i);
        if (!(found <= output->tolerance))
            condemn(sample, AMPT_INACCURATE, "had a %s error of %.3g in %s, above the tolerance of %.3g",
                    ampt_metric_name(output->metric), found, output->label, output->tolerance);
    }
    return true;
}

/* The mirror lacks the output files, but a link on the way to one could still lead to an old one. */
static bool prepare_folder(const Order *order, const Folder *folder, GError **error)
{
    char **outputs = order->input->output_files;
    if (g_mkdir_with_parents(folder->top, 0700) != 0) return ampt_fail_errno(error, "create", folder->top);
    if (!ampt_workspace_mirror(order->build.workspace, folder->work, (const char *const *)outputs, error))
        return false;
    for (char **file = outputs; *file; file++) {
        g_autofree char *parent = g_path_get_dirname(*file), *place = ampt_path_resolve(parent, folder->work);
        if (!ampt_path_below(folder->work, place))
            return ampt_fail(error, AMPT_ERROR_PROJECT,
                             "%s: the output %s lies in %s, outside the run's folder, where one run's could "
                             "pass for another's",
                             order->bench->project->path, *file, place);
        g_autofree char *path = g_build_filename(folder->work, *file, NULL);
        if (**file) remove(path);
    }
    return true;
}

static AmptSample *take_sample(const Order *order, GError **error)
{
    /* On the CPU, the work before and after a run would disturb another's time too. */
    g_auto(AmptFd) lock = -1;
    if (!ampt_program_times_kernels(order->bench->program) && order->mode != AMPT_RUN_UNTIMED &&
        !ampt_lock_file(order->bench->placement->node_lock, LOCK_EX, &lock, error))
        return NULL;
    g_auto(Folder) folder = name_folder();
    AmptVisit visit = {0};
    if (!prepare_folder(order, &folder, error) || !execute(order, &folder, &visit, error)) return NULL;

    const double start = ampt_now_seconds();
    g_autoptr(AmptSample) sample = g_new0(AmptSample, 1);
    sample->run = ampt_record_new(&ampt_run_schema);
    sample->run->input = order->input->number;
    sample->run->wall_seconds = visit.exit.wall_seconds;
    sample->run->device_seconds = visit.device_seconds;
    sample->run->ratio = NAN;
    sample->usage = visit.exit.peak;
    sample->values = g_ptr_array_new_with_free_func((GDestroyNotify)ampt_values_free);
    judge_ending(sample, order, &folder, &visit.exit);
    if (!judge_outputs(sample, order, &folder, error)) return NULL;
    /* A candidate that filled the disk itself has been stopped for it. */
    if (sample->run->outcome > AMPT_NOT_FINITE && visit.exit.ending != AMPT_KILLED_AT_LIMIT &&
        !ampt_process_check_space(sample->message, error))
        return NULL;
    sample->judge_seconds = ampt_now_seconds() - start;
    return g_steal_pointer(&sample);
}

AmptBuild ampt_plain_original(const AmptBench *bench)
{
    return (AmptBuild){.workspace = ampt_original_workspace(bench->original)};
}

static AmptSample *take_flawless_sample(const Order *order, const char *subject, const char *mismatch,
                                        GError **error)
{
    g_autoptr(AmptSample) sample = take_sample(order, error);
    if (!sample || !sample->message) return g_steal_pointer(&sample);
    const AmptOutcome outcome = sample->run->outcome;
    const bool ran = outcome == AMPT_INACCURATE || outcome == AMPT_NOT_FINITE || outcome == AMPT_NO_OUTPUT ||
                     outcome == AMPT_WRONG_COUNT;
    const char *description = order->input->description;
    g_set_error(error, AMPT_ERROR, ran ? AMPT_ERROR_OUTPUT : AMPT_ERROR_RUN, "%s: %s, run as `%s`%s%s, %s%s",
                order->bench->project->path, subject, order->bench->project->run,
                *description ? " with " : "", description, order->reference && ran ? mismatch : "",
                sample->message);
    return NULL;
}

AmptSample *ampt_sample_original(const AmptBench *bench, AmptBuild build, guint input, AmptRunMode mode,
                                 const AmptSample *earlier, GError **error)
{
    g_autoptr(AmptInput) values = ampt_project_input(bench->project, bench->seed, input);
    Order order = {bench, {.workspace = bench->reference}, values,        mode,
                   NULL,  bench->project->timeout_seconds, AMPT_UNLIMITED};
    g_autoptr(AmptSample) truth = NULL;
    if (bench->reference && !earlier) {
        if (!(truth = take_flawless_sample(&order, "the reference revision", NULL, error))) return NULL;
        /* Only its values bind the original, which may have come to launch other kernels. */
        truth->run->launches = 0;
    }
    order.build = build;
    order.reference = earlier ? earlier : truth;
    AmptSample *sample = take_flawless_sample(&order, "the original program",
                                              earlier ? "does not repeat its own result, so the tolerance is "
                                                        "below its own variation: the second time it "
                                                      : "has itself moved out of the tolerance from the "
                                                        "reference revision; if that is meant, give a later "
                                                        "--reference. It ",
                                              error);
    if (sample && truth) {
        g_ptr_array_unref(sample->values);
        sample->values = g_ptr_array_ref(truth->values);
        sample->run->reference_seconds = truth->run->wall_seconds;
    }
    return sample;
}

static AmptUsage limits_from(AmptUsage original)
{
    return (AmptUsage){USAGE_FACTOR * original.memory_bytes + usage_slack.memory_bytes,
                       USAGE_FACTOR * original.processes + usage_slack.processes,
                       USAGE_FACTOR * original.written_bytes + usage_slack.written_bytes};
}

AmptSample *ampt_sample_candidate(const AmptBench *bench, AmptBuild build, const AmptSample *reference,
                                  AmptRunMode mode, GError **error)
{
    const AmptRun *original = reference->run;
    const double slack =
        *bench->placement->gpu.uuid && !build.hosts ? CUDA_SLACK_SECONDS : TIMEOUT_SLACK_SECONDS;
    const double given = bench->project->timeout_seconds;
    g_autoptr(AmptInput) input = ampt_project_input(bench->project, bench->seed, original->input);
    const Order order = {bench,
                         build,
                         input,
                         mode,
                         reference,
                         given > 0 ? given : slack + TIMEOUT_FACTOR * original->wall_seconds,
                         limits_from(reference->usage)};
    AmptSample *sample = take_sample(&order, error);
    const bool comparable =
        mode == AMPT_RUN_TIMED || (mode == AMPT_RUN_UNTRACED && !ampt_program_times_kernels(bench->program));
    if (sample && comparable && sample->run->outcome <= AMPT_INACCURATE)
        sample->run->ratio = ampt_run_seconds(bench, sample->run) / ampt_run_seconds(bench, original);
    return sample;
}

double ampt_run_seconds(const AmptBench *bench, const AmptRun *run)
{
    return ampt_program_times_kernels(bench->program) ? run->kernel_seconds : run->wall_seconds;
}
