/* The keys of the project file. */
#include "ampt/project.h"

#include "ampt/files.h"
#include "project/inputs.h"
#include "project/output_keys.h"

#include <math.h>

enum { DEFAULT_SEARCH_INPUTS = 3, MOST_INPUTS = 100000 };

/* The first may not stand inside itself, so the rest of the list serves there. */
static const char *const *const top_keys =
    WORDS("without-gpu", "build", "run", "inputs", "fixed-inputs", "outputs", "time", "tune", "leave",
          "timeout", "search-inputs", "holdout-inputs", "allow-fewer-launches", "root", "folder", "copy",
          "data", "env", "generate", "seed-calls", "harness", "exit-codes", "must-print", "must-not-print",
          "other-builds", "validate", "levels");

typedef struct {
    AmptDocument *document;
    AmptNode *root;
    AmptNode *overrides; /* the value of without-gpu, where that applies */
} Settings;

bool ampt_parse_duration(const char *text, double *seconds)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    char *suffix;
    const double number = g_ascii_strtod(text, &suffix);
    for (guint i = 0; i < G_N_ELEMENTS(units); i++) {
        if (!g_str_equal(suffix + strspn(suffix, " "), units[i].suffix)) continue;
        *seconds = number * units[i].seconds;
        return isfinite(*seconds) && *seconds > 0;
    }
    return false;
}

static AmptNode *setting(const Settings *settings, const char *key)
{
    AmptNode *node = ampt_node_get(settings->document, settings->overrides, key);
    return node ? node : ampt_node_get(settings->document, settings->root, key);
}

static AmptNode *required_setting(const Settings *settings, const char *key)
{
    AmptNode *node = setting(settings, key);
    return node ? node : ampt_node_require(settings->document, settings->root, key);
}

/* A path that must exist, as an absolute one. */
static char *read_path(const Settings *settings, AmptNode *node, const char *what, const char *start)
{
    char *path = g_canonicalize_filename(ampt_node_text(settings->document, node, what), start);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        ampt_node_reject(settings->document, node, "%s does not exist", path);
    return path;
}

static char *read_path_below(const Settings *settings, AmptNode *node, const char *what, const char *root)
{
    g_autofree char *path = read_path(settings, node, what, root);
    const char *inside = ampt_path_below(root, path);
    if (!inside)
        ampt_node_reject(settings->document, node, "%s lies outside the root, %s; set `root` above it", path,
                         root);
    return g_strdup(inside ? inside : "");
}

static char **read_paths(const Settings *settings, const char *key, const char *root)
{
    if (!setting(settings, key)) return NULL;
    g_autoptr(GPtrArray) items = ampt_node_items(settings->document, setting(settings, key), key);
    char **paths = g_new0(char *, items->len + 1);
    for (guint i = 0; i < items->len; i++) paths[i] = read_path_below(settings, items->pdata[i], key, root);
    return paths;
}

static void read_tree(AmptProject *project, const Settings *settings)
{
    g_autofree char *parent = g_path_get_dirname(project->path), *home = ampt_path_resolve(parent, NULL);
    AmptNode *root = setting(settings, "root"), *folder = setting(settings, "folder"),
             *harness = setting(settings, "harness");
    g_autofree char *named = root ? read_path(settings, root, "root", home) : g_strdup(home);
    project->root = ampt_path_resolve(named, NULL);
    const char *inside = ampt_path_below(project->root, home);
    project->folder =
        folder ? read_path_below(settings, folder, "folder", project->root) : g_strdup(inside ? inside : "");
    project->copied = read_paths(settings, "copy", project->root);
    project->data = read_paths(settings, "data", project->root);
    if (harness) project->harness = read_path(settings, harness, "harness", home);
}

/* The two ways to give inputs are one setting: a mapping that has either replaces both. */
static void take_inputs(AmptInputKeys *keys, AmptDocument *document, AmptNode *mapping)
{
    AmptNode *drawn = ampt_node_get(document, mapping, "inputs"),
             *fixed = ampt_node_get(document, mapping, "fixed-inputs");
    if (drawn || fixed) keys->drawn = drawn, keys->fixed = fixed;
}

