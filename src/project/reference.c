/* The revision that accuracy is judged against, so that merged patches cannot spend the tolerance twice. */
#include "ampt/error.h"
#include "ampt/files.h"
#include "project/original.h"
#include "project/tree.h"

static bool copy_sources(const char *folder, const AmptWorkspace *workspace, GError **error)
{
    return ampt_tree_copy(&(AmptCopy){.kind = AMPT_COPY_SOURCES, .from = folder, .to = workspace->root},
                          error);
}

static bool check_out(const AmptWorkspace *workspace, const char *revision, GError **error)
{
    const char *root = workspace->original->project->root;
    g_autofree char *step = g_strdup_printf("'%s' is no folder, and `git archive` in %s", revision, root);
    const char *script =
        "git -C \"$1\" archive -o \"$PWD.tar\" --end-of-options \"$2\" && tar -xf \"$PWD.tar\"";
    return (g_mkdir_with_parents(workspace->root, 0700) == 0 ||
            ampt_fail_errno(error, "create", workspace->root)) &&
           ampt_workspace_run(
               workspace, step,
               (AmptCommand){.argv = (const char *[]){"/bin/sh", "-c", script, "sh", root, revision, NULL}},
               error);
}

static bool undo_patches(AmptWorkspace *workspace, const char *patches, GError **error)
{
    g_autofree char *path = g_strconcat(workspace->root, ".patch", NULL);
    g_auto(GStrv) texts = g_strsplit(patches, "\n" AMPT_PATCH_END, -1);
    const AmptCommand command = {
        .argv = (const char *[]){"patch", "-p1", "--force", "--reverse", "-i", path, NULL}};
    if (!ampt_workspace_reset(workspace, error)) return false;
    for (char **text = texts; *text && **text; text++) {
        g_autofree char *whole = g_strconcat(*text, "\n", NULL);
        if (!ampt_write_scratch(path, whole, strlen(whole), error) ||
            !ampt_workspace_run(
                workspace,
                "an earlier patch has been merged, and accuracy must be judged against the program "
                "without it; name a revision from before the merge with --reference, since `patch -R`",
                command, error))
            return false;
    }
    return true;
}

bool ampt_workspace_build_reference(AmptWorkspace *workspace, const char *revision, const char *patches,
                                    GError **error)
{
    const bool filled = !*revision                                  ? undo_patches(workspace, patches, error)
                        : g_file_test(revision, G_FILE_TEST_IS_DIR) ? copy_sources(revision, workspace, error)
                                                                    : check_out(workspace, revision, error);
    g_autoptr(AmptBuildLog) log = filled ? ampt_workspace_make(workspace, error) : NULL;
    /* The runs may need data that the revision lacks. */
    if (log && copy_sources(workspace->original->snapshot, workspace, error)) return true;
    g_prefix_error(error, "the reference revision: ");
    return false;
}
