#include "project/compilers.h"

#include "ampt/files.h"
#include "ampt/process.h"

enum { MOST_RESPONSE_DEPTH = 8 };

#define PRODUCT_OPTIONS "-o", "--output-file", "-MF", "-MT", "-MQ", "--dependency-output"
#define OBJECT_FLAGS "-c", "-dc", "-dw", "-S", "-ptx", "-cubin", "-fatbin", "--compile", "--device-c", "--ptx"

static bool has_extension(const char *path, const char *const *extensions)
{
    const char *dot = strrchr(path, '.');
    return dot && g_strv_contains(extensions, dot + 1);
}

static bool is_source(const char *path)
{
    return has_extension(path, WORDS("c", "cc", "cpp", "cxx", "c++", "C", "cu"));
}

bool ampt_is_source_or_header(const char *path)
{
    return is_source(path) || has_extension(path, WORDS("h", "hh", "hpp", "hxx", "cuh", "inc", "inl"));
}

static bool is_operand(char **argv, guint position)
{
    return argv[position][0] != '-' && !g_strv_contains(WORDS(PRODUCT_OPTIONS, "-include", "--pre-include",
                                                              "-imacros", "-I", "-isystem", "-D"),
                                                        argv[position - 1]);
}

static bool has_any(char **argv, const char *const *flags)
{
    for (char **word = argv + 1; *word; word++)
        if (g_strv_contains(flags, *word)) return true;
    return false;
}

static char **read_response_file(const char *name, const char *directory)
{
    g_autofree char *path = ampt_path_resolve(name, directory), *text = NULL;
    char **words = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) return NULL;
    return g_shell_parse_argv(text, NULL, &words, NULL) ? words : g_new0(char *, 1);
}

static void add_expanded(GStrvBuilder *argv, char **words, const char *directory, guint depth)
{
    for (char **word = words; *word; word++) {
        const bool separate = word[1] && g_strv_contains(WORDS("--options-file", "-optf"), *word);
        const char *name = separate ? word[1] : **word == '@' ? *word + 1 : NULL;
        if (g_str_has_prefix(*word, "--options-file=")) name = strchr(*word, '=') + 1;
        g_auto(GStrv) inner =
            name && depth < MOST_RESPONSE_DEPTH ? read_response_file(name, directory) : NULL;
        if (!inner) {
            g_strv_builder_add(argv, *word);
            continue;
        }
        add_expanded(argv, inner, directory, depth + 1);
        word += separate;
    }
}

static void free_line(AmptCompileLine *line)
{
    g_free(line->directory);
    g_strfreev(line->argv);
    g_free(line->source);
    g_free(line);
}

static void add_line(GPtrArray *lines, const char *directory, char **argv, const char *source)
{
    const AmptCompileLine line = {g_strdup(directory), g_strdupv(argv), g_strdup(source)};
    g_ptr_array_add(lines, g_memdup2(&line, sizeof line));
}

static void add_record(AmptBuildLog *log, char **record)
{
    const char *directory = record[0];
    /* Links stay unresolved: clang and clang++ are one file that goes by the name it was called. */
    g_autofree char *compiler = g_canonicalize_filename(record[1], directory);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, compiler);
    add_expanded(builder, record + 2, directory, 0);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    const bool cmake_probe = strstr(directory, "/CMakeFiles/");
    if (cmake_probe ||
        has_any(argv, WORDS("-E", "-M", "-MM", "-fsyntax-only", "--dryrun", "-dryrun", "-###")))
        return;
    bool links = false;
    for (guint i = 1; argv[i]; i++) {
        if (!is_operand(argv, i)) continue;
        g_autofree char *path = ampt_path_resolve(argv[i], directory);
        /* A source that is gone was a configure script's probe. */
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) continue;
        links = !has_any(argv, WORDS(OBJECT_FLAGS));
        if (is_source(argv[i])) add_line(log->lines, directory, argv, path);
    }
    if (links) add_line(log->links, directory, argv, NULL);
}

static const char *product_of(const AmptCompileLine *line)
{
    for (char **word = line->argv; *word; word++)
        if (g_str_equal(*word, "-o") && word[1]) return word[1];
    return "";
}

static int compare_lines(gconstpointer first, gconstpointer second)
{
    const AmptCompileLine *a = *(AmptCompileLine *const *)first, *b = *(AmptCompileLine *const *)second;
    const int order = strcmp(a->source, b->source);
    return order ? order : strcmp(product_of(a), product_of(b));
}

