#include "ampt/draft.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "draft/outputs.h"
#include "evaluate/folder.h"

enum { TRIAL_SECONDS = 60, MOST_LEVELS_UP = 3, MOST_NAMED_ARRAYS = 8 };

typedef struct {
    const char *folder;
    GString *text;
    GString *keys; /* the same, without comments and with absolute paths */
    AmptProject *project;
    AmptOriginal *original;
    AmptProgram *program;
} Draft;

static void drop_build(Draft *draft)
{
    g_clear_pointer(&draft->program, ampt_program_free);
    g_clear_pointer(&draft->original, ampt_original_free);
    g_clear_pointer(&draft->project, ampt_project_free);
}

static void add_comment(const Draft *draft, const char *comment)
{
    g_auto(GStrv) lines = g_strsplit_set(comment, "\n\r", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *plain = g_str_to_ascii(*line, "C");
        for (char *at = plain; *at; at++) *at = g_ascii_isprint(*at) ? *at : ' ';
        g_string_append_printf(draft->text, "# %s\n", plain);
    }
}

static void add_key(const Draft *draft, const char *comment, const char *key, const char *value)
{
    g_autofree char *quoted = ampt_draft_quote(value);
    if (comment) add_comment(draft, comment);
    g_string_append_printf(draft->text, "%s: %s\n", key, quoted);
}

static bool has(const Draft *draft, const char *pattern)
{
    g_autoptr(GPtrArray) found = ampt_glob(draft->folder, pattern);
    return found->len;
}

static char *guess_build(const Draft *draft)
{
    if ((has(draft, "[Mm]akefile") || has(draft, "GNUmakefile")) && !has(draft, "CMakeCache.txt"))
        return g_strdup("make");
    if (has(draft, "CMakeLists.txt"))
        return g_strdup("cmake -B ampt-build -DCMAKE_BUILD_TYPE=Release && cmake --build ampt-build");
    const char *compiler = has(draft, "*.cu")    ? "nvcc -O3 -arch=native"
                           : has(draft, "*.cpp") ? "c++ -O3"
                                                 : "cc -O3";
    if (!has(draft, "*.cu") && !has(draft, "*.cpp") && !has(draft, "*.c")) return NULL;
    return g_strconcat(compiler, has(draft, "*.cu") ? " *.cu" : "", has(draft, "*.cpp") ? " *.cpp" : "",
                       has(draft, "*.c") ? " *.c" : "", " -lm -o program", NULL);
}

/* The existing paths above the folder that its build files name. */
static GPtrArray *find_paths_above(const Draft *draft, guint *levels)
{
    g_autoptr(GPtrArray) files = ampt_glob(draft->folder, "*[Mm]ake*");
    g_autoptr(GRegex) regex = g_regex_new("(?<![\\w./])((?:\\.\\./)+)[\\w+-][\\w.+-]*", G_REGEX_RAW, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *file = g_build_filename(draft->folder, files->pdata[i], NULL), *text = NULL;
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_file_get_contents(file, &text, NULL, NULL)) continue;
        for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *word = g_match_info_fetch(match, 0), *ups = g_match_info_fetch(match, 1);
            g_autofree char *path = g_canonicalize_filename(word, draft->folder);
            if (strlen(ups) / 3 > MOST_LEVELS_UP || !g_file_test(path, G_FILE_TEST_EXISTS) ||
                g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
                continue;
            *levels = MAX(*levels, strlen(ups) / 3);
            g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
    return paths;
}

static void add_tree(const Draft *draft)
{
    guint levels = 0;
    g_autoptr(GPtrArray) paths = find_paths_above(draft, &levels);
    g_autoptr(GString) up = g_string_new(levels ? ".." : "."), copy = g_string_new("");
    while (levels-- > 1) g_string_append(up, "/..");
    g_autofree char *root = g_canonicalize_filename(up->str, draft->folder),
                    *quoted_root = ampt_draft_quote(root);
    g_autofree char *folder = g_strconcat("./", ampt_path_below(root, draft->folder), NULL),
                    *quoted_folder = ampt_draft_quote(folder);
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *quoted = ampt_draft_quote(ampt_path_below(root, paths->pdata[i]));
        g_string_append_printf(copy, "%s%s%s", i ? ", " : "copy: [", quoted,
                               i + 1 == paths->len ? "]\n" : "");
    }
    g_string_append_printf(draft->keys, "root: %s\nfolder: %s\n%s", quoted_root, quoted_folder, copy->str);
    if (!paths->len) return;
    add_key(draft, "The build reaches above this folder, so these are copied too.", "root", up->str);
    g_string_append(draft->text, copy->str);
}

