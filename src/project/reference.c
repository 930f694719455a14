/* The revision that accuracy is judged against, so that merged patches cannot spend the tolerance twice. */
#include "ampt/error.h"
#include "project/harness.h"
#include "project/original.h"
#include "project/tree.h"

static bool copy_sources(const char *folder, const char *tree, const AmptProject *project, GError **error)
{
    return ampt_tree_copy(&(AmptCopy){.kind = AMPT_COPY_SOURCES,
                                      .from = folder,
                                      .to = tree,
                                      .left_out = (const char *const *)project->data},
                          error);
}

static bool check_out(const char *root, const char *revision, const char *tree, GError **error)
{
    g_autofree char *step = g_strdup_printf("'%s' is no folder, and `git archive` in %s", revision, root);
    const char *script = "mkdir \"$3\" && git -C \"$1\" archive -o \"$3.tar\" --end-of-options \"$2\" && "
                         "tar -C \"$3\" -xf \"$3.tar\" && rm \"$3.tar\"";
    return ampt_build_step(
        step,
        (AmptCommand){.argv = WORDS("/bin/sh", "-c", script, "sh", root, revision, tree), .directory = "/"},
        error);
}

static bool undo_patches(const char *patches, const char *tree, GError **error)
{
    g_autofree char *path = ampt_process_scratch_path("patch");
    g_auto(GStrv) texts = g_strsplit(patches, "\n" AMPT_PATCH_END, -1);
    const AmptCommand command = {.argv = WORDS("patch", "-p1", "--force", "--reverse", "-i", path),
                                 .directory = tree};
    for (char **text = texts; *text && **text; text++) {
        g_autofree char *whole = g_strconcat(*text, "\n", NULL);
        if (!ampt_write_scratch(path, whole, strlen(whole), error) ||
            !ampt_build_step(
                "an earlier patch has been merged, and accuracy must be judged against the program "
                "without it; name a revision from before the merge with --reference, since `patch -R`",
                command, error))
            return false;
    }
    return true;
}

static bool gather_sources(const AmptOriginal *original, const char *revision, const char *patches,
                           const char *tree, GError **error)
{
    const AmptProject *project = original->project;
    if (!*revision)
        return copy_sources(original->plain_snapshot, tree, project, error) &&
               undo_patches(patches, tree, error);
    return g_file_test(revision, G_FILE_TEST_IS_DIR) ? copy_sources(revision, tree, project, error)
                                                     : check_out(project->root, revision, tree, error);
}

/* The runs may need data that the revision lacks. Newer source could upset its build. */
static bool add_data(const AmptOriginal *original, const char *tree, GError **error)
{
    g_autoptr(GPtrArray) sources = ampt_original_compiled_files(original);
    g_ptr_array_add(sources, NULL);
    return ampt_tree_copy(&(AmptCopy){.kind = AMPT_COPY_SOURCES,
                                      .from = original->plain_snapshot,
                                      .to = tree,
                                      .left_out = (const char *const *)sources->pdata},
                          error);
}

bool ampt_workspace_build_reference(AmptWorkspace *workspace, const char *revision, const char *patches,
                                    GError **error)
{
    const AmptOriginal *original = workspace->original;
    const char *tree = workspace->sources = ampt_process_scratch_path("reference");
    const bool ready = gather_sources(original, revision, patches, tree, error) &&
                       add_data(original, tree, error) && ampt_harness_apply(original, tree, error) &&
                       ampt_workspace_reset(workspace, error);
    g_autoptr(AmptBuildLog) log = ready ? ampt_workspace_make(workspace, error) : NULL;
    g_prefix_error(error, "the reference revision: ");
    return log;
}
