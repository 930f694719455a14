/* Everything that the jobs on one output folder did, as tables that only grow, and what follows from them.
 * Archives store the fields and the enums by position, so new ones go at the end. */
#pragma once

#include "ampt/record.h"
#include "ampt/search.h"
#include "ampt/statistics.h"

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
    AMPT_WRONG_TEXT, /* it did not print what it must, or printed what it must not */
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

typedef enum {
    AMPT_STALLED,
    AMPT_OUT_OF_BUDGET,
    AMPT_OUT_OF_TIME,
    AMPT_OUT_OF_TRIES,
    AMPT_NOT_STOPPED
} AmptStop;

/* What became of the patch that a job took over. */
typedef enum { AMPT_NO_PREVIOUS, AMPT_KEPT, AMPT_REPLACED, AMPT_MERGED, AMPT_DROPPED } AmptFate;

extern const char *const ampt_outcome_names[], *const ampt_phase_names[], *const ampt_stop_names[],
                                                                              *const ampt_fate_names[];

/* The least share of inputs that a patch must pass, and how sure that must be. */
typedef struct {
    double pass_rate, confidence;
} AmptAssurance;

/* `wanted`, with the default of 95% for a part that is 0. */
AmptAssurance ampt_assurance(AmptAssurance wanted);

/* What a resumed job must agree on, and the project file. */
typedef struct {
    char *settings_digest, *source_digest, *genes_digest, *compile_lines;
    char *device;
    guint64 seed;
    char *timed, *scope; /* "kernels", "wall" or "figure"; "random" or "fixed" */
    char *project_file;
    char *strategy; /* and what it does without */
    char *project_path;
    /* What accuracy is judged against, if not the original: a folder or a git revision, or else the original
     * without the merged patches, which stand latest first with a form feed's line after each. */
    char *reference, *merged_patches, *reference_digest;
    guint used_inputs; /* the numbers below this have served earlier jobs */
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

typedef struct {
    char *name, *file;
    guint line;
    char *reason;
} AmptPinRow;

typedef struct {
    char *name;
} AmptKernelRow;

/* One kernel of one build. A figure that could not be had is NaN. */
typedef struct {
    char *digest, *kernel;
    double seconds;
    guint64 launches;
    char *bound; /* "arithmetic", "bandwidth", "latency", "launches", or "" */
    double registers, stack_bytes, occupancy, fp64_instructions, fp64_casts;
    /* From the GPU's counters, as shares. */
    double arithmetic_use, bandwidth_use, divergence, coalescing, imbalance, l1_hits, l2_hits;
    char *obstacle; /* why figures are missing */
} AmptProfile;

/* Of a candidate that has been on the front. */
typedef struct {
    char *digest, *patch;
} AmptPatchRow;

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
    double reference_seconds; /* of the reference revision's run that went before the original's */
    double figure;            /* of merit, as a time: a rate's inverse */
    guint fails_own_check;
    double joules; /* of the GPU, when the whole program is timed; else 0 */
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
    AmptAssurance asked;
    double pass_rate; /* that the held-out inputs show, with the confidence that was asked for */
    AmptFate previous;
    char *regression;
    guint own_check_failures;                  /* among the held-out inputs */
    guint64 original_launches, tuned_launches; /* on a timed input: the first where they differ, if any */
    double original_joules, tuned_joules;      /* of the GPU for a whole run; 0 if unknown */
} AmptVerdict;

/* One held-out test. Its inputs stand before it. */
typedef struct {
    char *digest;
    AmptStop stop;
    guint inputs;
} AmptAttempt;

typedef struct {
    char *text;
} AmptWarning;

/* An earlier job, in the line that --from continues. */
typedef struct {
    char *folder, *started, *source_digest, *device;
    char *verdict;
    double speedup, low, high;
    char *regression;
    guint merged; /* its patch was, by the time of the next */
} AmptAncestor;

/* A vector of the last of them, on today's genes. */
typedef struct {
    GBytes *vector;
    char *digest;
    guint incumbent; /* it is that of the patch in force */
} AmptHeirloom;

/* What one `ampt sweep` asked for. */
typedef struct {
    char *digest;
    guint inputs;
    AmptAssurance asked;
} AmptSweep;

typedef struct {
    char *digest;
    guint input;
    char *description, *command;
    guint rank;
    AmptOutcome outcome;
    char *message;
    GArray *errors;
    double share;
    guint shortcuts;
} AmptSwept;

typedef enum {
    AMPT_SETUP_TABLE,
    AMPT_GENE_TABLE,
    AMPT_OUTPUT_TABLE,
    AMPT_RANK_TABLE,
    AMPT_INPUT_TABLE,
    AMPT_EVALUATION_TABLE,
    AMPT_MIGRATION_TABLE,
    AMPT_VERDICT_TABLE,
    AMPT_ATTEMPT_TABLE,
    AMPT_WARNING_TABLE,
    AMPT_ANCESTOR_TABLE,
    AMPT_HEIRLOOM_TABLE,
    AMPT_SWEEP_TABLE,
    AMPT_SWEPT_TABLE,
    AMPT_PIN_TABLE,
    AMPT_KERNEL_TABLE,
    AMPT_PATCH_TABLE,
    AMPT_PROFILE_TABLE,
    AMPT_TABLE_COUNT,
} AmptTable;