/* Returns what went wrong with the program, or NULL. */
static char *try_build(Draft *draft, const char *build, GError **error)
{
    g_autofree char *path = ampt_process_scratch_path("ampt.yaml"), *quoted = ampt_draft_quote(build);
    g_autofree char *text =
        g_strdup_printf("%sbuild: %s\nrun: 'true'\nexit-codes: 0\nseed-calls: true\ntimeout: %d\n",
                        draft->keys->str, quoted, TRIAL_SECONDS);
    g_autoptr(GError) failure = NULL;
    if (ampt_write_scratch(path, text, strlen(text), &failure) &&
        (draft->project = ampt_project_load(path, true, &failure)) &&
        (draft->original =
             ampt_original_study(draft->project, NULL, g_get_num_processors(), &draft->program, &failure)))
        return NULL;
    if (ampt_error_status(failure) >= AMPT_ERROR_INTERRUPTED) *error = g_error_copy(failure);
    return g_strdup(failure->message + (g_str_has_prefix(failure->message, path) ? strlen(path) + 2 : 0));
}

/* Older makefiles name a GPU that the toolkit has dropped. Returns the command that overrides their variable,
 * or NULL. */
static char *override_architecture(const Draft *draft, const char *build, const char *trouble)
{
    g_autoptr(GRegex) regex = g_regex_new("^(\\w+)\\s*[:?]?=\\s*(-arch[= ])?sm_\\d+\\s*$",
                                          G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GPtrArray) files = ampt_glob(draft->folder, "*[Mm]akefile");
    for (guint i = 0;
         i < files->len && g_str_equal(build, "make") && strstr(trouble, "nsupported gpu architecture");
         i++) {
        g_autofree char *file = g_build_filename(draft->folder, files->pdata[i], NULL), *text = NULL;
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_file_get_contents(file, &text, NULL, NULL) || !g_regex_match(regex, text, 0, &match)) continue;
        return g_match_info_expand_references(
            match, g_match_info_get_match_count(match) > 2 ? "make \\1=-arch=native" : "make \\1=native",
            NULL);
    }
    return NULL;
}

static char *find_build(Draft *draft, char **trouble, GError **error)
{
    g_autofree char *build = guess_build(draft);
    *trouble = build ? try_build(draft, build, error)
                     : g_strdup("this folder has no makefile, CMakeLists.txt or source");
    char *mended = build && *trouble && !*error ? override_architecture(draft, build, *trouble) : NULL;
    if (!mended) return g_steal_pointer(&build);
    drop_build(draft);
    g_free(*trouble);
    *trouble = try_build(draft, mended, error);
    return mended;
}

