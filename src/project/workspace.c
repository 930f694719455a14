/* Candidates are built by the project's own command, so whatever else that does (archives, generated code,
 * a second link) happens for them too. The spy's log then proves that nothing stale went in. */
#include "project/original.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/process.h"
#include "project/spy/spy.h"
#include "project/tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUILD_TIMEOUT_FACTOR = 30, BUILD_TIMEOUT_SLACK_SECONDS = 120 };

AmptWorkspace *ampt_workspace_new(const AmptOriginal *original)
{
    AmptWorkspace *workspace = g_new0(AmptWorkspace, 1);
    workspace->original = original;
    workspace->root = ampt_process_scratch_path("copy");
    workspace->edits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    workspace->stale = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return workspace;
}

void ampt_workspace_free(AmptWorkspace *workspace)
{
    ampt_remove_tree(workspace->root);
    g_free(workspace->root);
    g_hash_table_unref(workspace->edits);
    g_hash_table_unref(workspace->stale);
    g_free(workspace);
}

static bool copy_snapshot(const AmptWorkspace *workspace, AmptCopyKind kind, GError **error)
{
    return ampt_tree_copy(
        &(AmptCopy){.kind = kind, .from = workspace->original->snapshot, .to = workspace->root}, error);
}

bool ampt_workspace_reset(AmptWorkspace *workspace, GError **error)
{
    ampt_remove_tree(workspace->root);
    g_hash_table_remove_all(workspace->edits);
    g_hash_table_remove_all(workspace->stale);
    workspace->filled = false;
    return copy_snapshot(workspace, AMPT_COPY_SOURCES, error) &&
           (!workspace->original->needs_products || copy_snapshot(workspace, AMPT_COPY_PRODUCTS, error));
}

bool ampt_workspace_run(const AmptWorkspace *workspace, const char *step, AmptCommand command, GError **error)
{
    g_autofree char *log = g_strconcat(workspace->root, ".log", NULL);
    command.directory = workspace->root;
    command.stdout_path = log;
    AmptExit result;
    if (!ampt_process_run(&command, &result, error)) return false;
    if (ampt_exit_succeeded(&result)) return true;
    g_autofree char *ending = ampt_exit_describe(&result), *tail = ampt_log_tail(log);
    return ampt_fail(error, AMPT_ERROR_BUILD, "%s %s%s%s", step, ending, *tail ? ":" : "", tail);
}

AmptBuildLog *ampt_workspace_make(AmptWorkspace *workspace, GError **error)
{
    const AmptOriginal *original = workspace->original;
    g_autofree char *log = g_strconcat(workspace->root, ".compilers", NULL);
    unlink(log);
    g_autofree char *script =
        ampt_replace_path(original->project->build, original->project->root, workspace->root);
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", original->spy, ":", g_getenv("LD_PRELOAD"), NULL);
    g_autofree char *log_variable = g_strconcat(AMPT_SPY_LOG "=", log, NULL);
    const AmptCommand command = {
        .argv = (const char *[]){"/bin/sh", "-c", script, NULL},
        /* A compile that a cache answers would not be seen. */
        .environment = (const char *[]){preload, log_variable, "CCACHE_DISABLE=1", NULL},
        .timeout_seconds =
            original->log ? BUILD_TIMEOUT_FACTOR * original->build_seconds + BUILD_TIMEOUT_SLACK_SECONDS : 0};
    g_autofree char *step = g_strdup_printf("the build command `%s`", original->project->build);
    if (!ampt_workspace_run(workspace, step, command, error)) return NULL;
    if (!workspace->filled && !copy_snapshot(workspace, AMPT_COPY_PRODUCTS, error)) return NULL;
    workspace->filled = true;
    return ampt_build_log_read(log);
}

static bool write_source(AmptWorkspace *workspace, const char *file, GBytes *text, GError **error)
{
    g_autofree char *path = g_build_filename(workspace->root, file, NULL);
    g_hash_table_add(workspace->stale, g_strdup(file));
    return ampt_write_bytes(path, text, error);
}

bool ampt_workspace_edit(AmptWorkspace *workspace, const AmptRewrite *rewrite, GError **error)
{
    g_autoptr(GHashTable) previous = workspace->edits;
    workspace->edits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < rewrite->files->len; i++) {
        const AmptEditedFile *file = &g_array_index(rewrite->files, AmptEditedFile, i);
        GBytes *text = g_bytes_new(file->text->str, file->text->len);
        GBytes *present = g_hash_table_lookup(previous, file->path);
        g_hash_table_insert(workspace->edits, g_strdup(file->path), text);
        if (!(present && g_bytes_equal(present, text)) && !write_source(workspace, file->path, text, error))
            return false;
        g_hash_table_remove(previous, file->path);
    }
    GHashTableIter reverted;
    g_hash_table_iter_init(&reverted, previous);
    for (gpointer file; g_hash_table_iter_next(&reverted, &file, NULL);) {
        g_autofree char *path = g_build_filename(workspace->original->snapshot, file, NULL);
        g_autoptr(GBytes) text = ampt_read_bytes(path, error);
        if (!text || !write_source(workspace, file, text, error)) return false;
    }
    return true;
}