static void read_inputs(AmptProject *project, const Settings *settings)
{
    AmptDocument *document = settings->document;
    project->seeds_calls = ampt_node_flag(document, setting(settings, "seed-calls"));
    AmptInputKeys keys = {.build = required_setting(settings, "build")};
    keys.run = required_setting(settings, "run");
    keys.generate = setting(settings, "generate");
    keys.environment = setting(settings, "env");
    take_inputs(&keys, document, settings->root);
    take_inputs(&keys, document, settings->overrides);
    project->inputs[AMPT_FOR_SEARCH] = ampt_inputs_read(document, &keys, project);

    AmptNode *validate = setting(settings, "validate");
    if (!validate) return;
    g_ptr_array_unref(
        ampt_node_keys(document, validate, "validate", WORDS("inputs", "fixed-inputs", "run", "generate")));
    take_inputs(&keys, document, validate);
    if (ampt_node_get(document, validate, "run")) keys.run = ampt_node_get(document, validate, "run");
    if (ampt_node_get(document, validate, "generate"))
        keys.generate = ampt_node_get(document, validate, "generate");
    project->inputs[AMPT_FOR_VERDICT] = ampt_inputs_read(document, &keys, project);
}

static GPtrArray *list_items(const Settings *settings, const char *key)
{
    return setting(settings, key) ? ampt_node_items(settings->document, setting(settings, key), key)
                                  : g_ptr_array_new();
}

static void read_patterns(const Settings *settings, const char *key, GPtrArray *patterns)
{
    g_autoptr(GPtrArray) items = list_items(settings, key);
    for (guint i = 0; i < items->len; i++) {
        GRegex *pattern = ampt_node_pattern(settings->document, items->pdata[i], key);
        if (pattern) g_ptr_array_add(patterns, pattern);
    }
}

static void read_checks(AmptProject *project, const Settings *settings)
{
    read_patterns(settings, "must-print", project->required);
    read_patterns(settings, "must-not-print", project->forbidden);
    g_autoptr(GPtrArray) codes = list_items(settings, "exit-codes");
    project->allowed_exits[0] = !codes->len;
    for (guint i = 0; i < codes->len; i++)
        project->allowed_exits[ampt_node_whole(settings->document, codes->pdata[i], "an exit code", 0,
                                               G_MAXUINT8)] = true;
    if (!project->required->len && !project->forbidden->len && !codes->len)
        required_setting(settings, "outputs");
    g_autoptr(GPtrArray) outputs = list_items(settings, "outputs");
    for (guint i = 0; i < outputs->len; i++) {
        const AmptOutput output = ampt_output_read(settings->document, outputs->pdata[i], i, project->folder);
        g_array_append_val(project->outputs, output);
    }
}

static void read_time(AmptProject *project, AmptDocument *document, AmptNode *node)
{
    if (node->type != YAML_MAPPING_NODE) {
        project->scope = ampt_node_choice(document, node, "time", WORDS("automatic", "kernels", "wall"));
        return;
    }
    g_ptr_array_unref(ampt_node_keys(document, node, "time", WORDS("stdout", "better")));
    const AmptOutput figure = ampt_output_read_figure(document, ampt_node_require(document, node, "stdout"));
    project->figure = g_memdup2(&figure, sizeof figure);
    project->figure_is_rate = ampt_node_choice(document, ampt_node_require(document, node, "better"),
                                               "better", WORDS("lower", "higher"));
    project->scope = AMPT_SCOPE_ALL_CODE;
}

static void read_selection(const Settings *settings, const char *key, char ***files, char ***functions)
{
    AmptDocument *document = settings->document;
    AmptNode *node = setting(settings, key);
    if (!node) return;
    g_ptr_array_unref(ampt_node_keys(document, node, key, (const char *[]){"files", "functions", NULL}));
    AmptNode *file_globs = ampt_node_get(document, node, "files");
    AmptNode *function_globs = ampt_node_get(document, node, "functions");
    if (file_globs) *files = ampt_node_texts(document, file_globs, key);
    if (function_globs) *functions = ampt_node_texts(document, function_globs, key);
}

