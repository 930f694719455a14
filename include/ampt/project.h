/* The project file: how to build and run a program, on which inputs, and what must hold. */
#pragma once

#include "ampt/analysis.h"

typedef enum { AMPT_F64, AMPT_F32, AMPT_TEXT, AMPT_HDF5 } AmptFormat;
typedef enum {
    AMPT_RELATIVE_L2,
    AMPT_RELATIVE_MAX,
    AMPT_ABSOLUTE_MAX,
    AMPT_ULP,
    AMPT_MEAN,
    AMPT_SPREAD,
    AMPT_KS,
    AMPT_BIAS,
    AMPT_VALUE,
    AMPT_EXACT,
    AMPT_COMMAND, /* the user's own */
} AmptMetric;
typedef enum { AMPT_ALL_MATCHES, AMPT_FIRST_MATCH, AMPT_LAST_MATCH } AmptMatches;

/* An array that the program is made to write to the output's file. */
typedef struct {
    char *array, *count; /* expressions */
    char **members;      /* of a struct, or NULL */
    char *file;          /* with `line`, the place; NULL for where the array is freed */
    guint line;
    bool on_device;
} AmptCapture;

typedef struct {
    char *label; /* for messages and reports */
    guint line;  /* in the project file */
    char *file;  /* "" for stdout; a glob if it has a star */
    AmptFormat format;
    AmptCapture *capture;
    char *expected; /* a file of the project that takes the place of the original's output, or NULL */

    /* What is taken from it. */
    GRegex *pattern;
    AmptMatches matches;
    char *dataset;   /* for HDF5; NULL for all floating-point datasets */
    guint skip;      /* lines of text, or else bytes */
    GArray *columns; /* of guint, from 1; NULL for all */
    guint width;     /* the number of columns, unless it is text */

    AmptMetric metric;
    double tolerance;
    double floor;
    double least, greatest; /* for AMPT_VALUE; equal if it must be near that */
    char *command;          /* a script that takes the original's file and the candidate's */
    bool by_status;         /* of that script, and not by the number that it prints */
} AmptOutput;

typedef struct AmptInputs AmptInputs;

/* The search's inputs, and those that verdicts and sweeps rest on. They are the same without `validate`. */
typedef enum { AMPT_FOR_SEARCH, AMPT_FOR_VERDICT } AmptPurpose;

typedef struct {
    char *path;            /* of the project file, as the user named it */
    char *root;            /* what is copied, and what a patch's paths start from; absolute */
    char *folder;          /* where commands start, relative to the root */
    char **copied, **data; /* relative to the root; NULL copies everything */
    char *text;            /* the whole file */
    char *digest;          /* of the settings in force, whatever their layout and comments */
    char *harness;         /* the absolute path of a patch, or NULL */
    char **other_builds;
    AmptInputs *inputs[2]; /* by AmptPurpose; the second may be NULL */
    bool build_varies, seeds_calls;
    GArray *outputs; /* of AmptOutput */
    bool allowed_exits[256];
    GPtrArray *required, *forbidden; /* of GRegex, for what it prints */
    AmptScope scope;
    AmptOutput *figure; /* of merit, if that is what is timed */
    bool figure_is_rate;
    char **tune_files, **tune_functions, **leave_files, **leave_functions;
    guint levels;           /* a bit for each that is allowed */
    double timeout_seconds; /* for any run; 0 derives it from the original's time */
    bool allow_fewer_launches;
    guint search_inputs;
    guint holdout_inputs; /* 0 derives it from the pass rate */
} AmptProject;

/* What a value is until its owner fills it in. */
#define AMPT_TODO "TODO"

/* `path` is a project file, or a folder with an ampt.yaml. */
AmptProject *ampt_project_load(const char *path, bool has_gpu, GError **error);
void ampt_project_free(AmptProject *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptProject, ampt_project_free)

const char *ampt_metric_name(AmptMetric metric);

static inline bool ampt_metric_is_statistic(AmptMetric metric)
{
    return metric >= AMPT_MEAN && metric <= AMPT_BIAS;
}

/* Reads "90", "90s", "5m", "1.5h" or "2d". Fails unless the time is positive. */
bool ampt_parse_duration(const char *text, double *seconds);

/* One value for each placeholder. */
typedef struct {
    guint number;
    char **argv;           /* the run command, with the values as arguments of the shell */
    char **generator;      /* likewise, or NULL */
    char **environment;    /* "NAME=value" */
    char *build;           /* the build command */
    char **output_files;   /* for each output, with the values filled in; "" for stdout */
    char **expected_files; /* likewise; "" for none */
    char *description;     /* "seed=12 size=512" */
    char *command;         /* the same as `argv`, for a person to paste into a shell */
    const char *run;       /* as the project file has it */
} AmptInput;

/* An input's number says what it is for: a verdict's own start here, and a sweep's there. */
#define AMPT_FIRST_VALIDATION_INPUT (1U << 30)
#define AMPT_FIRST_SWEEP_INPUT (1U << 31)

/* Numbers from `first` on. */
typedef struct {
    guint first;
    guint count; /* of different inputs, or 0 if there are too many to run them all */
} AmptInputRange;

AmptInputRange ampt_project_inputs(const AmptProject *project, AmptPurpose purpose);
bool ampt_project_has_input(const AmptProject *project, guint64 number);
/* Inputs that cannot be counted are drawn from the seed and the number. */
AmptInput *ampt_project_input(const AmptProject *project, guint64 seed, guint number);
void ampt_input_free(AmptInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptInput, ampt_input_free)

/* The words of the commands and the listed input values: any of them may name a data file or script. */
char **ampt_project_run_words(const AmptProject *project);
