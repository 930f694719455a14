/* The steps of a job. Each ends in an agreement, so that an error on one rank leaves no other waiting. */
#include "ampt/tune.h"

#include "ampt/files.h"
#include "tune/inheritance.h"
#include "tune/island.h"
#include "tune/limits.h"
#include "tune/setup.h"
#include "tune/survey.h"
#include "tune/verdict.h"

#include <math.h>

static const double notable_variation = 0.25; /* of the tolerance */

/* Only a new archive starts from an earlier one, which may be gone by the time of a resume. */
static bool open_archives(AmptJob *job, AmptArchive **earlier, GError **error)
{
    const AmptJobOptions *options = job->options;
    if (ampt_cluster_rank(job->cluster) == 0) job->archive = ampt_archive_open(options->folder, error);
    if (job->archive) job->history = ampt_archive_history(job->archive);
    if (job->archive && options->from && !ampt_history_last(job->history, AMPT_SETUP_TABLE))
        *earlier = ampt_archive_read(options->from, error);
    return ampt_cluster_agree(job->cluster, error);
}

static bool describe_job(AmptJob *job, const AmptSetup *stored, const AmptInheritance *inheritance,
                         GError **error)
{
    const AmptJobOptions *options = job->options;
    g_autofree char *strategy = ampt_strategy_describe(options->strategy, options->without);
    g_autofree char *named = options->reference && g_file_test(options->reference, G_FILE_TEST_IS_DIR)
                                 ? ampt_path_resolve(options->reference, NULL)
                                 : g_strdup(options->reference);
    AmptSetup given = stored ? *stored
                             : (AmptSetup){.reference = inheritance->reference,
                                           .merged_patches = inheritance->merged_patches,
                                           .used_inputs = inheritance->used_inputs};
    given.strategy = strategy;
    if (named) given.reference = named, given.merged_patches = NULL;
    return ampt_setup_describe(job, &given, error);
}

static bool take_up_archive(AmptJob *job, GError **error)
{
    g_autoptr(AmptArchive) earlier = NULL;
    if (!ampt_setup_load(job, job->options->project, error) || !open_archives(job, &earlier, error) ||
        !ampt_setup_study(job, job->options->seed, error))
        return false;
    const AmptSetup *stored = job->archive ? ampt_history_last(job->history, AMPT_SETUP_TABLE) : NULL;
    g_auto(AmptInheritance) inheritance =
        ampt_inheritance_find(job, earlier ? ampt_archive_history(earlier) : NULL);
    if (!describe_job(job, stored, &inheritance, error)) return false;
    if (stored)
        ampt_setup_match(job->setup, stored, job->options->folder, error);
    else if (job->archive && ampt_setup_begin(job, inheritance.inputs, error))
        ampt_inheritance_record(&inheritance, job->archive, error);
    if (!ampt_cluster_agree(job->cluster, error)) return false;
    guint genes, ranks = ampt_cluster_size(job->cluster);
    ampt_program_genes(job->program, &genes);
    ampt_job_announce(job, "%s: %u gene%s, %s time, %u rank%s, %s", stored ? "resuming" : "tuning", genes,
                      genes == 1 ? "" : "s", ampt_program_times_kernels(job->program) ? "kernel" : "wall",
                      ranks, ranks == 1 ? "" : "s", job->setup->device);
    return true;
}

static bool warn_of_weak_checks(AmptJob *job, GError **error)
{
    g_auto(GStrv) warnings = ampt_evaluator_warnings(job->evaluator);
    for (char **warning = warnings; *warning && ampt_job_warn(job, *warning, error); warning++) continue;
    const GArray *variations = ampt_history_totals(job->history)->variations;
    for (guint i = 0; i < variations->len && !*error; i++) {
        const AmptOutput *output = &g_array_index(job->project->outputs, AmptOutput, i);
        const double variation = g_array_index(variations, double, i);
        g_autofree char *warning = g_strdup_printf(
            "the original's own %s varies by %.2g between runs, which is close to its tolerance of %.3g",
            output->label, variation, output->tolerance);
        if (variation > notable_variation * output->tolerance) ampt_job_warn(job, warning, error);
    }
    return !*error;
}

static bool run_baselines(AmptJob *job, const AmptBriefing *briefing, GError **error)
{
    g_autoptr(AmptEvaluation) own = ampt_job_baseline(job);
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
    if (job->archive && !*error && warn_of_weak_checks(job, error) && !job->searched)
        ampt_limits_check_verdict(job, error);
    return ampt_cluster_agree(job->cluster, error);
}