static bool apply_patch(AmptWorkspace *workspace, const AmptRewrite *rewrite, GError **error)
{
    g_autofree char *path = g_strconcat(workspace->root, ".patch", NULL);
    const AmptCommand command = {.argv = (const char *[]){"patch", "-p1", "--force", "-i", path, NULL}};
    if (!g_file_set_contents(path, rewrite->patch->str, (gssize)rewrite->patch->len, error) ||
        (rewrite->patch->len && !ampt_workspace_run(workspace, "`patch -p1`", command, error)))
        return false;
    for (guint i = 0; i < rewrite->files->len; i++) {
        const AmptEditedFile *file = &g_array_index(rewrite->files, AmptEditedFile, i);
        g_hash_table_insert(workspace->edits, g_strdup(file->path),
                            g_bytes_new(file->text->str, file->text->len));
        g_hash_table_add(workspace->stale, g_strdup(file->path));
    }
    return true;
}

static bool is_affected(const AmptWorkspace *workspace, const AmptUnit *unit)
{
    if (!unit->reads) return g_hash_table_size(workspace->stale) > 0;
    for (char **path = unit->reads; *path; path++) {
        const char *file = ampt_path_below(workspace->original->workspace->root, *path);
        if (file && g_hash_table_contains(workspace->stale, file)) return true;
    }
    return false;
}

/* A makefile may not know that a source includes the edited header, but it does know the source. */
static void touch_affected_sources(const AmptWorkspace *workspace)
{
    const AmptOriginal *original = workspace->original;
    for (guint i = 0; i < original->units->len; i++) {
        const AmptUnit *unit = &g_array_index(original->units, AmptUnit, i);
        const char *file = ampt_path_below(original->workspace->root, unit->line->source);
        if (!file || !is_affected(workspace, unit)) continue;
        g_autofree char *path = g_build_filename(workspace->root, file, NULL);
        utimensat(AT_FDCWD, path, NULL, 0);
    }
}

static bool prove_build(AmptWorkspace *workspace, const AmptBuildLog *log, GError **error)
{
    const AmptOriginal *original = workspace->original;
    g_autoptr(GHashTable) compiled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < log->lines->len; i++)
        g_hash_table_add(compiled, ampt_compile_line_key(log->lines->pdata[i], workspace->root));
    for (guint i = 0; i < original->units->len; i++) {
        const AmptUnit *unit = &g_array_index(original->units, AmptUnit, i);
        if (!is_affected(workspace, unit)) continue;
        if (!g_hash_table_contains(compiled, unit->key))
            return ampt_fail(error, AMPT_ERROR_BUILD, "the build did not compile %s from the copy",
                             unit->key);
        if (original->log->links->len && !log->links->len)
            return ampt_fail(error, AMPT_ERROR_BUILD, "the build did not link the program again");
    }
    g_hash_table_remove_all(workspace->stale);
    return true;
}

bool ampt_workspace_build(AmptWorkspace *workspace, const AmptRewrite *rewrite, AmptBuildKind kind,
                          GError **error)
{
    if (kind == AMPT_BUILD_INCREMENTALLY && workspace->filled) {
        if (!ampt_workspace_edit(workspace, rewrite, error)) return false;
        touch_affected_sources(workspace);
        g_autoptr(AmptBuildLog) log = ampt_workspace_make(workspace, NULL);
        if (log && prove_build(workspace, log, NULL)) return true;
        /* What remains is a build that is blind to the change, or one that cannot run twice, as with a
         * plain mkdir. A fresh copy serves both, and confirms a candidate that really does not compile. */
    }
    if (!ampt_workspace_reset(workspace, error) ||
        !(kind == AMPT_BUILD_FROM_PATCH ? apply_patch : ampt_workspace_edit)(workspace, rewrite, error))
        return false;
    g_autoptr(AmptBuildLog) log = ampt_workspace_make(workspace, error);
    return log && prove_build(workspace, log, error);
}

char *ampt_workspace_code_digest(const AmptWorkspace *workspace)
{
    const AmptOriginal *original = workspace->original;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < original->log->lines->len; i++) {
        g_autofree char *product = ampt_compile_line_product(original->log->lines->pdata[i]);
        const char *file = ampt_path_below(original->workspace->root, product);
        g_autofree char *path = g_build_filename(workspace->root, file, NULL);
        if (!file || !ampt_checksum_file(checksum, path, NULL)) return NULL;
    }
    return g_strdup(g_checksum_get_string(checksum));
}

bool ampt_workspace_mirror(const AmptWorkspace *workspace, const char *path, const char *const *left_out,
                           GError **error)
{
    return ampt_tree_copy(
        &(AmptCopy){.kind = AMPT_COPY_FOR_RUN, .from = workspace->root, .to = path, .left_out = left_out},
        error);
}
