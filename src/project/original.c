/* The first build, and what is learned from it. */
#include "project/original.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/process.h"
#include "ampt/statistics.h"
#include "project/harness.h"
#include "project/tree.h"

#include <sys/stat.h>
#include <unistd.h>

static int compare_paths(gconstpointer first, gconstpointer second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static bool take_snapshot(AmptOriginal *original, const char *left_out, guint *product_count, GError **error)
{
    const AmptProject *project = original->project;
    const char *root = project->root;
    g_autofree char *resolved = left_out ? ampt_path_resolve(left_out, NULL) : NULL;
    const char *const skipped[] = {resolved ? ampt_path_below(root, resolved) : NULL, NULL};
    g_autoptr(GPtrArray) products = g_ptr_array_new_with_free_func(g_free);
    const char *const *data = (const char *const *)project->data;
    g_autoptr(GStrvBuilder) wanted = g_strv_builder_new();
    g_strv_builder_add(wanted, project->folder);
    if (project->copied) g_strv_builder_addv(wanted, (const char **)project->copied);
    if (project->data) g_strv_builder_addv(wanted, (const char **)project->data);
    g_auto(GStrv) list = g_strv_builder_end(wanted);
    const char *const *only = project->copied ? (const char *const *)list : NULL;
    const AmptCopy sources = {
        AMPT_COPY_SOURCES, root, original->snapshot, skipped, original->owner_files, only, data};
    const AmptCopy binaries = {AMPT_COPY_PRODUCTS, root, original->snapshot, skipped, products, only, data};
    if (!ampt_tree_copy(&sources, error) || !ampt_tree_copy(&binaries, error)) return false;
    g_ptr_array_sort(original->owner_files, compare_paths);
    *product_count = products->len;
    return true;
}

static bool build_copy(AmptOriginal *original, GError **error)
{
    const double start = ampt_now_seconds();
    if (!ampt_workspace_reset(original->workspace, error)) return false;
    original->log = ampt_workspace_make(original->workspace, error);
    original->build_seconds = ampt_now_seconds() - start;
    return original->log;
}

/* An already built tree holds generated sources too; the build gives them away by writing them again. */
static void disown_rewritten_files(AmptOriginal *original)
{
    for (guint i = original->owner_files->len; i-- > 0;) {
        g_autofree char *before = g_build_filename(original->snapshot, original->owner_files->pdata[i], NULL);
        g_autofree char *after =
            g_build_filename(original->workspace->root, original->owner_files->pdata[i], NULL);
        struct stat old, now;
        if (stat(before, &old) != 0 || stat(after, &now) != 0 ||
            memcmp(&old.st_mtim, &now.st_mtim, sizeof now.st_mtim) != 0)
            g_ptr_array_remove_index(original->owner_files, i);
    }
}

static bool check_read_from_copy(const AmptOriginal *original, const char *path, GError **error)
{
    const AmptProject *project = original->project;
    if (ampt_path_below(original->workspace->root, path) || !ampt_path_below(project->root, path))
        return true;
    return ampt_fail(
        error, AMPT_ERROR_BUILD,
        "%s: the build reads %s from the project's own folder, not from the private copy, so edits "
        "would have no effect; make its paths relative",
        project->path, path);
}

static void clear_unit(AmptUnit *unit)
{
    g_free(unit->key);
    g_strfreev(unit->reads);
}

static bool list_units(AmptOriginal *original, GError **error)
{
    const GPtrArray *lines = original->log->lines;
    for (guint i = 0; i < lines->len; i++) {
        const AmptCompileLine *line = lines->pdata[i];
        if (!check_read_from_copy(original, line->source, error)) return false;
        const AmptUnit unit = {.line = line, .key = ampt_compile_line_key(line, original->workspace->root)};
        g_array_append_val(original->units, unit);
    }
    return lines->len ||
           ampt_fail(error, AMPT_ERROR_BUILD,
                     "%s: the build command `%s` compiled no C, C++ or CUDA source in a fresh copy "
                     "of %s; give the command that builds the program from its source",
                     original->project->path, original->first_input->build, original->project->root);
}

AmptOriginal *ampt_original_build(const AmptProject *project, const char *left_out, GError **error)
{
    g_autoptr(AmptOriginal) original = g_new0(AmptOriginal, 1);
    original->project = project;
    original->snapshot = ampt_process_scratch_path("snapshot");
    original->plain_snapshot = g_strdup(original->snapshot);
    original->first_input = ampt_project_input(project, 0, 0);
    original->spy = ampt_process_link_companion("libampt-spy.so", error);
    original->owner_files = g_ptr_array_new_with_free_func(g_free);
    original->units = g_array_new(FALSE, FALSE, sizeof(AmptUnit));
    g_array_set_clear_func(original->units, (GDestroyNotify)clear_unit);
    original->workspace = ampt_workspace_new(original);
    guint product_count = 0;
    if (!original->spy || !take_snapshot(original, left_out, &product_count, error)) return NULL;

    /* Binaries are withheld so that none can stand in for a compile, but some may be a vendor's. */
    g_autoptr(GError) failure = NULL;
    bool built = build_copy(original, &failure);
    if (!built && product_count && ampt_error_status(failure) == AMPT_ERROR_BUILD) {
        original->needs_products = true;
        g_clear_error(&failure);
        built = build_copy(original, &failure);
    }
    if (!built) {
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "%s: ", project->path);
        return NULL;
    }
    disown_rewritten_files(original);
    return list_units(original, error) ? g_steal_pointer(&original) : NULL;
}

