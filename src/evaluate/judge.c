#include "evaluate/judge.h"

#include "ampt/error.h"
#include "evaluate/metrics.h"

#include <math.h>

enum { OWN_CHECK_BYTES = 1 << 20 };

void ampt_condemn(AmptSample *sample, AmptOutcome outcome, const char *format, ...)
{
    if (sample->message) return;
    va_list arguments;
    va_start(arguments, format);
    sample->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sample->run->outcome = outcome;
    if (outcome != AMPT_INACCURATE) sample->run->share = INFINITY;
}

static void judge_ending(AmptSample *sample, const AmptEvidence *evidence)
{
    const AmptSample *reference = evidence->reference;
    const AmptExit *exit = evidence->exit;
    const bool whole_trace = ampt_trace_read(sample, evidence->bench->program, evidence->folder->trace_path);
    const guint64 launches = sample->run->launches;
    g_autofree char *ending = ampt_exit_describe(exit),
                    *complaints = ampt_log_tail(evidence->folder->stderr_path);
    g_autofree char *tail = *complaints ? g_strdup(complaints) : ampt_log_tail(evidence->folder->stdout_path);
    const char *colon = *tail ? ":" : "";
    if (exit->ending == AMPT_KILLED_AT_TIMEOUT) ampt_condemn(sample, AMPT_TIMED_OUT, "%s", ending);
    if (exit->ending == AMPT_KILLED_AT_LIMIT) ampt_condemn(sample, AMPT_CRASHED, "%s", ending);
    if (reference ? sample->failed_calls > reference->failed_calls : sample->failed_calls && !launches)
        ampt_condemn(sample, AMPT_CUDA_ERROR, "met CUDA error %d%s%s", sample->first_cuda_error, colon, tail);
    if (exit->ending != AMPT_EXITED || !evidence->bench->project->allowed_exits[exit->code])
        ampt_condemn(sample, AMPT_CRASHED, "%s%s%s", ending, colon, tail);
    if (!whole_trace) ampt_condemn(sample, AMPT_NO_TRACE, "left an incomplete kernel trace%s%s", colon, tail);
    if (reference && launches < reference->run->launches && !evidence->bench->project->allow_fewer_launches)
        ampt_condemn(sample, AMPT_FEWER_LAUNCHES,
                     "launched %" G_GUINT64_FORMAT " kernels, not %" G_GUINT64_FORMAT
                     "; `allow-fewer-launches: true` accepts that",
                     launches, reference->run->launches);
    if (evidence->traced && ampt_program_times_kernels(evidence->bench->program) &&
        !(sample->run->kernel_seconds > 0))
        ampt_condemn(sample, AMPT_NO_TRACE,
                     "launched no kernel%s; `time: wall` times the whole program instead",
                     *evidence->bench->placement->gpu.uuid ? "" : ", and no GPU is visible here");
}

/* NULL without an error if the run is at fault. */
static AmptValues *open_output(AmptSample *sample, const AmptOutput *output, const char *file,
                               const AmptFolder *folder, GError **error)
{
    g_auto(GStrv) paths = ampt_folder_paths(folder, output, file);
    g_autoptr(GError) problem = NULL;
    AmptValues *values = ampt_values_open(output, (const char *const *)paths, &problem);
    if (!values && ampt_error_status(problem) != AMPT_ERROR_OUTPUT)
        g_propagate_error(error, g_steal_pointer(&problem));
    if (!problem) return values;
    g_autofree char *tail = output->pattern && *paths ? ampt_log_tail(*paths) : g_strdup("");
    ampt_condemn(sample, AMPT_NO_OUTPUT, "ended, but the output on line %u, %s, %s%s%s", output->line,
                 output->label, problem->message, *tail ? " in:" : "", tail);
    return NULL;
}