extern const AmptSchema ampt_tables[AMPT_TABLE_COUNT], ampt_run_schema;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptSetup, ampt_record_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptRun, ampt_record_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptEvaluation, ampt_record_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptVerdict, ampt_record_free)

/* Adds copies of the other's runs, and takes its outcome unless `sum` has failed. */
void ampt_evaluation_merge(AmptEvaluation *sum, const AmptEvaluation *other);

/* One patch's standing. There may be millions, so the rest stays on disk until it is recalled. */
typedef struct {
    guint64 key[2];   /* the start of its digest */
    guint64 position; /* of its last evaluation */
    AmptScore score;
    guint complete_at; /* the number of search inputs, if it has run them all */
    bool failed;
} AmptCandidate;

/* Sums over all evaluations. */
typedef struct {
    guint outcomes[AMPT_OUTCOME_COUNT]; /* of the search's */
    guint runs[AMPT_PHASE_COUNT];
    double run_seconds[AMPT_PHASE_COUNT];
    double build_seconds, judge_seconds, device_seconds, kernel_seconds;
    guint replayed, hosted, same_code;
    char *obstacle;     /* to a short cut, or NULL */
    GArray *variations; /* for each output, the most that the original's error differed on one input */
    AmptEvaluation *first_baseline;
} AmptTotals;

typedef AmptEvaluation *AmptFetch(guint64 position, gpointer context);

typedef struct AmptHistory AmptHistory;
AmptHistory *ampt_history_new(AmptFetch *fetch, gpointer context);
void ampt_history_free(AmptHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptHistory, ampt_history_free)

/* Takes a row that ampt_record_new or ampt_record_unpack made. Positions grow, and `fetch` finds an
 * evaluation by its own. */
void ampt_history_add(AmptHistory *history, AmptTable table, gpointer row, guint64 position);
/* Evaluations and migrations are not kept. */
const GPtrArray *ampt_history_rows(const AmptHistory *history, AmptTable table);
const AmptTotals *ampt_history_totals(const AmptHistory *history);
/* NULL if the table is empty. */
gconstpointer ampt_history_last(const AmptHistory *history, AmptTable table);

/* The original is not among the candidates. */
const GPtrArray *ampt_history_candidates(const AmptHistory *history);
const AmptCandidate *ampt_history_candidate(const AmptHistory *history, const char *digest);
/* Its vector and digest, the runs of all its evaluations, and the first failure among them. */
AmptEvaluation *ampt_history_recall(const AmptHistory *history, const AmptCandidate *candidate);
/* The candidates that have not failed and may be faster than the original, fastest first. */
GPtrArray *ampt_history_contenders(const AmptHistory *history);
/* What orders finalists: the time, and once held-out inputs keep failing, a charge for the error too. */
double ampt_history_cost(const AmptHistory *history, const AmptCandidate *candidate);
/* The contenders, cheapest first. */
GPtrArray *ampt_history_finalists(const AmptHistory *history);
/* Of the fastest candidate that passed on every search input, or else 1. */
double ampt_history_best_ratio(const AmptHistory *history);

/* The accurate and inaccurate candidates that none beats in both time and error, fastest first. */
GPtrArray *ampt_history_front(const AmptHistory *history);

/* The one kept patch whose digest begins so. */
const AmptPatchRow *ampt_history_point(const AmptHistory *history, const char *start, GError **error);

/* Divides `ratio` among the kernels and the rest as these runs do: an array of double, empty if none was
 * timed. */
GArray *ampt_runs_parts(const GPtrArray *runs, double ratio, guint kernel_count);

/* The numbers of the search inputs that a candidate has not run; all of them for NULL. The one that has
 * failed most candidates comes first. */
GArray *ampt_history_missing_inputs(const AmptHistory *history, const AmptCandidate *candidate);
/* Whether more runs on the search inputs could still change what the search should think of it. */
bool ampt_history_is_open(const AmptHistory *history, const AmptCandidate *candidate);

/* The runs that count against the budget. */
guint ampt_history_executions(const AmptHistory *history);
/* How many inputs have joined the search by failing a finalist. */
guint ampt_history_joined_inputs(const AmptHistory *history);
guint ampt_history_holdout_tries(const AmptHistory *history);
/* The finalist's runs in the last held-out test. */
const GPtrArray *ampt_history_holdout_runs(const AmptHistory *history);
/* That test, if it was interrupted: nothing else has been searched or decided since. */
const AmptAttempt *ampt_history_open_attempt(const AmptHistory *history);
/* The first input number that has not been used, modulo this. */
#define AMPT_INPUT_NUMBERS (1U << 30)
guint ampt_history_fresh_input(const AmptHistory *history);
/* Whether no input has been drawn and no candidate has run since the last verdict. */
bool ampt_history_ends_in_verdict(const AmptHistory *history);

/* The speed-up in the time that was tuned; 1 without a gain. */
AmptInterval ampt_verdict_speedup(const AmptVerdict *verdict, const AmptSetup *setup);
/* "gain", "no-gain", or for NULL "incomplete". */
const char *ampt_verdict_word(const AmptVerdict *verdict);
