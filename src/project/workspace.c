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

enum { BUILD_TIMEOUT_FACTOR = 30, BUILD_TIMEOUT_SLACK_SECONDS = 120, MOST_VARIANTS = 8 };

static GHashTable *new_edits(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
}

AmptWorkspace *ampt_workspace_new(const AmptOriginal *original)
{
    AmptWorkspace *workspace = g_atomic_rc_box_new0(AmptWorkspace);
    g_mutex_init(&workspace->mutex);
    workspace->variants =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ampt_workspace_free);
    workspace->original = original;
    workspace->root = ampt_process_scratch_path("copy");
    workspace->edits = new_edits();
    workspace->stale = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return workspace;
}

static void clear_workspace(AmptWorkspace *workspace)
{
    ampt_remove_tree(workspace->root);
    g_free(workspace->root);
    g_free(workspace->sources);
    g_free(workspace->build);
    g_hash_table_unref(workspace->variants);
    g_mutex_clear(&workspace->mutex);
    g_hash_table_unref(workspace->edits);
    g_hash_table_unref(workspace->stale);
}

void ampt_workspace_free(AmptWorkspace *workspace)
{
    g_atomic_rc_box_release_full(workspace, (GDestroyNotify)clear_workspace);
}

char *ampt_workspace_folder(const AmptWorkspace *workspace)
{
    return g_build_filename(workspace->root, workspace->original->project->folder, NULL);
}

static const char *build_of(const AmptWorkspace *workspace)
{
    return workspace->build ? workspace->build : workspace->original->first_input->build;
}

static bool copy_snapshot(const AmptWorkspace *workspace, AmptCopyKind kind, GError **error)
{
    const char *from =
        workspace->sources && kind == AMPT_COPY_SOURCES ? workspace->sources : workspace->original->snapshot;
    return ampt_tree_copy(&(AmptCopy){.kind = kind, .from = from, .to = workspace->root}, error);
}

bool ampt_workspace_reset(AmptWorkspace *workspace, GError **error)
{
    ampt_remove_tree(workspace->root);
    g_hash_table_remove_all(workspace->edits);
    g_hash_table_remove_all(workspace->stale);
    g_hash_table_remove_all(workspace->variants);
    workspace->filled = false;
    return copy_snapshot(workspace, AMPT_COPY_SOURCES, error) &&
           (!workspace->original->needs_products || copy_snapshot(workspace, AMPT_COPY_PRODUCTS, error));
}

bool ampt_build_step(const char *step, AmptCommand command, GError **error)
{
    g_autofree char *log = ampt_process_scratch_path("log");
    command.stdout_path = log;
    AmptExit result;
    if (!ampt_process_run(&command, &result, error)) return false;
    g_autofree char *ending = ampt_exit_describe(&result), *tail = ampt_log_tail(log);
    unlink(log);
    return ampt_exit_succeeded(&result) ||
           ampt_fail(error, AMPT_ERROR_BUILD, "%s %s%s%s", step, ending, *tail ? ":" : "", tail);
}

AmptBuildLog *ampt_workspace_make(AmptWorkspace *workspace, GError **error)
{
    const AmptOriginal *original = workspace->original;
    g_autofree char *log = g_strconcat(workspace->root, ".compilers", NULL);
    unlink(log);
    g_autofree char *script =
        ampt_replace_path(build_of(workspace), original->project->root, workspace->root);
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", original->spy, ":", g_getenv("LD_PRELOAD"), NULL);
    g_autofree char *log_variable = g_strconcat(AMPT_SPY_LOG "=", log, NULL);
    g_autofree char *folder = ampt_workspace_folder(workspace);
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    g_strv_builder_addv(variables, (const char **)original->first_input->environment);
    /* A compile that a cache answers would not be seen. */
    g_strv_builder_add_many(variables, preload, log_variable, "CCACHE_DISABLE=1", NULL);
    g_auto(GStrv) environment = g_strv_builder_end(variables);
    const AmptCommand command = {
        .argv = WORDS("/bin/sh", "-c", script),
        .directory = folder,
        .environment = (const char *const *)environment,
        .timeout_seconds =
            original->log ? BUILD_TIMEOUT_FACTOR * original->build_seconds + BUILD_TIMEOUT_SLACK_SECONDS : 0};
    g_autofree char *step = g_strdup_printf("the build command `%s`", build_of(workspace));
    if (!ampt_build_step(step, command, error)) return NULL;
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

/* With the harness. */
static GHashTable *list_edits(const AmptOriginal *original, const AmptRewrite *rewrite, GError **error)
{
    g_autoptr(GHashTable) edits = new_edits();
    for (guint i = 0; i < rewrite->files->len; i++) {
        const AmptEditedFile *file = &g_array_index(rewrite->files, AmptEditedFile, i);
        GString *text = ampt_edited_file_splice(
            file, original->splices ? g_hash_table_lookup(original->splices, file->path) : NULL);
        if (!text) {
            g_set_error(error, AMPT_ERROR, AMPT_ERROR_BUILD, "it edits text in %s that the harness replaces",
                        file->path);
            return NULL;
        }
        g_hash_table_insert(edits, g_strdup(file->path), g_string_free_to_bytes(text));
    }
    return g_steal_pointer(&edits);
}

/* Writes those that `present` lacks, and takes them all out of it. */
static bool write_edits(AmptWorkspace *workspace, GHashTable *edits, GHashTable *present, GError **error)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, edits);
    for (gpointer file, text; g_hash_table_iter_next(&each, &file, &text);
         g_hash_table_remove(present, file)) {
        GBytes *old = g_hash_table_lookup(present, file);
        if (!(old && g_bytes_equal(old, text)) && !write_source(workspace, file, text, error)) return false;
    }
    return true;
}

