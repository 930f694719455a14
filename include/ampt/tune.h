/* Whole jobs. Every rank calls these, and all succeed or fail together. Once a job has taken up its archive,
 * rank 0 gets that in `archive`, published and still locked, even if the job then fails. */
#pragma once

#include "ampt/archive.h"
#include "ampt/cluster.h"

typedef struct {
    const char *activity;
    bool news;      /* said once, where other reports only replace the one before */
    bool searching; /* the next three count */
    guint candidates, executions;
    double speedup;                       /* the best so far */
    double elapsed_seconds, left_seconds; /* the latter is NaN while it is unknown */
} AmptProgress;

typedef struct {
    const char *project, *folder;
    const char *command;     /* for the record */
    AmptAssurance assurance; /* 0 for a default */
    gboolean no_shortcuts, no_counters;
    void (*show)(const AmptProgress *progress, gpointer context); /* called on rank 0 */
    gpointer context;

    /* For tuning. */
    guint64 seed;
    guint64 budget;            /* 0 for none */
    double time_limit_seconds; /* 0 for none */
    const char *strategy;
    guint without; /* of AmptAid */
    const char *from, *reference;

    /* For a sweep, which finds the project in the archive unless it is given. */
    guint64 inputs;
    const char *point;         /* the start of a digest on the front, in place of the verdict's patch */
    const guint64 *only_input; /* this number is checked again, and nothing is recorded */
} AmptJobOptions;

typedef bool AmptJobFunction(AmptCluster *cluster, const AmptJobOptions *options, AmptArchive **archive,
                             GError **error);

/* Rounds of search on every rank, each followed by an attempt at a verdict. */
AmptJobFunction ampt_tune;
/* Checks the verdict's patch on fresh inputs. */
AmptJobFunction ampt_sweep;