/* What `make run` would do with the program, or else the program alone. */
static char *guess_run(const Draft *draft, const char *program)
{
    g_autofree char *folder = ampt_workspace_folder(ampt_original_workspace(draft->original));
    g_autofree char *log = ampt_process_scratch_path("recipe"), *recipe = NULL;
    const AmptCommand command = {WORDS("make", "--dry-run", "run"), folder, .stdout_path = log,
                                 .timeout_seconds = TRIAL_SECONDS};
    if (ampt_process_run(&command, &(AmptExit){0}, NULL)) g_file_get_contents(log, &recipe, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(recipe ? recipe : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(g_strstrip(*line), program)) return g_strdup(*line);
    return ampt_shell_word(program);
}

static bool draws_numbers(const Draft *draft, const char *program)
{
    g_autofree char *folder = ampt_workspace_folder(ampt_original_workspace(draft->original));
    g_autofree char *log = ampt_process_scratch_path("imports"), *imports = NULL;
    const AmptCommand command = {WORDS("nm", "--dynamic", "--undefined-only", program), folder,
                                 .stdout_path = log};
    return ampt_process_run(&command, &(AmptExit){0}, NULL) &&
           g_file_get_contents(log, &imports, NULL, NULL) &&
           g_regex_match_simple(" U (rand|random|[dlm]rand48)\\b", imports, G_REGEX_RAW, 0);
}

/* Keeps the files that it writes, as for a generator. */
static AmptGenerated *try_run(const Draft *draft, const char *run, GError **error)
{
    g_autoptr(AmptInput) model = ampt_project_input(draft->project, 0, 0);
    g_autofree char *script = g_strdup_printf("(%s) >%s || { status=$?; tail %s; exit $status; }", run,
                                              AMPT_DRAFT_STDOUT, AMPT_DRAFT_STDOUT);
    g_autofree char *preload = ampt_original_preload(draft->original);
    const AmptInput input = {.generator = (char **)WORDS("/bin/sh", "-c", script),
                             .environment = (char **)WORDS(model->environment[0], preload)};
    return ampt_generate(draft->project, ampt_original_workspace(draft->original), &input, "It", error);
}

static void ask_for_outputs(const Draft *draft, const char *reason)
{
    g_autoptr(GString) comment = g_string_new(reason);
    g_string_append(comment,
                    "\nName a file, a line that it prints, or an array to capture where it is freed:\n"
                    "  - {file: field.bin, format: f64, metric: relative-l2, tolerance: 1e-5}\n"
                    "  - {stdout: 'energy = (\\S+)', metric: relative-max, tolerance: 1e-5}\n"
                    "  - {array: field, count: n * n, metric: relative-l2, tolerance: 1e-5}");
    guint count = 0, named = 0;
    for (const AmptGene *gene = draft->program ? ampt_program_genes(draft->program, &count) : NULL; count--;
         gene++)
        if (gene->kind == AMPT_STORAGE && named < MOST_NAMED_ARRAYS)
            g_string_append_printf(comment, "%s%s (%s:%u)",
                                   named++ ? ", " : "\nAmong its arrays: ", gene->name, gene->file,
                                   gene->line);
    add_key(draft, comment->str, "outputs", AMPT_TODO);
}

static bool find_outputs(const AmptProject *project, const AmptGenerated *first, const AmptGenerated *second,
                         GString *items)
{
    g_autofree char *one = g_build_filename(first->path, project->folder, NULL);
    g_autofree char *other = g_build_filename(second->path, project->folder, NULL);
    return ampt_draft_outputs(items, one, other);
}

static void add_run_and_outputs(const Draft *draft, const char *program, GError **error)
{
    static const char about_run[] =
        "Runs in a fresh copy. Put {seed} where the program takes one, so that its inputs vary.";
    g_autofree char *run = guess_run(draft, program);
    g_autoptr(GError) failure = NULL;
    g_autoptr(AmptGenerated) first = try_run(draft, run, &failure),
                             second = first ? try_run(draft, run, &failure) : NULL;
    if (failure && ampt_error_status(failure) != AMPT_ERROR_RUN) *error = g_error_copy(failure);
    g_autofree char *trouble = failure ? g_strdup_printf("%s\nGive its arguments: `%s` was tried. %s",
                                                         about_run, run, failure->message)
                                       : NULL;
    add_key(draft, failure ? trouble : about_run, "run", failure ? AMPT_TODO : run);
    if (draws_numbers(draft, program))
        add_key(draft, "Gives each input its own seed for rand(), and a clock to match.", "seed-calls",
                "true");
    g_autoptr(GString) items = g_string_new("");
    if (second && draft->project && find_outputs(draft->project, first, second, items)) {
        add_comment(draft, "Each must hold on every input. Check that these are the results that matter, and "
                           "set their tolerances.");
        g_string_append_printf(draft->text, "outputs:\n%s", items->str);
    } else {
        ask_for_outputs(draft, second ? "The program wrote no results that ampt could recognise."
                                      : "What must hold on every input.");
    }
}

char *ampt_draft_project(const char *folder, GError **error)
{
    g_autoptr(GString) text = g_string_new(""), keys = g_string_new("");
    Draft draft = {folder, text, .keys = keys};
    add_tree(&draft);
    g_autofree char *trouble = NULL, *build = find_build(&draft, &trouble, error);
    g_autofree char *comment = g_strconcat("Builds the program in a private copy of this folder.",
                                           trouble ? "\nGive a command that works: " : NULL, trouble, NULL);
    add_key(&draft, comment, "build", trouble ? AMPT_TODO : build);
    g_autofree char *program = trouble ? NULL : ampt_original_program(draft.original);
    if (program) {
        add_run_and_outputs(&draft, program, error);
    } else {
        add_key(&draft, "Runs the program in a fresh copy, such as: ./solver 512 {seed}", "run", AMPT_TODO);
        ask_for_outputs(&draft, "What must hold on every input.");
    }
    drop_build(&draft);
    return *error ? NULL : g_string_free(g_steal_pointer(&text), FALSE);
}
