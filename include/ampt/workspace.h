/* Private copies of a project, built by its own command. The user's tree is read once and never written. */
#pragma once

#include "ampt/project.h"
#include "ampt/rewrite.h"

/* A snapshot of the project, one built copy of it, and what that build did. */
typedef struct AmptOriginal AmptOriginal;
/* A copy that holds one candidate at a time. Each belongs to one thread. */
typedef struct AmptWorkspace AmptWorkspace;

/* The folder `left_out`, if given, is not copied. The project must outlive the result. */
AmptOriginal *ampt_original_build(const AmptProject *project, const char *left_out, GError **error);
void ampt_original_free(AmptOriginal *original);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptOriginal, ampt_original_free)

AmptProgram *ampt_original_analyze(const AmptOriginal *original, GError **error);
const AmptWorkspace *ampt_original_workspace(const AmptOriginal *original);
/* What the build linked last, as a command from the folder where commands start; NULL if that lies elsewhere.
 */
char *ampt_original_program(const AmptOriginal *original);
/* The folder of the nvcc that the build ran, or NULL. */
char *ampt_original_toolkit(const AmptOriginal *original);
double ampt_original_build_seconds(const AmptOriginal *original);

/* Builds and analyzes the project, and readies it for candidates. The calls that follow need this. */
AmptOriginal *ampt_original_study(const AmptProject *project, const char *left_out, guint threads,
                                  AmptProgram **program, GError **error);
/* Builds clean copies with the patch, or for NULL without, by each command that candidates are not built
 * with. */
bool ampt_original_try_builds(const AmptOriginal *original, const AmptRewrite *rewrite, GError **error);
/* What a run must have in its environment, as "LD_PRELOAD=...", or NULL. */
char *ampt_original_preload(const AmptOriginal *original);
/* A checksum of the project's files that the compilers and the run command read, as that copy has them. */
char *ampt_original_source_digest(const AmptOriginal *original, const AmptWorkspace *copy);
/* The compile lines as text, with "." for the copy. */
char *ampt_original_compile_lines(const AmptOriginal *original);

AmptWorkspace *ampt_workspace_new(const AmptOriginal *original);
void ampt_workspace_free(AmptWorkspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptWorkspace, ampt_workspace_free)

typedef enum {
    AMPT_BUILD_INCREMENTALLY, /* writes the edited files, and keeps the objects that they do not affect */
    AMPT_BUILD_FROM_PATCH,    /* as the owner will: `patch -p1` in a clean copy */
} AmptBuildKind;

/* Builds a candidate, and proves that every source that depends on an edit was compiled from this copy.
 * A candidate that does not build, or lacks that proof, fails with AMPT_ERROR_BUILD. */
bool ampt_workspace_build(AmptWorkspace *workspace, const AmptRewrite *rewrite, AmptBuildKind kind,
                          GError **error);

/* The same source, built for an input. That is the copy itself unless the build has parameters. Safe to call
 * from several threads at once. */
AmptWorkspace *ampt_workspace_for_input(const AmptWorkspace *workspace, const AmptInput *input,
                                        GError **error);

/* What follows each of several patches in one text. */
#define AMPT_PATCH_END "\f\n"

/* Builds another revision: `revision`, which is a folder or is known to git, or if that is "" the original
 * with the patches undone in their order. */
bool ampt_workspace_build_reference(AmptWorkspace *workspace, const char *revision, const char *patches,
                                    GError **error);

/* The paths of what the compile lines or the links made; "" for one that lies outside the copy. */
char **ampt_workspace_products(const AmptWorkspace *workspace, bool linked);
/* A checksum of what the compile lines made; NULL if the build has moved or removed any of it. */
char *ampt_workspace_code_digest(const AmptWorkspace *workspace);

/* The folder where its commands start. */
char *ampt_workspace_folder(const AmptWorkspace *workspace);

/* Makes `path` a folder that looks like the built copy. Unless it is to be
 * `separate`, code and large files are links. */
bool ampt_workspace_mirror(const AmptWorkspace *workspace, const char *path, bool separate, GError **error);
/* Adds the files of one folder to another in the same way. */
bool ampt_folder_mirror(const char *folder, const char *path, bool separate, GError **error);