/* It starts in the original's copy, so no candidate can change it. */
static bool compare_by_command(AmptSample *sample, const AmptEvidence *evidence, const AmptOutput *output,
                               const AmptValues *const sides[2], double *found, GError **error)
{
    g_autofree char *start = ampt_workspace_folder(ampt_original_workspace(evidence->bench->original));
    g_autofree char *log = g_build_filename(evidence->folder->top, "comparison", NULL);
    g_autofree char *complaints = g_strconcat(log, ".errors", NULL);
    const AmptCommand command = {
        WORDS("/bin/sh", "-c", output->command, "sh", sides[0]->path, sides[1]->path),
        start,
        (const char *const *)evidence->input->environment,
        log,
        complaints,
        .timeout_seconds = evidence->bench->project->timeout_seconds};
    AmptExit exit;
    if (!ampt_process_run(&command, &exit, error)) return false;
    g_autoptr(AmptValues) printed =
        output->by_status ? NULL : ampt_values_open(&(AmptOutput){.format = AMPT_TEXT}, WORDS(log), NULL);
    *found = ampt_exit_succeeded(&exit) && (printed || output->by_status) ? 0 : INFINITY;
    if (*found == 0) return !printed || ampt_values_read(printed, printed->count - 1, 1, found, error);
    g_autofree char *ending = ampt_exit_describe(&exit), *said = ampt_log_tail(log),
                    *tail = ampt_log_tail(complaints);
    ampt_condemn(sample, AMPT_INACCURATE, "was rejected by the compare command on line %u, which %s%s%s%s",
                 output->line, ampt_exit_succeeded(&exit) ? "printed no number" : ending,
                 *said || *tail ? ":" : "", said, tail);
    return true;
}

/* From the original's copy, where no run can change it. */
static AmptValues *open_expected(const AmptEvidence *evidence, const AmptOutput *output, const char *file,
                                 GError **error)
{
    g_autofree char *start = ampt_workspace_folder(ampt_original_workspace(evidence->bench->original));
    g_autofree char *path = g_canonicalize_filename(file, start);
    AmptValues *values = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        values = ampt_values_open(output, WORDS(path), error);
    else
        g_set_error_literal(error, AMPT_ERROR, AMPT_ERROR_OUTPUT, "does not exist");
    g_prefix_error(error, "%s: %s, which line %u expects, ", evidence->bench->project->path, file,
                   output->line);
    return values;
}

/* A first run of the original keeps an expected file's values in place of its own, for the later runs. */
static bool judge_output(AmptSample *sample, const AmptEvidence *evidence, guint position, GError **error)
{
    const AmptOutput *output = &g_array_index(evidence->bench->project->outputs, AmptOutput, position);
    AmptValues *values =
        open_output(sample, output, evidence->input->output_files[position], evidence->folder, error);
    if (!values) return !*error;
    g_autoptr(AmptValues) replaced = output->expected && !evidence->reference ? values : NULL;
    AmptValues *kept =
        replaced ? open_expected(evidence, output, evidence->input->expected_files[position], error) : values;
    if (!kept) return false;
    g_ptr_array_add(sample->values, kept);
    const AmptValues *expected = evidence->reference ? evidence->reference->values->pdata[position] : kept;
    double found = INFINITY;
    if (output->command) {
        if (!compare_by_command(sample, evidence, output, (const AmptValues *[]){expected, values}, &found,
                                error))
            return false;
        found = fabs(found);
    } else if (values->count == expected->count) {
        if (!ampt_compare(output, values, expected, &found, error)) return false;
    } else if (output->metric != AMPT_EXACT) {
        ampt_condemn(sample, AMPT_WRONG_COUNT, "gave %zu values in %s, not %zu", values->count, output->label,
                     expected->count);
        return true;
    }
    g_array_index(sample->run->errors, double, position) = found;
    if (isnan(found)) ampt_condemn(sample, AMPT_NOT_FINITE, "gave NaN or infinity in %s", output->label);
    if (found > 0) sample->run->share = fmax(sample->run->share, found / output->tolerance);
    return true;
}

/* Inaccuracy comes last, so that a fault in a later output is not taken for a near miss. */
static bool judge_outputs(AmptSample *sample, const AmptEvidence *evidence, GError **error)
{
    const GArray *outputs = evidence->bench->project->outputs;
    for (guint i = 0; i < outputs->len; i++) {
        g_array_append_vals(sample->run->errors, &(double){NAN}, 1);
        if (!sample->message && !judge_output(sample, evidence, i, error)) return false;
    }
    for (guint i = 0; i < outputs->len; i++) {
        const AmptOutput *output = &g_array_index(outputs, AmptOutput, i);
        const double found = g_array_index(sample->run->errors, double, i);
        if (found <= output->tolerance) continue;
        if (output->metric == AMPT_EXACT)
            ampt_condemn(sample, AMPT_INACCURATE, "differed in %s", output->label);
        else if (output->metric == AMPT_VALUE && (output->least != 0 || output->greatest != 0))
            ampt_condemn(sample, AMPT_INACCURATE, "gave a value in %s that lies %.3g outside its bounds",
                         output->label, found - output->tolerance);
        else
            ampt_condemn(sample, AMPT_INACCURATE,
                         "had an error of %.3g (%s) in %s, above the tolerance of %.3g", found,
                         ampt_metric_name(output->metric), output->label, output->tolerance);
    }
    return true;
}

