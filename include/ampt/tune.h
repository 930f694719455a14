/* A whole job: rounds of search on every rank, each followed by an attempt at a verdict on rank 0. */
#pragma once

#include "ampt/archive.h"
#include "ampt/cluster.h"

typedef struct {
    const char *activity;
    bool news; /* said once, where other reports only replace the one before */
    guint candidates, executions;
    double speedup;                       /* the best so far */
    double elapsed_seconds, left_seconds; /* the latter is NaN while it is unknown */
} AmptProgress;

typedef struct {
    const char *project, *folder;
    const char *command; /* for the record */
    guint64 seed;
    guint64 budget;            /* 0 for none */
    double time_limit_seconds; /* 0 for none */
    const char *strategy;
    guint without; /* of AmptAid */
    gboolean no_shortcuts;
    void (*show)(const AmptProgress *progress, gpointer context); /* called on rank 0 */
    gpointer context;
} AmptTuneOptions;

/* Every rank calls this, and all succeed or fail together. Once the job has taken up its archive, rank 0 gets
 * that in `archive`, published and still locked, even if the job then fails. */
bool ampt_tune(AmptCluster *cluster, const AmptTuneOptions *options, AmptArchive **archive, GError **error);
