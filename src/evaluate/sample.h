/* One run of one build, in a folder of its own. */
#pragma once

#include "ampt/evaluate.h"
#include "ampt/files.h"
#include "evaluate/folder.h"
#include "evaluate/hosts.h"

typedef enum {
    AMPT_RUN_TIMED,    /* alone on what it is timed on */
    AMPT_RUN_UNTIMED,  /* beside others */
    AMPT_RUN_UNTRACED, /* alone, and without the kernel timer's cost */
} AmptRunMode;

/* What a program says of itself. */
typedef struct {
    guint status, complaints, approvals;
} AmptOwnCheck;

/* What the timer says of one symbol. */
typedef struct {
    char *symbol;
    const char *name; /* as the program has it; it lasts as long as the sample */
    double seconds;
    unsigned long long launches, earlier, blocks;
    guint threads, registers, shared_bytes;
} AmptTraced;

typedef struct {
    AmptRun *run;
    GArray *kernels;   /* of AmptTraced */
    GPtrArray *values; /* for each output, its AmptValues */
    double judge_seconds;
    char *message; /* completes "it ..." if it failed */
    guint failed_calls;
    int first_cuda_error;
    AmptUsage usage;
    AmptOwnCheck own_check;
    AmptGenerated *generated; /* for the original, if its input has a generator */
} AmptSample;

AmptSample *ampt_sample_new(guint input);
void ampt_sample_free(AmptSample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptSample, ampt_sample_free)

typedef struct {
    const AmptWorkspace *workspace;
    AmptHosts *hosts; /* if its programs are guests */
} AmptBuild;

/* The original as the project's command built it. */
AmptBuild ampt_plain_original(const AmptBench *bench);

/* Any failure of the original is an error. So is a difference from `earlier`, if that is given, or from the
 * reference revision, whose values the sample then has in place of its own. */
AmptSample *ampt_sample_original(const AmptBench *bench, AmptBuild build, guint input, AmptRunMode mode,
                                 const AmptSample *earlier, GError **error);
/* Runs a candidate on the reference's input, and judges it. */
AmptSample *ampt_sample_candidate(const AmptBench *bench, AmptBuild build, const AmptSample *reference,
                                  AmptRunMode mode, GError **error);

/* Runs a build on the original's input, with those words before the command, and judges nothing. */
void ampt_sample_under(const AmptBench *bench, const AmptWorkspace *workspace, const AmptSample *original,
                       char **prefix);

/* Adds up the timer's file. Returns whether every process that used CUDA left its totals. */
bool ampt_trace_read(AmptSample *sample, const AmptProgram *program, const char *path);

/* Adds a copy of the sample's run. The evaluation takes the outcome of its first failing run. */
void ampt_evaluation_add(AmptEvaluation *evaluation, const AmptSample *sample);

/* Keeps work that is not timed from running during one that is timed on the CPU. */
bool ampt_lock_for_work(const AmptBench *bench, AmptFd *lock, GError **error);
/* Builds, but never during a run that is timed on the CPU. A failed build goes into `record`. */
bool ampt_evaluation_build(const AmptBench *bench, AmptWorkspace *workspace, const AmptRewrite *rewrite,
                           AmptBuildKind kind, AmptEvaluation *record, GError **error);