static guint count_matches(const GRegex *pattern, const AmptFolder *folder, gsize last_bytes, guint most)
{
    guint count = 0;
    for (const char *const *path = WORDS(folder->stdout_path, folder->stderr_path); *path; path++) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(*path, FALSE, NULL);
        const gsize size = file ? g_mapped_file_get_length(file) : 0, taken = MIN(size, last_bytes);
        g_autoptr(GMatchInfo) match = NULL;
        for (bool found = size && g_regex_match_full(pattern, g_mapped_file_get_contents(file) + size - taken,
                                                     (gssize)taken, 0, 0, &match, NULL);
             found && count < most; found = g_match_info_next(match, NULL))
            count++;
    }
    return count;
}

static void judge_text(AmptSample *sample, const AmptEvidence *evidence)
{
    const AmptProject *project = evidence->bench->project;
    for (guint i = 0; i < project->required->len; i++)
        if (!count_matches(project->required->pdata[i], evidence->folder, G_MAXINT, 1))
            ampt_condemn(sample, AMPT_WRONG_TEXT, "did not print '%s'",
                         g_regex_get_pattern(project->required->pdata[i]));
    for (guint i = 0; i < project->forbidden->len; i++)
        if (count_matches(project->forbidden->pdata[i], evidence->folder, G_MAXINT, 1))
            ampt_condemn(sample, AMPT_WRONG_TEXT, "printed '%s'",
                         g_regex_get_pattern(project->forbidden->pdata[i]));
}

static guint count_words(const char *words, const AmptFolder *folder)
{
    g_autoptr(GRegex) pattern = g_regex_new(words, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return count_matches(pattern, folder, OWN_CHECK_BYTES, G_MAXUINT);
}

/* That fails no candidate unless the project says so, since such checks often allow no rounding at all. */
static void note_own_check(AmptSample *sample, const AmptEvidence *evidence)
{
    const AmptOwnCheck now = sample->own_check = (AmptOwnCheck){
        evidence->exit->code, count_words("\\b(fail|mismatch|invalid|incorrect)", evidence->folder),
        count_words("\\b(pass(ed)?|success\\w*|valid|correct)\\b", evidence->folder)};
    const AmptOwnCheck before = evidence->reference ? evidence->reference->own_check : now;
    sample->run->fails_own_check =
        now.status != before.status || now.complaints > before.complaints || now.approvals < before.approvals;
}

static bool read_figure(AmptSample *sample, const AmptEvidence *evidence, GError **error)
{
    const AmptProject *project = evidence->bench->project;
    g_autoptr(AmptValues) values = open_output(sample, project->figure, "", evidence->folder, error);
    double figure = NAN;
    if (!values || !ampt_values_read(values, 0, 1, &figure, error)) return !*error;
    sample->run->figure = project->figure_is_rate ? 1 / figure : figure;
    if (!(figure > 0 && isfinite(figure)))
        ampt_condemn(sample, AMPT_NO_OUTPUT, "printed %g as the figure to time it by", figure);
    return true;
}

bool ampt_judge(AmptSample *sample, const AmptEvidence *evidence, GError **error)
{
    judge_ending(sample, evidence);
    judge_text(sample, evidence);
    note_own_check(sample, evidence);
    if (evidence->bench->project->figure && !sample->message && !read_figure(sample, evidence, error))
        return false;
    /* A candidate that filled the disk itself has been stopped for it. */
    return judge_outputs(sample, evidence, error) &&
           (sample->run->outcome <= AMPT_NOT_FINITE || evidence->exit->ending == AMPT_KILLED_AT_LIMIT ||
            ampt_process_check_space(sample->message, error));
}
