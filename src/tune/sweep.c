/* A job that checks the verdict's patch on many more inputs. */
#include "ampt/error.h"
#include "tune/setup.h"
#include "tune/survey.h"

#include <math.h>

enum { DRAWS_FOR_EACH_INPUT = 10, LEAST_INPUTS_TO_HOST = 16 };

typedef struct {
    AmptJob *job;
    AmptPatchRow patch;
    GBytes *vector;
    guint done;
} Sweep;

static bool choose_patch(Sweep *sweep, GError **error)
{
    const AmptJob *job = sweep->job;
    const AmptVerdict *verdict = ampt_history_last(job->history, AMPT_VERDICT_TABLE);
    const AmptPatchRow *point =
        job->options->point ? ampt_history_point(job->history, job->options->point, error) : NULL;
    if (*error) return false;
    if (!point && (!verdict || !verdict->gain))
        return ampt_fail(error, AMPT_ERROR_ARCHIVE, "%s has no patch to sweep: its verdict is %s",
                         job->options->folder, ampt_verdict_word(verdict));
    sweep->patch = point ? *point : (AmptPatchRow){verdict->digest, verdict->patch};
    g_autoptr(AmptEvaluation) known =
        ampt_history_recall(job->history, ampt_history_candidate(job->history, sweep->patch.digest));
    sweep->vector = g_bytes_ref(known->vector);
    return true;
}

static void clear_sweep(Sweep *sweep)
{
    g_bytes_unref(sweep->vector);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, clear_sweep)

static bool open_result(Sweep *sweep, GError **error)
{
    AmptJob *job = sweep->job;
    const AmptJobOptions *options = job->options;
    if (!ampt_archive_require(options->folder, error)) return false;
    job->archive = (options->only_input ? ampt_archive_read : ampt_archive_open)(options->folder, error);
    if (!job->archive) return false;
    job->history = ampt_archive_history(job->archive);
    if (!choose_patch(sweep, error)) return false;
    const char *path = ((const AmptSetup *)ampt_history_last(job->history, AMPT_SETUP_TABLE))->project_path;
    return options->project || g_file_test(path, G_FILE_TEST_EXISTS) ||
           ampt_fail(error, AMPT_ERROR_PROJECT, "the project of %s is not found%s%s; give --project",
                     options->folder, *path ? " at " : "", path);
}

static bool check_same_patch(const Sweep *sweep, const AmptSetup *stored, GError **error)
{
    const AmptJob *job = sweep->job;
    const char *difference = ampt_setup_program_difference(job->setup, stored);
    g_autoptr(AmptRewrite) rewrite =
        difference ? NULL : ampt_rewrite(job->program, g_bytes_get_data(sweep->vector, NULL));
    if (rewrite && g_strcmp0(rewrite->patch->str, sweep->patch.patch) != 0)
        difference = "another version of ampt";
    return !difference || ampt_fail(error, AMPT_ERROR_ARCHIVE,
                                    "the result in %s was made with %s; give --project with the project as "
                                    "it was, or tune again with "
                                    "`--from %s`",
                                    job->options->folder, difference, job->options->folder);
}

static bool take_up_result(Sweep *sweep, GError **error)
{
    AmptJob *job = sweep->job;
    if (ampt_cluster_rank(job->cluster) == 0) open_result(sweep, error);
    if (!ampt_cluster_agree(job->cluster, error)) return false;
    g_autoptr(AmptSetup) stored =
        ampt_job_broadcast(job, &ampt_tables[AMPT_SETUP_TABLE],
                           job->archive ? ampt_history_last(job->history, AMPT_SETUP_TABLE) : NULL);
    const char *path = job->options->project ? job->options->project : stored->project_path;
    if (!ampt_setup_load(job, path, error) || !ampt_setup_study(job, stored->seed, error) ||
        !ampt_setup_describe(job, stored, error))
        return false;
    if (job->archive) check_same_patch(sweep, stored, error);
    return ampt_cluster_agree(job->cluster, error);
}

/* The first so many inputs that differ from each other and from all that tuning used, less those done. */
static GArray *list_inputs(Sweep *sweep)
{
    const AmptJob *job = sweep->job;
    GArray *inputs = g_array_new(FALSE, FALSE, sizeof(guint));
    const AmptInputRange range = ampt_project_inputs(job->project, AMPT_FOR_VERDICT);
    const guint all = range.count, wanted = job->options->inputs;
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) done = g_hash_table_new(g_int_hash, g_int_equal);
    const GPtrArray *rows = ampt_history_rows(job->history, AMPT_INPUT_TABLE);
    for (guint i = 0; i < rows->len && !all; i++)
        g_hash_table_add(used, g_strdup(((const AmptInputRow *)rows->pdata[i])->description));
    rows = ampt_history_rows(job->history, AMPT_SWEPT_TABLE);
    for (guint i = 0; i < rows->len; i++) {
        AmptSwept *swept = rows->pdata[i];
        if (g_strcmp0(swept->digest, sweep->patch.digest) == 0) g_hash_table_add(done, &swept->input);
    }
    for (guint i = 0; i < (all ? all : DRAWS_FOR_EACH_INPUT * wanted) && sweep->done + inputs->len < wanted;
         i++) {
        g_autoptr(AmptInput) input = ampt_project_input(job->project, job->bench.seed,
                                                        (all ? range.first : AMPT_FIRST_SWEEP_INPUT) + i);
        if (!g_hash_table_add(used, g_strdup(input->description))) continue;
        if (g_hash_table_contains(done, &input->number))
            sweep->done++;
        else
            g_array_append_val(inputs, input->number);
    }
    return inputs;
}