static void read_levels(AmptProject *project, const Settings *settings)
{
    g_autoptr(GPtrArray) items = list_items(settings, "levels");
    const char *names[AMPT_LEVEL_COUNT + 1] = {0};
    for (AmptLevel level = 0; level < AMPT_LEVEL_COUNT; level++) names[level] = ampt_level_name(level);
    guint allowed = items->len ? 0 : G_MAXUINT;
    for (guint i = 0; i < items->len; i++)
        allowed |= 1U << ampt_node_choice(settings->document, items->pdata[i], "level", names);
    if (!(allowed & 1U << AMPT_FLOAT))
        ampt_node_reject(settings->document, setting(settings, "levels"), "levels must include float");
    project->levels = allowed;
}

static guint read_count(const Settings *settings, const char *key, guint otherwise)
{
    AmptNode *node = setting(settings, key);
    return node ? ampt_node_whole(settings->document, node, key, 1, MOST_INPUTS) : otherwise;
}

static void read_options(AmptProject *project, const Settings *settings)
{
    AmptDocument *document = settings->document;
    AmptNode *time = setting(settings, "time"), *timeout = setting(settings, "timeout");
    if (time) read_time(project, document, time);
    if (timeout &&
        !ampt_parse_duration(ampt_node_text(document, timeout, "timeout"), &project->timeout_seconds))
        ampt_node_reject(document, timeout, "timeout must be a duration such as 30s, 5m or 2h");
    project->allow_fewer_launches = ampt_node_flag(document, setting(settings, "allow-fewer-launches"));
    project->search_inputs = read_count(settings, "search-inputs", DEFAULT_SEARCH_INPUTS);
    project->holdout_inputs = read_count(settings, "holdout-inputs", 0);
    read_selection(settings, "tune", &project->tune_files, &project->tune_functions);
    read_selection(settings, "leave", &project->leave_files, &project->leave_functions);
    read_levels(project, settings);
    AmptNode *others = setting(settings, "other-builds");
    if (others) project->other_builds = ampt_node_texts(document, others, "other-builds");
}

static void read_project(AmptProject *project, AmptDocument *document, bool has_gpu)
{
    Settings settings = {.document = document, .root = ampt_document_root(document)};
    g_ptr_array_unref(ampt_node_keys(document, settings.root, "the project file", top_keys));
    AmptNode *overrides = setting(&settings, "without-gpu");
    if (overrides) g_ptr_array_unref(ampt_node_keys(document, overrides, "without-gpu", top_keys + 1));
    if (!has_gpu) settings.overrides = overrides;

    read_tree(project, &settings);
    read_inputs(project, &settings);
    read_checks(project, &settings);
    read_options(project, &settings);
}

AmptProject *ampt_project_load(const char *path, bool has_gpu, GError **error)
{
    g_autoptr(AmptProject) project = g_new0(AmptProject, 1);
    project->outputs = g_array_new(FALSE, FALSE, sizeof(AmptOutput));
    g_array_set_clear_func(project->outputs, (GDestroyNotify)ampt_output_clear);
    project->required = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    project->forbidden = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    project->path =
        g_file_test(path, G_FILE_TEST_IS_DIR) ? g_build_filename(path, "ampt.yaml", NULL) : g_strdup(path);
    g_autoptr(AmptDocument) document = ampt_document_load(project->path, &project->text, error);
    if (!document) return NULL;
    read_project(project, document, has_gpu);
    project->digest = ampt_document_digest(document);
    return ampt_document_check(document, error) ? g_steal_pointer(&project) : NULL;
}

void ampt_project_free(AmptProject *project)
{
    char *texts[] = {project->path, project->root,   project->folder,
                     project->text, project->digest, project->harness};
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++) g_free(texts[i]);
    char **lists[] = {project->copied,         project->data,           project->other_builds,
                      project->tune_files,     project->tune_functions, project->leave_files,
                      project->leave_functions};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++) g_strfreev(lists[i]);
    for (guint i = 0; i < G_N_ELEMENTS(project->inputs); i++)
        g_clear_pointer(&project->inputs[i], ampt_inputs_free);
    g_array_unref(project->outputs);
    g_ptr_array_unref(project->required);
    g_ptr_array_unref(project->forbidden);
    if (project->figure) ampt_output_clear(project->figure);
    g_free(project->figure);
    g_free(project);
}
