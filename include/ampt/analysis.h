/* Reads a program's source and describes what can be tuned in it. */
#pragma once

#include "ampt/program.h"

/* One source file, as the program's own build compiles it. */
typedef struct {
    char *directory; /* where the compiler ran; absolute */
    char **argv;     /* the compiler's absolute path, then its arguments, with response files expanded */
    char *source;    /* absolute; a line that names several sources is listed once for each */
} AmptCompileLine;

typedef enum {
    AMPT_SCOPE_AUTOMATIC, /* kernels if the program has any, or else all code */
    AMPT_SCOPE_KERNELS,
    AMPT_SCOPE_ALL_CODE,
} AmptScope;

typedef struct {
    const char *root;       /* the built copy; only files under it are edited */
    const GPtrArray *lines; /* of AmptCompileLine */
    char **owner_files;     /* the files that the build did not generate, relative to the root */
    AmptScope scope;
    /* Glob patterns, or NULL. With `tune_*`, only matching code has genes; `leave_*` is never edited. */
    char **tune_files, **tune_functions, **leave_files, **leave_functions;
    guint levels; /* a bit for each that genes may have */
} AmptAnalysisRequest;

/* The result holds the text that it needs, so the copy may change or go afterwards. */
AmptProgram *ampt_analyze(const AmptAnalysisRequest *request, GError **error);
