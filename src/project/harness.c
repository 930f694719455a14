#include "project/harness.h"

#include "ampt/error.h"
#include "project/original.h"

#include <stdio.h>

/* Where an array is captured: around an expression of the text, or before a line. */
typedef struct {
    char *file;
    guint begin, end;
    bool on_device;
} Spot;

bool ampt_harness_is_needed(const AmptProject *project)
{
    bool needed = project->harness;
    for (guint i = 0; i < project->outputs->len; i++)
        needed |= g_array_index(project->outputs, AmptOutput, i).capture != NULL;
    return needed;
}

/* One expression on one line. It needs no header, and converts whatever type a candidate gives the array. */
static char *capture_code(const AmptCapture *capture, guint position, bool on_device)
{
    g_autofree char *file = g_strdup_printf(AMPT_CAPTURE_FILE, position, "%s");
    GString *code = g_string_new("__extension__({ ");
    g_string_append_printf(
        code,
        "extern void *ampt_open(const char *, const char *) __asm__(\"fopen\"); "
        "extern unsigned long ampt_write(const void *, unsigned long, unsigned long, void *) "
        "__asm__(\"fwrite\"); "
        "extern int ampt_close(void *) __asm__(\"fclose\"); extern char *ampt_variable(const char *) "
        "__asm__(\"getenv\"); "
        "const char *ampt_rank = ampt_variable(\"OMPI_COMM_WORLD_RANK\"); char ampt_name[99]; "
        "unsigned long ampt_i, ampt_count = (%s); double ampt_value; void *ampt_file; "
        "__typeof__(&(%s)[0]) ampt_items = &(%s)[0]; "
        "__builtin_snprintf(ampt_name, 99, \"%s\", ampt_rank ? ampt_rank : \"0\"); ampt_file = "
        "ampt_open(ampt_name, \"ab\"); ",
        capture->count, capture->array, capture->array, file);
    if (on_device)
        g_string_append(
            code,
            "void *ampt_copy = __builtin_malloc(ampt_count * sizeof *ampt_items); "
            "cudaMemcpy(ampt_copy, ampt_items, ampt_count * sizeof *ampt_items, cudaMemcpyDeviceToHost); "
            "ampt_items = (__typeof__(ampt_items))ampt_copy; ");
    g_string_append(code, "for (ampt_i = 0; ampt_i < ampt_count; ampt_i++) { ");
    for (const char *const *member = capture->members ? (const char *const *)capture->members : WORDS("");
         *member; member++)
        g_string_append_printf(
            code, "ampt_value = ampt_items[ampt_i]%s%s; ampt_write(&ampt_value, 8, 1, ampt_file); ",
            **member ? "." : "", *member);
    g_string_append_printf(code, "} ampt_close(ampt_file); %s(void)0; })",
                           on_device ? "__builtin_free(ampt_copy); " : "");
    return g_string_free(code, FALSE);
}

/* Adds each place outside comments where the array is freed. */
static void find_frees(const char *array, const char *file, GBytes *bytes, GArray *spots)
{
    g_autofree char *name = g_regex_escape_string(array, -1);
    g_autofree char *pattern =
        g_strdup_printf("(?://[^\\n]*|/\\*.*?\\*/|\"(?:[^\"\\\\\\n]|\\\\.)*+\")(*SKIP)(*F)|"
                        "\\b(?:(cudaFree)\\s*\\(|(?:free|cudaFreeHost)\\s*\\(|delete\\s*\\[\\s*\\]\\s*\\(?)"
                        "\\s*(%s)(?=\\s*[);])",
                        name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    gsize size;
    const char *text = g_bytes_get_data(bytes, &size);
    for (g_regex_match_full(regex, text, (gssize)size, 0, 0, &match, NULL); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int device, begin, end;
        g_match_info_fetch_pos(match, 1, &device, NULL);
        g_match_info_fetch_pos(match, 2, &begin, &end);
        g_array_append_vals(spots, &(Spot){(char *)file, begin, end, device >= 0}, 1);
    }
}

/* Returns the offset at which each line begins, and last the size. */
static GArray *find_lines(GBytes *bytes)
{
    gsize size;
    const char *text = g_bytes_get_data(bytes, &size);
    GArray *starts = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint)), 1);
    for (guint end = 1; end <= size; end++)
        if (text[end - 1] == '\n' || end == size) g_array_append_val(starts, end);
    return starts;
}

static GBytes *read_in(const char *tree, const char *file)
{
    g_autofree char *path = g_build_filename(tree, file, NULL);
    GBytes *bytes = ampt_read_bytes(path, NULL);
    return bytes ? bytes : g_bytes_new("", 0);
}

static GArray *find_spots(const AmptOriginal *original, const char *tree, const AmptCapture *capture)
{
    GArray *spots = g_array_new(FALSE, FALSE, sizeof(Spot));
    g_autoptr(GPtrArray) files = ampt_original_compiled_files(original);
    g_autofree char *ending = g_strconcat("/", capture->file, NULL);
    for (guint i = 0; i < files->len; i++) {
        const char *file = files->pdata[i];
        if (capture->file && !g_str_equal(file, capture->file) && !g_str_has_suffix(file, ending)) continue;
        g_autoptr(GBytes) text = read_in(tree, file);
        g_autoptr(GArray) lines = find_lines(text);
        if (!capture->file) find_frees(capture->array, file, text, spots);
        if (!capture->file || capture->line >= lines->len) continue;
        const guint at = g_array_index(lines, guint, capture->line - 1);
        g_array_append_vals(spots, &(Spot){(char *)file, at, at, false}, 1);
    }
    return spots;
}