bool ampt_workspace_edit(AmptWorkspace *workspace, const AmptRewrite *rewrite, GError **error)
{
    GHashTable *edits = list_edits(workspace->original, rewrite, error);
    if (!edits) return false;
    g_autoptr(GHashTable) previous = workspace->edits;
    workspace->edits = edits;
    g_hash_table_remove_all(workspace->variants);
    if (!write_edits(workspace, edits, previous, error)) return false;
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
    const AmptCommand command = {.argv = WORDS("patch", "-p1", "--force", "-i", path),
                                 .directory = workspace->root};
    if (!g_file_set_contents(path, rewrite->patch->str, (gssize)rewrite->patch->len, error) ||
        (rewrite->patch->len && !ampt_build_step("`patch -p1`", command, error)))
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

static bool try_build(const AmptOriginal *original, const char *build, const AmptRewrite *rewrite,
                      GError **error)
{
    g_autoptr(AmptWorkspace) workspace = ampt_workspace_new(original);
    workspace->sources = g_strdup(original->plain_snapshot);
    workspace->build = g_strdup(build);
    if (!ampt_workspace_reset(workspace, error) || (rewrite && !apply_patch(workspace, rewrite, error)))
        return false;
    g_autoptr(AmptBuildLog) log = ampt_workspace_make(workspace, error);
    return log;
}

bool ampt_original_try_builds(const AmptOriginal *original, const AmptRewrite *rewrite, GError **error)
{
    if (rewrite && original->splices && !try_build(original, NULL, rewrite, error)) return false;
    for (char **build = original->project->other_builds; build && *build; build++)
        if (!try_build(original, *build, rewrite, error)) return false;
    return true;
}

/* In a fresh copy, since a build need not notice that its parameters have changed. */
static AmptWorkspace *build_variant(const AmptWorkspace *model, const char *build, GError **error)
{
    g_autoptr(AmptWorkspace) variant = ampt_workspace_new(model->original);
    variant->sources = g_strdup(model->sources);
    variant->build = g_strdup(build);
    if (!ampt_workspace_reset(variant, error) || !write_edits(variant, model->edits, variant->edits, error))
        return NULL;
    g_autoptr(AmptBuildLog) log = ampt_workspace_make(variant, error);
    return log ? g_steal_pointer(&variant) : NULL;
}

AmptWorkspace *ampt_workspace_for_input(const AmptWorkspace *workspace, const AmptInput *input,
                                        GError **error)
{
    AmptWorkspace *shared = (AmptWorkspace *)workspace;
    if (g_str_equal(input->build, build_of(workspace))) return g_atomic_rc_box_acquire(shared);
    g_mutex_lock(&shared->mutex);
    AmptWorkspace *variant = g_hash_table_lookup(workspace->variants, input->build);
    g_mutex_unlock(&shared->mutex);
    if (variant) return g_atomic_rc_box_acquire(variant);
    variant = build_variant(workspace, input->build, error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->mutex);
    if (variant && g_hash_table_size(workspace->variants) < MOST_VARIANTS &&
        !g_hash_table_contains(workspace->variants, variant->build))
        g_hash_table_insert(shared->variants, variant->build, g_atomic_rc_box_acquire(variant));
    return variant;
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
    if (kind == AMPT_BUILD_FROM_PATCH && !ampt_original_try_builds(workspace->original, rewrite, error))
        return false;
    if (!ampt_workspace_reset(workspace, error) ||
        !(kind == AMPT_BUILD_FROM_PATCH && !workspace->original->splices ? apply_patch : ampt_workspace_edit)(
            workspace, rewrite, error))
        return false;
    g_autoptr(AmptBuildLog) log = ampt_workspace_make(workspace, error);
    return log && prove_build(workspace, log, error);
}

char **ampt_workspace_products(const AmptWorkspace *workspace, bool linked)
{
    const AmptOriginal *original = workspace->original;
    const GPtrArray *lines = linked ? original->log->links : original->log->lines;
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *product = ampt_compile_line_product(lines->pdata[i]);
        const char *file = ampt_path_below(original->workspace->root, product);
        g_autofree char *path = file ? g_build_filename(workspace->root, file, NULL) : g_strdup("");
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

char *ampt_workspace_code_digest(const AmptWorkspace *workspace)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_auto(GStrv) paths = ampt_workspace_products(workspace, false);
    for (char **path = paths; *path; path++)
        if (!ampt_checksum_file(checksum, *path, NULL)) return NULL;
    return g_strdup(g_checksum_get_string(checksum));
}

bool ampt_folder_mirror(const char *folder, const char *path, bool separate, GError **error)
{
    if (!separate)
        return ampt_tree_copy(&(AmptCopy){.kind = AMPT_COPY_FOR_RUN, .from = folder, .to = path}, error);
    return ampt_tree_copy(&(AmptCopy){.kind = AMPT_COPY_SOURCES, .from = folder, .to = path}, error) &&
           ampt_tree_copy(&(AmptCopy){.kind = AMPT_COPY_PRODUCTS, .from = folder, .to = path}, error);
}

bool ampt_workspace_mirror(const AmptWorkspace *workspace, const char *path, bool separate, GError **error)
{
    return ampt_folder_mirror(workspace->root, path, separate, error);
}
