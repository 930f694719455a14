/* The project file: how to build and run a program, on which inputs, and what must hold. */
#pragma once

#include "ampt/analysis.h"

typedef enum { AMPT_F64, AMPT_F32, AMPT_TEXT, AMPT_HDF5 } AmptFormat;
typedef enum { AMPT_RELATIVE_L2, AMPT_RELATIVE_MAX, AMPT_ABSOLUTE_MAX, AMPT_ULP, AMPT_VALUE } AmptMetric;

typedef struct {
    char *label;     /* for messages and reports */
    guint line;      /* in the project file */
    char *file;      /* "" for stdout */
    GRegex *pattern; /* for stdout */
    char *dataset;   /* for HDF5; NULL for all floating-point datasets */
    AmptFormat format;
    AmptMetric metric;
    double tolerance;
} AmptOutput;

typedef struct AmptInputs AmptInputs;

typedef struct {
    char *path;   /* of the project file, as the user named it */
    char *root;   /* its folder; absolute */
    char *text;   /* the whole file */
    char *digest; /* of the settings in force, whatever their layout and comments */
    char *build, *run;
    AmptInputs *inputs;
    GArray *outputs; /* of AmptOutput */
    AmptScope scope;
    char **tune_files, **tune_functions, **leave_files, **leave_functions;
    double timeout_seconds; /* for any run; 0 derives it from the original's time */
    bool allow_fewer_launches;
    guint search_inputs;
    guint holdout_inputs; /* 0 derives it from the pass rate */
} AmptProject;

/* `path` is a project file, or a folder with an ampt.yaml. */
AmptProject *ampt_project_load(const char *path, bool has_gpu, GError **error);
void ampt_project_free(AmptProject *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptProject, ampt_project_free)

const char *ampt_metric_name(AmptMetric metric);

/* Reads "90", "90s", "5m", "1.5h" or "2d". Fails unless the time is positive. */
bool ampt_parse_duration(const char *text, double *seconds);

/* One value for each placeholder of the run command. */
typedef struct {
    guint number;
    char **argv;         /* the run command, with the values as arguments of the shell */
    char **output_files; /* for each output, with the values filled in; "" for stdout */
    char *description;   /* "seed=12 size=512" */
    char *command;       /* the same as `argv`, for a person to paste into a shell */
} AmptInput;

/* How many different inputs there are, or 0 if there are too many to run them all. */
guint ampt_project_input_count(const AmptProject *project);
/* Inputs that can be counted are numbered from 0; others are drawn from the seed and the number. */
AmptInput *ampt_project_input(const AmptProject *project, guint64 seed, guint number);
void ampt_input_free(AmptInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptInput, ampt_input_free)

/* The words of the run command and the listed input values: any of them may name a data file or script. */
char **ampt_project_run_words(const AmptProject *project);