static bool record_check(AmptPair pair, gpointer context, GError **error)
{
    const AmptJob *job = ((const Sweep *)context)->job;
    const AmptEvaluation *check = pair.finalist;
    const AmptRun *run = check->runs->pdata[0];
    g_autoptr(AmptInput) input = ampt_project_input(job->project, job->bench.seed, run->input);
    const AmptSwept row = {check->digest, run->input,      input->description, input->command,
                           check->island, run->outcome,    check->message,     run->errors,
                           run->share,    check->shortcuts};
    return ampt_archive_append(job->archive, AMPT_SWEPT_TABLE, &row, error);
}

static bool show_check(AmptPair pair, gpointer context, GError **error)
{
    const AmptJob *job = ((const Sweep *)context)->job;
    const AmptRun *run = pair.finalist->runs->pdata[0];
    g_autoptr(AmptInput) input = ampt_project_input(job->project, job->bench.seed, run->input);
    for (guint i = 0; i < run->errors->len; i++) {
        const AmptOutput *output = &g_array_index(job->project->outputs, AmptOutput, i);
        ampt_job_announce(job, "%s: %s %.6g, tolerance %.3g", output->label, ampt_metric_name(output->metric),
                          g_array_index(run->errors, double, i), output->tolerance);
    }
    if (run->outcome == AMPT_PASSED) ampt_job_announce(job, "`%s` passes with the patch", input->command);
    return run->outcome == AMPT_PASSED || ampt_fail(error, AMPT_ERROR_PASS_RATE, "with the patch, `%s` %s",
                                                    input->command, pair.finalist->message);
}

static bool check_again(Sweep *sweep, GError **error)
{
    const guint64 number = *sweep->job->options->only_input;
    if (!ampt_project_has_input(sweep->job->project, number))
        return ampt_fail(error, AMPT_ERROR_USAGE, "the project has no input %" G_GUINT64_FORMAT, number);
    g_autoptr(GArray) inputs =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint)), &(guint){number}, 1);
    return ampt_survey_lead(sweep->job,
                            &(AmptSurvey){sweep->vector, .inputs = inputs, .activity = "checking",
                                          .take = show_check, .context = sweep},
                            error);
}

static bool check_fresh(Sweep *sweep, GError **error)
{
    AmptJob *job = sweep->job;
    const AmptVerdict *verdict = ampt_history_last(job->history, AMPT_VERDICT_TABLE);
    const AmptAssurance given = job->options->assurance, tuned = verdict ? verdict->asked : given;
    const AmptSweep request = {
        sweep->patch.digest, job->options->inputs,
        ampt_assurance((AmptAssurance){given.pass_rate > 0 ? given.pass_rate : tuned.pass_rate,
                                       given.confidence > 0 ? given.confidence : tuned.confidence})};
    g_autoptr(GArray) inputs = list_inputs(sweep);
    const guint ranks = ampt_cluster_size(job->cluster);
    ampt_job_announce(job, "sweeping: %u inputs done and %u to go, %u rank%s, %s", sweep->done, inputs->len,
                      ranks, ranks == 1 ? "" : "s", job->setup->device);
    return ampt_archive_append(job->archive, AMPT_SWEEP_TABLE, &request, error) &&
           ampt_survey_lead(job,
                            &(AmptSurvey){sweep->vector, .inputs = inputs, .all_ranks = true,
                                          .activity = "checking", sweep->done, record_check, sweep},
                            error);
}

/* Proves the short cuts on the original, as a search does. */
static void prepare_shortcuts(AmptJob *job, GError **error)
{
    if (job->options->no_shortcuts || !ampt_program_times_kernels(job->program) ||
        job->options->inputs < (guint64)LEAST_INPUTS_TO_HOST * ampt_cluster_size(job->cluster))
        return;
    g_autoptr(AmptEvaluation) baseline = ampt_job_baseline(job);
    g_autoptr(GArray) first = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint)), 1);
    if (ampt_evaluator_begin(job->evaluator, first, true, baseline, error) && baseline->message)
        ampt_job_announce(job, "%s", baseline->message);
}

bool ampt_sweep(AmptCluster *cluster, const AmptJobOptions *options, AmptArchive **archive, GError **error)
{
    g_auto(AmptJob) job = {.options = options, .cluster = cluster, .start_seconds = ampt_now_seconds()};
    g_auto(Sweep) sweep = {.job = &job};
    if (!take_up_result(&sweep, error)) return false;
    if (!options->only_input) ampt_setup_record_ranks(&job, error);
    if (!*error) prepare_shortcuts(&job, error);
    if (!ampt_cluster_agree(cluster, error)) return false;
    if (job.archive) {
        (options->only_input ? check_again : check_fresh)(&sweep, error);
        ampt_survey_dismiss(&job);
    } else {
        ampt_survey_serve(&job);
    }
    return options->only_input ? ampt_cluster_agree(cluster, error) : ampt_job_finish(&job, archive, error);
}