AmptBuildLog *ampt_build_log_read(const char *path)
{
    AmptBuildLog *log = g_new0(AmptBuildLog, 1);
    log->lines = g_ptr_array_new_with_free_func((GDestroyNotify)free_line);
    log->links = g_ptr_array_new_with_free_func((GDestroyNotify)free_line);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &bytes, &size, NULL)) return log;
    for (char *at = bytes, *end = bytes + size; at < end;) {
        const guint64 count = g_ascii_strtoull(at, NULL, 10);
        g_autoptr(GPtrArray) record = g_ptr_array_new();
        while ((at += strlen(at) + 1) < end && record->len < count) g_ptr_array_add(record, at);
        g_ptr_array_add(record, NULL);
        if (record->len > 2) add_record(log, (char **)record->pdata);
    }
    g_ptr_array_sort(log->lines, compare_lines);
    return log;
}

void ampt_build_log_free(AmptBuildLog *log)
{
    g_ptr_array_unref(log->lines);
    g_ptr_array_unref(log->links);
    g_free(log);
}

char *ampt_compile_line_key(const AmptCompileLine *line, const char *root)
{
    GString *key = g_string_new(line->source);
    /* A name that the build makes up, as mktemp does, differs from one build to the next. */
    g_autofree char *product = g_canonicalize_filename(product_of(line), line->directory);
    if (ampt_path_below(root, product)) g_string_append_printf(key, " into %s", product);
    g_string_replace(key, root, ".", 0);
    return g_string_free(key, FALSE);
}

char *ampt_compile_line_product(const AmptCompileLine *line)
{
    const char *named = product_of(line);
    if (*named || !has_any(line->argv, WORDS(OBJECT_FLAGS)))
        return ampt_path_resolve(*named ? named : "a.out", line->directory);
    const char *name = strrchr(line->source, '/') + 1;
    g_autofree char *object = g_strdup_printf("%.*s.o", (int)(strrchr(name, '.') - name), name);
    return ampt_path_resolve(object, line->directory);
}

GPtrArray *ampt_compile_line_options(const AmptCompileLine *line, bool for_link)
{
    GPtrArray *argv = g_ptr_array_new();
    g_ptr_array_add(argv, line->argv[0]);
    for (guint i = 1; line->argv[i]; i++) {
        char *word = line->argv[i];
        if (g_strv_contains(WORDS(PRODUCT_OPTIONS), word) && line->argv[i + 1])
            i++;
        else if (g_strv_contains(WORDS("-dc", "--device-c"), word))
            g_ptr_array_add(argv, "-rdc=true");
        else if (!g_strv_contains(WORDS(OBJECT_FLAGS, "-MD", "-MMD", "-MP"), word) &&
                 !(is_operand(line->argv, i) &&
                   (is_source(word) || (!for_link && has_extension(word, WORDS("o", "a", "so"))))))
            g_ptr_array_add(argv, word);
    }
    return argv;
}

static char **parse_rule(const char *rule, const char *directory)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autoptr(GString) word = g_string_new("");
    for (const char *at = rule; *at; at++) {
        const bool escaped = (*at == '\\' && at[1] && strchr(" #", at[1])) || (*at == '$' && at[1] == '$');
        if (escaped || !(g_ascii_isspace(*at) || *at == '\\')) {
            at += escaped;
            g_string_append_c(word, *at);
        } else if (word->len) {
            g_autofree char *path = ampt_path_resolve(word->str, directory);
            g_strv_builder_add(paths, path);
            g_string_truncate(word, 0);
        }
    }
    return g_strv_builder_end(paths);
}

char **ampt_compile_line_dependencies(const AmptCompileLine *line)
{
    g_autoptr(GPtrArray) argv = ampt_compile_line_options(line, false);
    g_ptr_array_add(argv, "-M");
    g_ptr_array_add(argv, line->source);
    g_ptr_array_add(argv, NULL);
    g_autofree char *path = ampt_process_scratch_path("rule"), *rule = NULL;
    const AmptCommand command = {.argv = (const char *const *)argv->pdata,
                                 .directory = line->directory,
                                 .stdout_path = path,
                                 .stderr_path = "/dev/null"};
    AmptExit result;
    if (!ampt_process_run(&command, &result, NULL) || !ampt_exit_succeeded(&result) ||
        !g_file_get_contents(path, &rule, NULL, NULL) || !strchr(rule, ':'))
        return NULL;
    g_auto(GStrv) paths = parse_rule(strchr(rule, ':') + 1, line->directory);
    return g_strv_contains((const char *const *)paths, line->source) ? g_steal_pointer(&paths) : NULL;
}
