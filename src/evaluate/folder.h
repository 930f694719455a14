/* One run's private folder. It is new, so nothing in it is left from another run. */
#pragma once

#include "ampt/process.h"
#include "ampt/workspace.h"

typedef struct {
    char *top;
    char *root, *work; /* the copy of the project, and where commands start in it */
    char *stdout_path, *stderr_path, *trace_path;
} AmptFolder;

/* The files that an input's generator made. It runs once, so that every run gets the same. */
typedef struct {
    char *path;
} AmptGenerated;

/* Takes over a scratch path, which goes with the last reference. */
AmptGenerated *ampt_generated_new(char *path);
void ampt_generated_unref(AmptGenerated *generated);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptGenerated, ampt_generated_unref)
/* `step` begins the message if it fails. */
AmptGenerated *ampt_generate(const AmptProject *project, const AmptWorkspace *workspace,
                             const AmptInput *input, const char *step, GError **error);

AmptFolder ampt_folder_name(const AmptProject *project);
void ampt_folder_remove(AmptFolder *folder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AmptFolder, ampt_folder_remove)

/* `generated` may be NULL. */
bool ampt_folder_fill(const AmptFolder *folder, const AmptProject *project, const AmptWorkspace *workspace,
                      const AmptInput *input, const AmptGenerated *generated, GError **error);

/* The paths that an output has there. `file` has the input's values in it. */
char **ampt_folder_paths(const AmptFolder *folder, const AmptOutput *output, const char *file);
