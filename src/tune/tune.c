/* The steps of a job. Each ends in an agreement, so that an error on one rank leaves no other waiting. */
#include "ampt/tune.h"

#include "ampt/statistics.h"
#include "tune/island.h"
#include "tune/setup.h"
#include "tune/verdict.h"

#include <math.h>

static void clear_job(AmptJob *job)
{
    g_clear_pointer(&job->evaluator, ampt_evaluator_free);
    g_clear_pointer(&job->setup, ampt_record_free);
    g_clear_pointer(&job->shares, g_array_unref);
    g_clear_pointer(&job->workload, ampt_workload_free);
    g_clear_pointer(&job->program, ampt_program_free);
    g_clear_pointer(&job->original, ampt_original_free);
    g_clear_pointer(&job->project, ampt_project_free);
    g_clear_pointer(&job->archive, ampt_archive_close);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AmptJob, clear_job)

static bool open_job(AmptJob *job, GError **error)
{
    job->bench.placement = ampt_cluster_place(job->cluster, error);
    if (!job->bench.placement) return false;
    job->project = ampt_project_load(job->options->project, *job->bench.placement->gpu.uuid, error);
    if (job->project && ampt_cluster_rank(job->cluster) == 0)
        job->archive = ampt_archive_open(job->options->folder, error);
    if (job->archive) job->history = ampt_archive_history(job->archive);
    return ampt_cluster_agree(job->cluster, error);
}

/* Every rank does this for itself, since nodes need share no folder but the project's. */
static bool study_program(AmptJob *job, GError **error)
{
    ampt_job_announce(job, "building and analyzing a copy of %s", job->project->root);
    job->original = ampt_original_build(job->project, job->options->folder, error);
    if (job->original && ampt_original_trace(job->original, job->bench.placement->cores, error))
        job->program = ampt_original_analyze(job->original, error);
    if (!ampt_cluster_agree(job->cluster, error)) return false;
    job->bench =
        (AmptBench){job->project, job->original, job->program, job->bench.placement, job->options->seed};
    job->workload = ampt_workload_new(job->program);
    job->evaluator = ampt_evaluator_new(&job->bench);
    job->setup = ampt_setup_describe(job);
    return true;
}

static bool take_up_archive(AmptJob *job, GError **error)
{
    const AmptSetup *stored = job->archive ? ampt_history_last(job->history, AMPT_SETUP_TABLE) : NULL;
    if (stored)
        ampt_setup_match(job->setup, stored, job->options->folder, error);
    else if (job->archive)
        ampt_setup_begin(job, error);
    if (!ampt_cluster_agree(job->cluster, error)) return false;
    guint genes;
    ampt_program_genes(job->program, &genes);
    const guint ranks = ampt_cluster_size(job->cluster);
    ampt_job_announce(job, "%s: %u gene%s, %s time, %u rank%s, %s", stored ? "resuming" : "tuning", genes,
                      genes == 1 ? "" : "s", ampt_program_times_kernels(job->program) ? "kernel" : "wall",
                      ranks, ranks == 1 ? "" : "s", job->setup->device);
    return true;
}

/* Rank 0 says whether there is to be a round. */
static AmptBriefing *share_briefing(const AmptJob *job, bool searching)
{
    g_autoptr(AmptBriefing) own =
        searching ? ampt_coordinator_brief(job) : ampt_record_new(&ampt_briefing_schema);
    g_autoptr(GBytes) packed = ampt_record_pack(&ampt_briefing_schema, own);
    g_autoptr(GPtrArray) all = ampt_cluster_exchange(job->cluster, packed);
    return ampt_record_unpack(&ampt_briefing_schema, all->pdata[0]);
}

