/* What the parts of a job share. */
#pragma once

#include "ampt/evaluate.h"
#include "ampt/tune.h"

typedef struct {
    const AmptTuneOptions *options;
    AmptCluster *cluster;
    AmptProject *project;
    AmptOriginal *original;
    AmptProgram *program;
    AmptWorkload *workload;
    GArray *shares; /* of its parts in the original's time on this rank */
    AmptBench bench;
    AmptEvaluator *evaluator;
    AmptSetup *setup;
    double start_seconds;
    double starting_seconds, searching_seconds; /* spent so far */

    /* Only on rank 0. */
    AmptArchive *archive;
    const AmptHistory *history;
    guint baselined_inputs; /* so many search inputs have had their baseline in this job */
    guint holdout_tries;    /* in this job */
    bool searched;          /* this job has had a candidate evaluated */
} AmptJob;

/* Every rank gives one row of a table, and gets them all. */
GPtrArray *ampt_job_gather(const AmptJob *job, AmptTable table, gconstpointer own);

/* The rest is for rank 0. */

void ampt_job_show(const AmptJob *job, const char *activity, double left_seconds);
G_GNUC_PRINTF(2, 3) void ampt_job_announce(const AmptJob *job, const char *format, ...);

/* Records that an input joins the search (`holdout` 0) or a held-out test. */
bool ampt_job_use_input(AmptJob *job, guint number, guint holdout, GError **error);

/* The executions that the budget still allows. */
guint64 ampt_job_budget_left(const AmptJob *job);
/* How long the search may go on, so that the verdict fits the time limit too. */
double ampt_job_search_seconds_left(const AmptJob *job);
/* Whether the limits allow another round. If not, `stop` says which does not. */
bool ampt_job_may_search(const AmptJob *job, AmptStop *stop);
