/* Builds, runs, times and compares. A candidate that fails is a result; an error is about the original
 * program or the machine. */
#pragma once

#include "ampt/gpu.h"
#include "ampt/history.h"
#include "ampt/workspace.h"

/* What evaluations work with. It must outlive them. */
typedef struct {
    const AmptProject *project;
    const AmptOriginal *original;
    const AmptProgram *program;
    const AmptPlacement *placement;
    guint64 seed;
    const AmptWorkspace *reference; /* the revision that gives the right values; NULL for the original */
    const char *store;              /* a folder for the original's outputs on validation inputs, or NULL */
} AmptBench;

/* The least relative change of time that is taken for real. */
double ampt_bench_resolution(const AmptBench *bench);
/* The time that the search is about. */
double ampt_run_seconds(const AmptBench *bench, const AmptRun *run);
/* For kernels, those of this kind of GPU, which are measured once and kept in the user's cache. */
AmptPrices ampt_bench_prices(const AmptBench *bench);
/* For one island, and without a strategy. `shares` is the original's ampt_runs_parts. */
AmptSearchSpace ampt_bench_space(const AmptBench *bench, const AmptWorkload *workload, const GArray *shares);

/* What names a candidate: the checksum of its patch, or "" if that is empty. */
char *ampt_patch_digest(const AmptRewrite *rewrite);

/* An evaluation without runs; of the original, if `vector` is NULL. */
AmptEvaluation *ampt_evaluation_new(const AmptBench *bench, GBytes *vector, const char *digest,
                                    AmptPhase phase);

/* The search's pipeline: it builds on all of the rank's cores, while what is ready runs. */
typedef struct AmptEvaluator AmptEvaluator;
AmptEvaluator *ampt_evaluator_new(const AmptBench *bench);
/* Waits for the tasks that it has. */
void ampt_evaluator_free(AmptEvaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptEvaluator, ampt_evaluator_free)

/* The original runs so often on each input, and at most so many more times in all to check the short cuts. */
enum { AMPT_BASELINE_RUNS = 2, AMPT_CHECK_RUNS = 3 };

/* Starts a round. Times the original and keeps its outputs, on those of the inputs that are new. The runs go
 * to `record`, and so does the reason if a short cut cannot be taken. Once forbidden, short cuts stay so. */
bool ampt_evaluator_begin(AmptEvaluator *evaluator, const GArray *inputs, bool shortcuts,
                          AmptEvaluation *record, GError **error);
/* What the original's outputs show about the checks, as sentences. */
char **ampt_evaluator_warnings(const AmptEvaluator *evaluator);
/* Whether its runs are hosted. */
bool ampt_evaluator_hosts(const AmptEvaluator *evaluator);
/* Frees the GPU, once every task has been collected. */
void ampt_evaluator_end(AmptEvaluator *evaluator);

typedef struct {
    AmptEvaluation *evaluation; /* is filled in */
    const AmptRewrite *rewrite;
    GArray *inputs; /* run in this order, up to the first failure */
    double bar;     /* a ratio above this makes it outpaced */
    /* If given, gets a run of the original after a fault, which tells a bad candidate from a bad machine. */
    AmptEvaluation *control;
    GError *error;
} AmptTask;

/* The task is the evaluator's until it is collected. */
void ampt_evaluator_submit(AmptEvaluator *evaluator, AmptTask *task);
/* NULL if none ends within that time. */
AmptTask *ampt_evaluator_collect(AmptEvaluator *evaluator, double wait_seconds);
/* How many tasks keep the device busy. More would only be proposed on older knowledge. */
guint ampt_evaluator_depth(AmptEvaluator *evaluator);

/* A finalist, built from its patch in a clean copy and run beside the original. Each call appends to two
 * evaluations: the original's and the finalist's. */
typedef struct AmptTrial AmptTrial;

typedef struct {
    AmptEvaluation *original, *finalist;
} AmptPair;

AmptPair ampt_pair_new(const AmptBench *bench, GBytes *vector, const char *digest, AmptPhase phase);
void ampt_pair_clear(AmptPair *pair);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AmptPair, ampt_pair_clear)

/* If the patch does not build, `record` says so. */
AmptTrial *ampt_trial_new(const AmptBench *bench, const AmptRewrite *rewrite, AmptEvaluation *record,
                          GError **error);
void ampt_trial_free(AmptTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptTrial, ampt_trial_free)

typedef enum { AMPT_TIME_KERNELS, AMPT_TIME_PROGRAM } AmptClock;

/* One run of each. The rest of the node must be idle. */
bool ampt_trial_time(AmptTrial *trial, guint input, AmptClock clock, AmptPair pair, GError **error);

/* Lets checks take the evaluator's short cuts for the original and, if `rewrite` is given, for the finalist.
 * A check that fails is repeated without them. */
void ampt_trial_hasten(AmptTrial *trial, const AmptEvaluator *evaluator, const AmptRewrite *rewrite);

/* The original's run on the first validation input; `record` gets it unless it was kept from before. A
 * time-out of 0 leaves the project's. */
AmptRun *ampt_trial_probe(const AmptBench *bench, double timeout_seconds, AmptEvaluation *record,
                          GError **error);

/* Checks accuracy only, beside other checks. */
void ampt_trial_submit(AmptTrial *trial, guint input);
/* Returns whether a check ended within that time. */
bool ampt_trial_collect(AmptTrial *trial, double wait_seconds, AmptPair pair, GError **error);
/* How many checks a rank should have under way, if the node's other ranks check too or if they do not. */
guint ampt_trial_width(const AmptBench *bench, bool with_others);

const AmptWorkspace *ampt_trial_workspace(const AmptTrial *trial);

/* An AmptProfile for each kernel of the original, if asked for, and of any patch's clean build. */
GPtrArray *ampt_profile_kernels(const AmptBench *bench, const AmptWorkspace *patched, const char *digest,
                                guint input, bool with_original, bool with_counters, GError **error);
