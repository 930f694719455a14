#include "tune/job.h"

#include <math.h>

void ampt_job_clear(AmptJob *job)
{
    g_clear_pointer(&job->evaluator, ampt_evaluator_free);
    g_clear_pointer(&job->probe, ampt_record_free);
    g_clear_pointer(&job->store, g_free);
    g_clear_pointer(&job->setup, ampt_record_free);
    g_clear_pointer(&job->shares, g_array_unref);
    g_clear_pointer(&job->workload, ampt_workload_free);
    g_clear_pointer(&job->reference, ampt_workspace_free);
    g_clear_pointer(&job->program, ampt_program_free);
    g_clear_pointer(&job->original, ampt_original_free);
    g_clear_pointer(&job->project, ampt_project_free);
    g_clear_pointer(&job->archive, ampt_archive_close);
}

AmptEvaluation *ampt_job_baseline(const AmptJob *job)
{
    AmptEvaluation *baseline = ampt_evaluation_new(&job->bench, NULL, "", AMPT_BASELINE);
    baseline->island = ampt_cluster_rank(job->cluster);
    return baseline;
}

GPtrArray *ampt_job_gather(const AmptJob *job, AmptTable table, gconstpointer own)
{
    g_autoptr(GBytes) packed = ampt_record_pack(&ampt_tables[table], own);
    g_autoptr(GPtrArray) all = ampt_cluster_exchange(job->cluster, packed);
    GPtrArray *rows = g_ptr_array_new_with_free_func(ampt_record_free);
    for (guint rank = 0; rank < all->len; rank++)
        g_ptr_array_add(rows, ampt_record_unpack(&ampt_tables[table], all->pdata[rank]));
    return rows;
}

gpointer ampt_job_broadcast(const AmptJob *job, const AmptSchema *schema, gconstpointer record)
{
    g_autoptr(GBytes) packed = record && ampt_cluster_rank(job->cluster) == 0
                                   ? ampt_record_pack(schema, record)
                                   : g_bytes_new(NULL, 0);
    g_autoptr(GPtrArray) all = ampt_cluster_exchange(job->cluster, packed);
    return ampt_record_unpack(schema, all->pdata[0]);
}

bool ampt_job_finish(AmptJob *job, AmptArchive **archive, GError **error)
{
    if (job->archive && ampt_history_last(job->history, AMPT_SETUP_TABLE) &&
        ampt_archive_publish(job->archive, *error ? NULL : error))
        *archive = g_steal_pointer(&job->archive);
    return ampt_cluster_agree(job->cluster, error);
}

static void report(const AmptJob *job, const char *activity, bool news, double left_seconds)
{
    if (!job->history) return;
    const AmptProgress progress = {.activity = activity,
                                   .news = news,
                                   .searching = job->options->strategy,
                                   .candidates = ampt_history_candidates(job->history)->len,
                                   .executions = ampt_history_executions(job->history),
                                   .speedup = 1 / ampt_history_best_ratio(job->history),
                                   .elapsed_seconds = ampt_now_seconds() - job->start_seconds,
                                   .left_seconds = left_seconds};
    job->options->show(&progress, job->options->context);
}

void ampt_job_show(const AmptJob *job, const char *activity, double left_seconds)
{
    report(job, activity, false, left_seconds);
}

void ampt_job_announce(const AmptJob *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    report(job, text, true, NAN);
}

const AmptRun *ampt_job_typical_run(const AmptJob *job)
{
    const AmptEvaluation *baseline = ampt_history_totals(job->history)->first_baseline;
    return job->probe ? job->probe : baseline ? baseline->runs->pdata[0] : NULL;
}

double ampt_job_pair_seconds(const AmptJob *job, const AmptRun *run)
{
    const bool builds =
        job->project->build_varies && !ampt_project_inputs(job->project, AMPT_FOR_VERDICT).count;
    return 2 * (run->wall_seconds + (builds ? ampt_original_build_seconds(job->original) : 0)) +
           run->reference_seconds;
}

bool ampt_job_warn(AmptJob *job, const char *warning, GError **error)
{
    const GPtrArray *given = ampt_history_rows(job->history, AMPT_WARNING_TABLE);
    for (guint i = 0; i < given->len; i++)
        if (g_str_equal(((const AmptWarning *)given->pdata[i])->text, warning)) return true;
    ampt_job_announce(job, "warning: %s", warning);
    return ampt_archive_append(job->archive, AMPT_WARNING_TABLE, &(AmptWarning){(char *)warning}, error);
}

bool ampt_job_use_input(AmptJob *job, guint number, guint holdout, GError **error)
{
    g_autoptr(AmptInput) input = ampt_project_input(job->project, job->bench.seed, number);
    return ampt_archive_append(job->archive, AMPT_INPUT_TABLE,
                               &(AmptInputRow){number, holdout, input->description}, error);
}

bool ampt_job_record_pair(AmptJob *job, AmptPair pair, GError **error)
{
    AmptEvaluation *evaluations[] = {pair.original, pair.finalist};
    for (guint i = 0; i < G_N_ELEMENTS(evaluations); i++)
        if (evaluations[i]->runs->len || evaluations[i]->message)
            ampt_archive_append(job->archive, AMPT_EVALUATION_TABLE, evaluations[i], *error ? NULL : error);
    return !*error;
}