static bool search(AmptJob *job, const AmptBriefing *briefing, AmptStop *stop, GError **error)
{
    const double start = ampt_now_seconds();
    AmptCoordinator *coordinator = job->archive ? ampt_coordinator_new(job, briefing->islands, error) : NULL;
    if (ampt_cluster_rank(job->cluster) < briefing->islands)
        ampt_island_search(job, briefing, coordinator, error);
    ampt_evaluator_end(job->evaluator);
    job->searching_seconds += ampt_now_seconds() - start;
    if (coordinator) *stop = ampt_coordinator_finish(coordinator);
    return ampt_cluster_agree(job->cluster, error);
}

static bool run_round(AmptJob *job, bool searching, AmptStop *stop, GError **error)
{
    g_autoptr(AmptBriefing) own = searching ? ampt_coordinator_brief(job) : NULL;
    g_autoptr(AmptBriefing) briefing = ampt_job_broadcast(job, &ampt_briefing_schema, own);
    return !briefing->islands || (run_baselines(job, briefing, error) && search(job, briefing, stop, error));
}

/* A verdict is final if nothing has been evaluated since, and the search had stalled or may not go on. */
static bool is_settled(const AmptJob *job, bool *wants_search)
{
    const AmptVerdict *verdict = ampt_history_last(job->history, AMPT_VERDICT_TABLE);
    AmptStop stop;
    const bool decided = verdict && ampt_history_ends_in_verdict(job->history);
    *wants_search = !ampt_history_open_attempt(job->history) &&
                    !(decided && (verdict->stop == AMPT_STALLED || verdict->stop == AMPT_NOT_STOPPED));
    return decided && verdict->stop != AMPT_NOT_STOPPED && (!verdict->gain || ampt_verdict_standing(job)) &&
           !(*wants_search && ampt_limits_allow_round(job, &stop));
}

/* Whether rank 0's flag is set. */
static bool share_flag(const AmptJob *job, bool flag)
{
    g_autoptr(AmptBriefing) shared =
        ampt_job_broadcast(job, &ampt_briefing_schema, &(AmptBriefing){.islands = flag});
    return shared->islands;
}

static bool run_rounds(AmptJob *job, GError **error)
{
    bool wants_search = false, open = job->archive && !is_settled(job, &wants_search);
    if (!share_flag(job, open)) return true;
    ampt_setup_record_ranks(job, error);
    while (ampt_cluster_agree(job->cluster, error) && share_flag(job, open)) {
        const AmptAttempt *last = job->archive ? ampt_history_last(job->history, AMPT_ATTEMPT_TABLE) : NULL;
        AmptStop stop = last && !wants_search ? last->stop : AMPT_STALLED;
        if (!run_round(job, wants_search && ampt_limits_allow_round(job, &stop), &stop, error)) return false;
        if (job->archive) {
            ampt_verdict_reach(job, stop, &wants_search, error);
            ampt_survey_dismiss(job);
        } else {
            ampt_survey_serve(job);
        }
        open = wants_search;
    }
    return !*error;
}

/* So that a report can give them without the project. */
static void keep_front(const AmptJob *job, GError **error)
{
    g_autoptr(GPtrArray) front = ampt_history_front(job->history);
    for (guint i = 0; i < front->len; i++) {
        g_autoptr(AmptEvaluation) known = ampt_history_recall(job->history, front->pdata[i]);
        if (ampt_history_point(job->history, known->digest, NULL)) continue;
        g_autoptr(AmptRewrite) rewrite = ampt_rewrite(job->program, g_bytes_get_data(known->vector, NULL));
        if (!ampt_archive_append(job->archive, AMPT_PATCH_TABLE,
                                 &(AmptPatchRow){known->digest, rewrite->patch->str}, error))
            return;
    }
}

bool ampt_tune(AmptCluster *cluster, const AmptJobOptions *options, AmptArchive **archive, GError **error)
{
    g_auto(AmptJob) job = {.options = options, .cluster = cluster, .start_seconds = ampt_now_seconds()};
    if (!take_up_archive(&job, error)) return false;
    job.starting_seconds = ampt_now_seconds() - job.start_seconds;
    run_rounds(&job, error);
    if (job.archive) keep_front(&job, *error ? NULL : error);
    return ampt_job_finish(&job, archive, error);
}
