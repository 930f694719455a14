#include "evaluate/sample.h"

#include "ampt/error.h"
#include "ampt/process.h"
#include "ampt/statistics.h"
#include "evaluate/judge.h"
#include "evaluate/outputs.h"
#include "timer/trace.h"

#include <math.h>
#include <sys/file.h>

/* A CUDA context takes an uneven time to start, so programs with kernels get more slack. */
enum { TIMEOUT_FACTOR = 5, TIMEOUT_SLACK_SECONDS = 1, CUDA_SLACK_SECONDS = 5 };
/* A candidate may use so many times what the original does, and this much more. */
enum { USAGE_FACTOR = 4 };
static const AmptUsage usage_slack = {.memory_bytes = 1 << 30, .processes = 64, .written_bytes = 1 << 28};

static void clear_traced(AmptTraced *kernel)
{
    g_free(kernel->symbol);
}

AmptSample *ampt_sample_new(guint input)
{
    AmptSample *sample = g_new0(AmptSample, 1);
    sample->run = ampt_record_new(&ampt_run_schema);
    sample->run->input = input;
    sample->run->ratio = NAN;
    sample->kernels = g_array_new(FALSE, FALSE, sizeof(AmptTraced));
    g_array_set_clear_func(sample->kernels, (GDestroyNotify)clear_traced);
    sample->values = g_ptr_array_new_with_free_func((GDestroyNotify)ampt_values_free);
    return sample;
}

void ampt_sample_free(AmptSample *sample)
{
    ampt_record_free(sample->run);
    g_array_unref(sample->kernels);
    g_ptr_array_unref(sample->values);
    g_clear_pointer(&sample->generated, ampt_generated_unref);
    g_free(sample->message);
    g_free(sample);
}

typedef struct {
    const AmptBench *bench;
    AmptBuild build;
    const AmptInput *input;
    AmptRunMode mode;
    const AmptSample *reference; /* NULL for a first run of the original */
    double timeout_seconds;
    AmptUsage limits;
    AmptGenerated *generated;
} Order;

static void add_variable(GStrvBuilder *variables, const char *name, const char *value)
{
    g_autofree char *entry = g_strconcat(name, "=", value, NULL);
    g_strv_builder_add(variables, entry);
}

static char **list_environment(const Order *order, const AmptFolder *folder, const char *timer)
{
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    /* A decimal comma would make two numbers of one. */
    g_strv_builder_add_many(variables, "LC_ALL=", "LC_NUMERIC=C", NULL);
    add_variable(variables, "TMPDIR", folder->top);
    g_strv_builder_addv(variables, (const char **)order->input->environment);
    add_variable(variables, "CUDA_VISIBLE_DEVICES", order->bench->placement->gpu.selector);
    add_variable(variables, AMPT_TRACE_FILE, folder->trace_path);
    if (timer) add_variable(variables, "CUDA_INJECTION64_PATH", timer);
    /* The original must not be spared a compilation of PTX that every candidate needs within its time-out. */
    if (ampt_program_times_kernels(order->bench->program) && order->mode == AMPT_RUN_TIMED)
        add_variable(variables, "CUDA_CACHE_DISABLE", "1");
    g_autofree char *preload = ampt_original_preload(order->bench->original);
    if (preload) g_strv_builder_add(variables, preload);
    return g_strv_builder_end(variables);
}

static bool execute(const Order *order, const AmptFolder *folder, AmptVisit *visit, GError **error)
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
    g_auto(GStrv) environment = list_environment(order, folder, traced ? timer : NULL);
    const AmptCommand command = {.argv = (const char *const *)order->input->argv,
                                 .directory = folder->work,
                                 .environment = (const char *const *)environment,
                                 .stdout_path = folder->stdout_path,
                                 .stderr_path = folder->stderr_path,
                                 .timeout_seconds = order->timeout_seconds,
                                 .limits = order->limits};
    if (order->build.hosts) return ampt_hosts_run(order->build.hosts, &command, visit, error);
    const bool alone = kernels && order->mode != AMPT_RUN_UNTIMED;
    g_auto(AmptFd) lock = -1;
    if (alone && !ampt_lock_file(placement->gpu_lock, LOCK_EX, &lock, error)) return false;
    const double before = order->mode == AMPT_RUN_UNTRACED ? ampt_gpu_joules(&placement->gpu) : NAN;
    if (!ampt_process_run(&command, &visit->exit, error)) return false;
    visit->joules = isnan(before) ? 0 : fmax(0, ampt_gpu_joules(&placement->gpu) - before);
    visit->device_seconds = alone ? visit->exit.wall_seconds : 0;
    return true;
}

static AmptWorkspace *build_for_input(const AmptBench *bench, const AmptWorkspace *workspace,
                                      const AmptInput *input, GError **error)
{
    g_auto(AmptFd) lock = -1;
    if (bench->project->build_varies && !ampt_lock_for_work(bench, &lock, error)) return NULL;
    return ampt_workspace_for_input(workspace, input, error);
}

static AmptSample *sample_failed_build(const Order *order, GError *failure, GError **error)
{
    if (ampt_error_status(failure) != AMPT_ERROR_BUILD) g_propagate_error(error, g_error_copy(failure));
    if (*error || !ampt_process_check_space(failure->message, error)) return NULL;
    AmptSample *sample = ampt_sample_new(order->input->number);
    while (sample->run->errors->len < order->bench->project->outputs->len)
        g_array_append_vals(sample->run->errors, &(double){NAN}, 1);
    ampt_condemn(sample, AMPT_BUILD_FAILED, "did not build: %s", failure->message);
    return sample;
}

