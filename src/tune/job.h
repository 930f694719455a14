/* What the parts of a job share. */
#pragma once

#include "ampt/evaluate.h"
#include "ampt/tune.h"

typedef struct {
    const AmptJobOptions *options;
    AmptCluster *cluster;
    AmptProject *project;
    AmptOriginal *original;
    AmptProgram *program;
    AmptWorkspace *reference;
    AmptWorkload *workload;
    GArray *shares; /* of its parts in the original's time on this rank */
    AmptBench bench;
    AmptEvaluator *evaluator;
    AmptSetup *setup;
    char *store;
    double start_seconds;
    double starting_seconds, searching_seconds; /* spent so far */

    /* Only on rank 0. */
    AmptArchive *archive;
    const AmptHistory *history;
    AmptRun *probe;         /* of the original on a validation input, if the project has those */
    guint baselined_inputs; /* so many search inputs have had their baseline in this job */
    guint holdout_tries;    /* in this job */
    bool searched;          /* this job has had a candidate evaluated */
} AmptJob;

void ampt_job_clear(AmptJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AmptJob, ampt_job_clear)

/* An evaluation of the original on this rank, without runs. */
AmptEvaluation *ampt_job_baseline(const AmptJob *job);

/* Every rank calls the next three. */

/* Each gives one row of a table, and gets them all. */
GPtrArray *ampt_job_gather(const AmptJob *job, AmptTable table, gconstpointer own);
/* Each gets a copy of rank 0's record. Any other rank's is not looked at. */
gpointer ampt_job_broadcast(const AmptJob *job, const AmptSchema *schema, gconstpointer record);
/* Publishes the archive, and hands it over. */
bool ampt_job_finish(AmptJob *job, AmptArchive **archive, GError **error);

/* The rest is for rank 0. */

void ampt_job_show(const AmptJob *job, const char *activity, double left_seconds);
G_GNUC_PRINTF(2, 3) void ampt_job_announce(const AmptJob *job, const char *format, ...);
/* A run of the original like those that the verdict makes; NULL while there is none. */
const AmptRun *ampt_job_typical_run(const AmptJob *job);
/* How long it and a finalist take for one input. */
double ampt_job_pair_seconds(const AmptJob *job, const AmptRun *run);
/* Announces and records it, unless it has been given before. */
bool ampt_job_warn(AmptJob *job, const char *warning, GError **error);

/* Also after an error, so that no run that was made goes unrecorded. */
bool ampt_job_record_pair(AmptJob *job, AmptPair pair, GError **error);
/* Records that an input joins the search (`holdout` 0) or a held-out test. */
bool ampt_job_use_input(AmptJob *job, guint number, guint holdout, GError **error);
