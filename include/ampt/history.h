/* Everything that the jobs on one output folder did, as tables that only grow, and what follows from them.
 * Archives store the fields and the enums by position, so new ones go at the end. */
#pragma once

#include "ampt/record.h"
#include "ampt/search.h"

typedef enum {
    AMPT_PASSED,
    AMPT_OUTPACED, /* accurate on the inputs that it ran, but too slow to be worth the others */
    AMPT_INACCURATE,
    AMPT_NOT_FINITE,
    AMPT_BUILD_FAILED,
    AMPT_CRASHED,
    AMPT_TIMED_OUT,
    AMPT_NO_OUTPUT,
    AMPT_WRONG_COUNT,
    AMPT_CUDA_ERROR,
    AMPT_FEWER_LAUNCHES,
    AMPT_NO_TRACE,
    AMPT_OUTCOME_COUNT,
} AmptOutcome;

/* The first two belong to the search and count against its budget; the others belong to the verdict. */
typedef enum {
    AMPT_BASELINE,
    AMPT_SEARCH,
    AMPT_RECHECK,
    AMPT_TIMING,
    AMPT_HOLDOUT,
    AMPT_PHASE_COUNT
} AmptPhase;

typedef enum { AMPT_STALLED, AMPT_OUT_OF_BUDGET, AMPT_OUT_OF_TIME, AMPT_OUT_OF_TRIES } AmptStop;

extern const char *const ampt_outcome_names[], *const ampt_phase_names[], *const ampt_stop_names[];

/* What a resumed job must agree on, and the project file. */
typedef struct {
    char *settings_digest, *source_digest, *genes_digest, *compile_lines;
    char *device;
    guint64 seed;
    char *timed, *scope; /* "kernels" or "wall"; "random" or "fixed" */
    char *project_file;
    char *strategy; /* and what it does without */
} AmptSetup;

typedef struct {
    char *name, *kind, *file;
    guint line;
    char *function;
    guint original, levels;
} AmptGeneRow;

typedef struct {
    char *name, *metric;
    double tolerance;
} AmptOutputRow;

/* One rank of one job. */
typedef struct {
    char *started, *command, *version;
    guint rank;
    char *host, *gpu, *gpu_uuid;
    guint cores;
} AmptRankRow;

typedef struct {
    guint number;
    guint holdout; /* 0 if it joins the search, or else which held-out test it is for, from 1 */
    char *description;
} AmptInputRow;

typedef struct {
    guint input;
    AmptOutcome outcome;
    GArray *errors; /* for each output */
    double share;   /* the largest error over its tolerance */
    double wall_seconds, kernel_seconds;
    double device_seconds; /* for which it had the GPU to itself */
    guint64 launches;
    double ratio;         /* its time over the original's on that input and device; NaN unless it was timed */
    GArray *kernel_times; /* seconds in each of ampt_program_kernels; kept only for the search */
} AmptRun;

/* How an evaluation of the search saved time. */
typedef enum {
    AMPT_REPLAYED = 1,  /* built by repeating the compilers' own steps, not by the project's command */
    AMPT_HOSTED = 2,    /* run in a process that keeps its CUDA context */
    AMPT_SAME_CODE = 4, /* not run: its runs are those of an earlier candidate with the same machine code */
} AmptShortcut;

/* The runs of one build. */
typedef struct {
    GBytes *vector;
    char *digest; /* of the patch; "" for the original */
    guint island, generation;
    AmptPhase phase;
    AmptOutcome outcome;
    char *message; /* why it failed */
    double build_seconds;
    double judge_seconds; /* spent on reading and comparing outputs */
    guint shortcuts;      /* of AmptShortcut */
    GPtrArray *runs;
} AmptEvaluation;

typedef struct {
    guint source, destination, generation;
    GBytes *vector;
} AmptMigration;

typedef struct {
    guint gain;
    char *reason;
    AmptStop stop;
    GBytes *vector;
    char *digest, *patch;
    /* Speed-ups with their ranges, and median times. Kernel figures are NaN without kernels. */
    double kernel_speedup, kernel_low, kernel_high, kernel_original_seconds, kernel_tuned_seconds;
    double program_speedup, program_low, program_high, program_original_seconds, program_tuned_seconds;
    guint holdout_inputs, holdout_passed;
    GArray *worst_errors; /* for each output, over the held-out inputs */
    /* By the clock, in the job that reached it. Starting includes the baselines. */
    double starting_seconds, searching_seconds, validating_seconds;
} AmptVerdict;

typedef enum {
    AMPT_SETUP_TABLE,
    AMPT_GENE_TABLE,
    AMPT_OUTPUT_TABLE,
    AMPT_RANK_TABLE,
    AMPT_INPUT_TABLE,
    AMPT_EVALUATION_TABLE,
    AMPT_MIGRATION_TABLE,
    AMPT_VERDICT_TABLE,
    AMPT_TABLE_COUNT,
} AmptTable;

extern const AmptSchema ampt_tables[AMPT_TABLE_COUNT], ampt_run_schema;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptRun, ampt_record_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptEvaluation, ampt_record_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptVerdict, ampt_record_free)

/* All that is known of one patch. */
typedef struct {
    GBytes *vector;
    const char *digest;
    GPtrArray *runs;
    bool failed;
    AmptScore score;
    guint last_evaluation; /* its row, plus one */
} AmptCandidate;

typedef struct AmptHistory AmptHistory;
AmptHistory *ampt_history_new(void);
void ampt_history_free(AmptHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptHistory, ampt_history_free)

/* Takes a row that ampt_record_new or ampt_record_unpack made. */
void ampt_history_add(AmptHistory *history, AmptTable table, gpointer row);
const GPtrArray *ampt_history_rows(const AmptHistory *history, AmptTable table);
/* NULL if the table is empty. */
gconstpointer ampt_history_last(const AmptHistory *history, AmptTable table);

/* The original is not among the candidates. */
const GPtrArray *ampt_history_candidates(const AmptHistory *history);
const AmptCandidate *ampt_history_candidate(const AmptHistory *history, const char *digest);
/* The candidates that have not failed and may be faster than the original, fastest first. */
GPtrArray *ampt_history_contenders(const AmptHistory *history);
/* Of the fastest candidate that passed on every search input, or else 1. */
double ampt_history_best_ratio(const AmptHistory *history);

/* The accurate and inaccurate candidates that none beats in both time and error, fastest first. */
GPtrArray *ampt_history_front(const AmptHistory *history);

/* Divides `ratio` among the kernels and the rest as these runs do: an array of double, empty if none was
 * timed. */
GArray *ampt_runs_parts(const GPtrArray *runs, double ratio, guint kernel_count);

/* The numbers of the search inputs that a candidate has not run; all of them for NULL. The one that has
 * failed most candidates comes first. */
GArray *ampt_history_missing_inputs(const AmptHistory *history, const AmptCandidate *candidate);
/* Whether more runs on the search inputs could still change what the search should think of it. */
bool ampt_history_is_open(const AmptHistory *history, const AmptCandidate *candidate);

guint ampt_history_runs(const AmptHistory *history, AmptPhase phase);
/* The runs that count against the budget. */
guint ampt_history_executions(const AmptHistory *history);
guint ampt_history_holdout_tries(const AmptHistory *history);
/* The first input number that has not been used. */
guint ampt_history_fresh_input(const AmptHistory *history);
/* Whether nothing has happened since the last verdict. */
bool ampt_history_ends_in_verdict(const AmptHistory *history);