void ampt_original_free(AmptOriginal *original)
{
    g_free(original->snapshot);
    g_free(original->plain_snapshot);
    g_clear_pointer(&original->splices, g_hash_table_unref);
    ampt_input_free(original->first_input);
    g_free(original->spy);
    g_free(original->seeder);
    g_ptr_array_unref(original->owner_files);
    ampt_workspace_free(original->workspace);
    g_clear_pointer(&original->log, ampt_build_log_free);
    g_array_unref(original->units);
    g_free(original);
}

AmptProgram *ampt_original_analyze(const AmptOriginal *original, GError **error)
{
    const AmptProject *project = original->project;
    g_autofree char **owner_files = g_new0(char *, original->owner_files->len + 1);
    for (guint i = 0; i < original->owner_files->len; i++) owner_files[i] = original->owner_files->pdata[i];
    const AmptAnalysisRequest request = {.root = original->workspace->root,
                                         .lines = original->log->lines,
                                         .owner_files = owner_files,
                                         .scope = project->scope,
                                         .tune_files = project->tune_files,
                                         .tune_functions = project->tune_functions,
                                         .leave_files = project->leave_files,
                                         .leave_functions = project->leave_functions,
                                         .levels = project->levels};
    return ampt_analyze(&request, error);
}

const AmptWorkspace *ampt_original_workspace(const AmptOriginal *original)
{
    return original->workspace;
}

char *ampt_original_program(const AmptOriginal *original)
{
    const GPtrArray *links = original->log->links;
    g_autofree char *product = links->len ? ampt_compile_line_product(links->pdata[links->len - 1]) : NULL;
    g_autofree char *folder = ampt_workspace_folder(original->workspace);
    const char *file = product ? ampt_path_below(folder, product) : NULL;
    return file ? g_strconcat("./", file, NULL) : NULL;
}

char *ampt_original_toolkit(const AmptOriginal *original)
{
    for (guint i = 0; i < original->log->lines->len; i++) {
        const char *compiler = ((const AmptCompileLine *)original->log->lines->pdata[i])->argv[0];
        if (g_str_has_suffix(compiler, "/nvcc")) return g_path_get_dirname(compiler);
    }
    return NULL;
}

double ampt_original_build_seconds(const AmptOriginal *original)
{
    return original->build_seconds;
}

static void trace_unit(gpointer data, G_GNUC_UNUSED gpointer context)
{
    AmptUnit *unit = data;
    unit->reads = ampt_compile_line_dependencies(unit->line);
}

