#pragma once

#include "ampt/process.h"
#include "ampt/workspace.h"
#include "project/compilers.h"

/* One compile line of the original build. */
typedef struct {
    const AmptCompileLine *line;
    char *key;
    char **reads; /* absolute paths; NULL if it may read anything */
} AmptUnit;

struct AmptOriginal {
    const AmptProject *project;
    char *snapshot, *plain_snapshot; /* with the harness, and without */
    GHashTable *splices;             /* the harness's, by file; NULL without one */
    char *spy, *seeder;              /* libraries to preload; the second may be NULL */
    AmptInput *first_input;          /* gives the build its parameters and its environment */
    GPtrArray *owner_files;
    AmptWorkspace *workspace;
    AmptBuildLog *log;
    GArray *units;       /* of AmptUnit */
    bool needs_products; /* the build fails without some binary that the tree came with */
    double build_seconds;
};

struct AmptWorkspace {
    const AmptOriginal *original;
    char *root;
    char *sources; /* the tree that it starts from; NULL for the snapshot */
    char *build;   /* the command; NULL for the first input's */
    GMutex mutex;
    GHashTable *variants; /* other build commands to their copies */
    GHashTable *edits;    /* path to text, for the files that differ from the snapshot */
    GHashTable *stale;    /* the paths that changed since the last proven build */
    bool filled;
};

/* Replaces the workspace's content by the snapshot's sources. */
bool ampt_workspace_reset(AmptWorkspace *workspace, GError **error);
/* Writes the files in which the candidate differs from the last one. */
bool ampt_workspace_edit(AmptWorkspace *workspace, const AmptRewrite *rewrite, GError **error);
/* Runs the project's build command, then adds the snapshot's binaries that it did not make. */
AmptBuildLog *ampt_workspace_make(AmptWorkspace *workspace, GError **error);
/* If the command fails, the error is AMPT_ERROR_BUILD and begins with `step`. */
bool ampt_build_step(const char *step, AmptCommand command, GError **error);

/* The owner's files that the compilers read, relative to the root. */
GPtrArray *ampt_original_compiled_files(const AmptOriginal *original);