static bool run_baselines(AmptJob *job, const AmptBriefing *briefing, GError **error)
{
    g_autoptr(AmptEvaluation) own = ampt_evaluation_new(&job->bench, NULL, "", AMPT_BASELINE);
    own->island = ampt_cluster_rank(job->cluster);
    ampt_job_show(job, "running the original", NAN);
    const double start = ampt_now_seconds();
    if (own->island < briefing->islands)
        ampt_evaluator_begin(job->evaluator, briefing->inputs, briefing->shortcuts, own, error);
    if (!ampt_cluster_agree(job->cluster, error)) return false;
    if (own->message && !job->baselined_inputs) ampt_job_announce(job, "%s", own->message);
    job->starting_seconds += ampt_now_seconds() - start;
    if (!job->shares && own->runs->len)
        job->shares = ampt_runs_parts(own->runs, 1, job->workload->part_count - 1);
    job->baselined_inputs = briefing->inputs->len;

    g_autoptr(GPtrArray) all = ampt_job_gather(job, AMPT_EVALUATION_TABLE, own);
    if (job->archive && !ampt_history_last(job->history, AMPT_SETUP_TABLE))
        ampt_archive_append(job->archive, AMPT_SETUP_TABLE, job->setup, error);
    for (guint rank = 0; job->archive && rank < briefing->islands && !*error; rank++)
        ampt_archive_append(job->archive, AMPT_EVALUATION_TABLE, all->pdata[rank], error);
    return ampt_cluster_agree(job->cluster, error);
}

static bool search(AmptJob *job, const AmptBriefing *briefing, AmptStop *stop, GError **error)
{
    const double limit = job->options->time_limit_seconds;
    if (job->archive && !job->searched && limit > 0 && ampt_verdict_estimate_seconds(job) > limit)
        ampt_job_announce(
            job,
            "the verdict alone needs about %.0f s, so the job will pass its time limit; smaller "
            "inputs or fewer holdout-inputs shorten it",
            ampt_verdict_estimate_seconds(job));
    const double start = ampt_now_seconds();
    AmptCoordinator *coordinator = job->archive ? ampt_coordinator_new(job, briefing->islands, error) : NULL;
    if (ampt_cluster_rank(job->cluster) < briefing->islands)
        ampt_island_search(job, briefing, coordinator, error);
    ampt_evaluator_end(job->evaluator);
    job->searching_seconds += ampt_now_seconds() - start;
    if (coordinator) *stop = ampt_coordinator_finish(coordinator);
    return ampt_cluster_agree(job->cluster, error);
}

/* A verdict is final if nothing has been evaluated since, and the search had stalled or may not go on. */
static bool is_settled(const AmptJob *job)
{
    const AmptVerdict *verdict = ampt_history_last(job->history, AMPT_VERDICT_TABLE);
    AmptStop stop;
    return verdict && ampt_history_ends_in_verdict(job->history) &&
           (verdict->stop == AMPT_STALLED || !ampt_job_may_search(job, &stop));
}

static bool run_rounds(AmptJob *job, GError **error)
{
    bool open = job->archive && !is_settled(job);
    for (bool first = true;; first = false) {
        AmptStop stop = AMPT_STALLED;
        g_autoptr(AmptBriefing) briefing = share_briefing(job, open && ampt_job_may_search(job, &stop));
        if (briefing->islands && first) ampt_setup_record_ranks(job, error);
        if (!ampt_cluster_agree(job->cluster, error)) return false;
        if (briefing->islands &&
            !(run_baselines(job, briefing, error) && search(job, briefing, &stop, error)))
            return false;
        bool reopened = false;
        if (open) ampt_verdict_reach(job, stop, &reopened, error);
        if (!ampt_cluster_agree(job->cluster, error) || !briefing->islands) return !*error;
        open = reopened;
    }
}

bool ampt_tune(AmptCluster *cluster, const AmptTuneOptions *options, AmptArchive **archive, GError **error)
{
    g_auto(AmptJob) job = {.options = options, .cluster = cluster, .start_seconds = ampt_now_seconds()};
    if (!open_job(&job, error) || !study_program(&job, error) || !take_up_archive(&job, error)) return false;
    job.starting_seconds = ampt_now_seconds() - job.start_seconds;
    run_rounds(&job, error);
    if (job.archive && ampt_history_last(job.history, AMPT_SETUP_TABLE) &&
        ampt_archive_publish(job.archive, *error ? NULL : error))
        *archive = g_steal_pointer(&job.archive);
    return ampt_cluster_agree(cluster, error);
}