/* Learns which files each compile line reads. */
static bool trace(AmptOriginal *original, guint threads, GError **error)
{
    AmptUnit *units = &g_array_index(original->units, AmptUnit, 0);
    GThreadPool *pool = g_thread_pool_new(trace_unit, NULL, (int)threads, FALSE, NULL);
    for (guint i = 0; i < original->units->len; i++) g_thread_pool_push(pool, &units[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    if (!ampt_process_check(error)) return false;
    for (guint i = 0; i < original->units->len; i++)
        for (char **path = units[i].reads; path && *path; path++)
            if (!check_read_from_copy(original, *path, error)) return false;
    return true;
}

/* The analysis has seen the owner's text, so that no patch can depend on the harness. */
static bool add_harness(AmptOriginal *original, guint threads, GError **error)
{
    g_free(original->snapshot);
    original->snapshot = ampt_process_scratch_path("harnessed");
    if (!ampt_folder_mirror(original->plain_snapshot, original->snapshot, true, error) ||
        !ampt_harness_apply(original, original->snapshot, error) ||
        !(original->splices =
              ampt_harness_find_splices(original, original->plain_snapshot, original->snapshot, error)))
        return false;
    g_array_set_size(original->units, 0);
    g_clear_pointer(&original->log, ampt_build_log_free);
    if (build_copy(original, error)) return list_units(original, error) && trace(original, threads, error);
    g_prefix_error(error, "%s: with the harness and the captured arrays, ", original->project->path);
    return false;
}

AmptOriginal *ampt_original_study(const AmptProject *project, const char *left_out, guint threads,
                                  AmptProgram **program, GError **error)
{
    g_autoptr(AmptOriginal) original = ampt_original_build(project, left_out, error);
    if (!original || !trace(original, threads, error) ||
        !(*program = ampt_original_analyze(original, error)) ||
        (ampt_harness_is_needed(project) && !add_harness(original, threads, error)) ||
        (project->seeds_calls && !(original->seeder = ampt_process_link_companion("libampt-seed.so", error))))
        return NULL;
    return g_steal_pointer(&original);
}

char *ampt_original_preload(const AmptOriginal *original)
{
    return original->seeder ? g_strconcat("LD_PRELOAD=", original->seeder, ":", g_getenv("LD_PRELOAD"), NULL)
                            : NULL;
}

GPtrArray *ampt_original_compiled_files(const AmptOriginal *original)
{
    g_autoptr(GHashTable) read = g_hash_table_new(g_str_hash, g_str_equal);
    bool complete = true;
    for (guint i = 0; i < original->units->len; i++) {
        char **reads = g_array_index(original->units, AmptUnit, i).reads;
        complete &= reads != NULL;
        for (char **path = reads; path && *path; path++) g_hash_table_add(read, *path);
    }
    GPtrArray *files = g_ptr_array_new();
    for (guint i = 0; i < original->owner_files->len; i++) {
        char *file = original->owner_files->pdata[i];
        g_autofree char *path = g_build_filename(original->workspace->root, file, NULL);
        if (g_hash_table_contains(read, path) || (!complete && ampt_is_source_or_header(file)))
            g_ptr_array_add(files, file);
    }
    return files;
}

/* Relative to the root. Data may be too large to read, so its size and date go straight to the checksum. */
static GHashTable *files_named(const AmptOriginal *original, GChecksum *checksum)
{
    const AmptProject *project = original->project;
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *folder = ampt_workspace_folder(original->workspace);
    g_auto(GStrv) words = ampt_project_run_words(project);
    for (char **word = words; *word; word++) {
        g_autofree char *path = ampt_path_resolve(*word, folder),
                        *spelt = g_canonicalize_filename(*word, folder);
        const char *file = ampt_path_below(original->workspace->root, path),
                   *link = ampt_path_below(original->workspace->root, spelt);
        struct stat status;
        if (file) g_hash_table_add(files, g_strdup(file));
        if (!file && link && project->data && stat(path, &status) == 0)
            g_checksum_update(checksum, (const guchar *)(gint64[]){status.st_size, status.st_mtime},
                              2 * sizeof(gint64));
    }
    /* What an earlier run by hand left in the tree is not read, although the command names it. */
    for (guint i = 0; i < project->outputs->len; i++) {
        g_autofree char *file =
            g_build_filename(project->folder, g_array_index(project->outputs, AmptOutput, i).file, NULL);
        g_hash_table_remove(files, file);
    }
    return files;
}

char *ampt_original_source_digest(const AmptOriginal *original, const AmptWorkspace *copy)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GHashTable) read = files_named(original, checksum);
    g_autoptr(GPtrArray) compiled = ampt_original_compiled_files(original);
    for (guint i = 0; i < compiled->len; i++) g_hash_table_add(read, g_strdup(compiled->pdata[i]));
    for (guint i = 0; i < original->owner_files->len; i++) {
        const char *file = original->owner_files->pdata[i];
        if (!g_hash_table_contains(read, file)) continue;
        g_checksum_update(checksum, (const guchar *)file, (gssize)strlen(file) + 1);
        g_autofree char *path = g_build_filename(copy->root, file, NULL);
        ampt_checksum_file(checksum, path, NULL);
    }
    if (original->project->harness) ampt_checksum_file(checksum, original->project->harness, NULL);
    return g_strdup(g_checksum_get_string(checksum));
}

char *ampt_original_compile_lines(const AmptOriginal *original)
{
    GString *text = g_string_new("");
    for (guint i = 0; i < original->log->lines->len; i++) {
        const AmptCompileLine *line = original->log->lines->pdata[i];
        g_autofree char *command = g_strjoinv(" ", line->argv);
        g_string_append_printf(text, "%s\n", command);
    }
    g_string_replace(text, original->workspace->root, ".", 0);
    return g_string_free(text, FALSE);
}