static bool add_capture(const AmptOriginal *original, const char *tree, guint position, GError **error)
{
    const AmptOutput *output = &g_array_index(original->project->outputs, AmptOutput, position);
    const AmptCapture *capture = output->capture;
    g_autoptr(GArray) spots = find_spots(original, tree, capture);
    if (spots->len != 1 && capture->file)
        return ampt_fail(error, AMPT_ERROR_PROJECT,
                         "%s:%u: %u of the compiled files are named %s and have a line %u",
                         original->project->path, output->line, spots->len, capture->file, capture->line);
    if (spots->len != 1)
        return ampt_fail(error, AMPT_ERROR_PROJECT,
                         "%s:%u: '%s' is freed in %u places; say where to capture it, as `before: FILE:LINE`",
                         original->project->path, output->line, capture->array, spots->len);
    const Spot *spot = &g_array_index(spots, Spot, 0);
    g_autoptr(GBytes) bytes = read_in(tree, spot->file);
    g_autoptr(GString) text =
        g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    g_autofree char *code = capture_code(capture, position, spot->on_device || capture->on_device);
    g_autofree char *opening =
        capture->file ? g_strconcat(code, "; ", NULL) : g_strconcat("(", code, ", ", NULL);
    g_string_insert(g_string_insert(text, spot->end, capture->file ? "" : ")"), spot->begin, opening);
    g_autofree char *path = g_build_filename(tree, spot->file, NULL);
    return ampt_write_scratch(path, text->str, text->len, error);
}

/* Captures come first, since they name lines of the owner's text and add none. */
bool ampt_harness_apply(const AmptOriginal *original, const char *tree, GError **error)
{
    const AmptProject *project = original->project;
    for (guint i = 0; i < project->outputs->len; i++)
        if (g_array_index(project->outputs, AmptOutput, i).capture && !add_capture(original, tree, i, error))
            return false;
    g_autofree char *step =
        g_strdup_printf("%s: the harness, given to `patch -p1` in %s,", project->path, project->root);
    const AmptCommand command = {
        .argv = WORDS("patch", "-p1", "--force", "--no-backup-if-mismatch", "-i", project->harness),
        .directory = tree};
    return !project->harness || ampt_build_step(step, command, error);
}

/* What is the same at its two ends stays free for a candidate to edit. */
static AmptSplice narrow_splice(const char *old, AmptSplice splice, const char *text, gsize length)
{
    if (splice.begin < splice.end) {
        for (; length && splice.begin < splice.end && old[splice.begin] == *text; length--)
            splice.begin++, text++;
        for (; length && splice.begin < splice.end && old[splice.end - 1] == text[length - 1]; length--)
            splice.end--;
    }
    splice.text = g_strndup(text, length);
    return splice;
}

static GArray *find_splices(const char *old_path, GBytes *old, const char *new_path, GBytes *now,
                            GError **error)
{
    g_autofree char *log = ampt_process_scratch_path("diff"), *listing = NULL;
    const AmptCommand diff = {.argv = WORDS("diff", "--text", "--unchanged-group-format=",
                                            "--changed-group-format=%de %dn %dE %dN\n", old_path, new_path),
                              .directory = "/",
                              .stdout_path = log};
    if (!ampt_process_run(&diff, &(AmptExit){0}, error) || !g_file_get_contents(log, &listing, NULL, error))
        return NULL;
    g_autoptr(GArray) old_lines = find_lines(old), new_lines = find_lines(now);
    const guint *from = &g_array_index(old_lines, guint, 0), *to = &g_array_index(new_lines, guint, 0);
    GArray *splices = ampt_splices_new();
    guint first, count, new_first, new_count;
    int length;
    for (const char *at = listing;
         sscanf(at, "%u %u %u %u%n", &first, &count, &new_first, &new_count, &length) == 4; at += length) {
        const AmptSplice splice =
            narrow_splice(g_bytes_get_data(old, NULL), (AmptSplice){from[first], from[first + count], NULL},
                          (const char *)g_bytes_get_data(now, NULL) + to[new_first],
                          to[new_first + new_count] - to[new_first]);
        g_array_append_val(splices, splice);
    }
    if (splices->len) return splices;
    g_array_unref(splices);
    g_set_error(error, AMPT_ERROR, AMPT_ERROR_SYSTEM, "`diff` cannot say what the harness changes: %s",
                listing);
    return NULL;
}

GHashTable *ampt_harness_find_splices(const AmptOriginal *original, const char *plain, const char *harnessed,
                                      GError **error)
{
    g_autoptr(GHashTable) all =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) files = ampt_original_compiled_files(original);
    for (guint i = 0; i < files->len; i++) {
        char *file = files->pdata[i];
        g_autoptr(GBytes) old = read_in(plain, file), now = read_in(harnessed, file);
        if (g_bytes_equal(old, now)) continue;
        g_autofree char *old_path = g_build_filename(plain, file, NULL),
                        *new_path = g_build_filename(harnessed, file, NULL);
        GArray *splices = find_splices(old_path, old, new_path, now, error);
        if (!splices) return NULL;
        g_hash_table_insert(all, file, splices);
    }
    return g_steal_pointer(&all);
}