static AmptSample *take_sample(const Order *order, GError **error)
{
    const AmptBench *bench = order->bench;
    g_autoptr(GError) failure = NULL;
    g_autoptr(AmptWorkspace) workspace =
        build_for_input(bench, order->build.workspace, order->input, &failure);
    if (!workspace) return sample_failed_build(order, failure, error);
    /* On the CPU, the work before and after a run would disturb another's time too. */
    g_auto(AmptFd) lock = -1;
    if (!ampt_program_times_kernels(bench->program) && order->mode != AMPT_RUN_UNTIMED &&
        !ampt_lock_file(bench->placement->node_lock, LOCK_EX, &lock, error))
        return NULL;
    g_auto(AmptFolder) folder = ampt_folder_name(bench->project);
    AmptVisit visit = {0};
    if (!ampt_folder_fill(&folder, bench->project, workspace, order->input, order->generated, error) ||
        !execute(order, &folder, &visit, error))
        return NULL;

    const double start = ampt_now_seconds();
    g_autoptr(AmptSample) sample = ampt_sample_new(order->input->number);
    sample->run->wall_seconds = visit.exit.wall_seconds;
    sample->run->device_seconds = visit.device_seconds;
    sample->run->joules = visit.joules;
    sample->usage = visit.exit.peak;
    const AmptEvidence evidence = {
        bench, order->input, &folder, &visit.exit, order->mode != AMPT_RUN_UNTRACED, order->reference};
    if (!ampt_judge(sample, &evidence, error)) return NULL;
    sample->judge_seconds = ampt_now_seconds() - start;
    return g_steal_pointer(&sample);
}

static AmptGenerated *generate(const AmptBench *bench, const AmptInput *input, GError **error)
{
    g_autoptr(AmptWorkspace) workspace =
        build_for_input(bench, ampt_original_workspace(bench->original), input, error);
    g_auto(AmptFd) lock = -1;
    g_autofree char *step =
        g_strdup_printf("%s: the generate command, with %s,", bench->project->path, input->description);
    return workspace && ampt_lock_for_work(bench, &lock, error)
               ? ampt_generate(bench->project, workspace, input, step, error)
               : NULL;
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
                     outcome == AMPT_WRONG_COUNT || outcome == AMPT_WRONG_TEXT;
    const char *description = order->input->description;
    g_set_error(error, AMPT_ERROR,
                ran                            ? AMPT_ERROR_OUTPUT
                : outcome == AMPT_BUILD_FAILED ? AMPT_ERROR_BUILD
                                               : AMPT_ERROR_RUN,
                "%s: %s, run as `%s`%s%s, %s%s", order->bench->project->path, subject, order->input->run,
                *description ? " with " : "", description, order->reference && ran ? mismatch : "",
                sample->message);
    return NULL;
}

AmptSample *ampt_sample_original(const AmptBench *bench, AmptBuild build, guint input, AmptRunMode mode,
                                 const AmptSample *earlier, GError **error)
{
    g_autoptr(AmptInput) values = ampt_project_input(bench->project, bench->seed, input);
    g_autoptr(AmptGenerated) generated = NULL;
    if (values->generator &&
        !(generated = earlier ? g_atomic_rc_box_acquire(earlier->generated) : generate(bench, values, error)))
        return NULL;
    Order order = {bench, {.workspace = bench->reference}, values,         mode,
                   NULL,  bench->project->timeout_seconds, AMPT_UNLIMITED, generated};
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
    if (sample) sample->generated = g_steal_pointer(&generated);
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
                         limits_from(reference->usage),
                         reference->generated};
    AmptSample *sample = take_sample(&order, error);
    const bool comparable =
        mode == AMPT_RUN_TIMED || (mode == AMPT_RUN_UNTRACED && !ampt_program_times_kernels(bench->program));
    if (sample && comparable && sample->run->outcome <= AMPT_INACCURATE)
        sample->run->ratio = ampt_run_seconds(bench, sample->run) / ampt_run_seconds(bench, original);
    return sample;
}

void ampt_sample_under(const AmptBench *bench, const AmptWorkspace *workspace, const AmptSample *original,
                       char **prefix)
{
    enum { START_SECONDS = 30, SLOWDOWN = 5 };
    g_autoptr(AmptInput) input = ampt_project_input(bench->project, bench->seed, original->run->input);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)prefix);
    g_strv_builder_addv(words, (const char **)input->argv);
    g_strfreev(input->argv);
    input->argv = g_strv_builder_end(words);
    const Order order = {bench,          {.workspace = workspace},
                         input,          AMPT_RUN_UNTRACED,
                         original,       START_SECONDS + SLOWDOWN * original->run->wall_seconds,
                         AMPT_UNLIMITED, original->generated};
    g_autoptr(GError) failure = NULL;
    AmptSample *sample = take_sample(&order, &failure);
    if (sample) ampt_sample_free(sample);
}

double ampt_run_seconds(const AmptBench *bench, const AmptRun *run)
{
    if (bench->project->figure) return run->figure;
    return ampt_program_times_kernels(bench->program) ? run->kernel_seconds : run->wall_seconds;
}
