/* The keys of the project file. */
#include "ampt/project.h"

#include "ampt/files.h"
#include "project/inputs.h"

#include <math.h>

enum { DEFAULT_SEARCH_INPUTS = 3, MOST_INPUTS = 100000 };

/* The first may not stand inside itself, so the rest of the list serves there. */
static const char *const top_keys[] = {"without-gpu",
                                       "build",
                                       "run",
                                       "inputs",
                                       "fixed-inputs",
                                       "outputs",
                                       "time",
                                       "tune",
                                       "leave",
                                       "timeout",
                                       "search-inputs",
                                       "holdout-inputs",
                                       "allow-fewer-launches",
                                       NULL};
static const char *const output_keys[] = {"file", "stdout", "format", "dataset", "metric", "tolerance", NULL};
static const char *const format_names[] = {"f64", "f32", "text", "hdf5", NULL};
static const char *const metric_names[] = {"relative-l2", "relative-max", "absolute-max",
                                           "ulp",         "value",        NULL};

typedef struct {
    AmptDocument *document;
    AmptNode *root;
    AmptNode *overrides; /* the value of without-gpu, where that applies */
} Settings;

const char *ampt_metric_name(AmptMetric metric)
{
    return metric_names[metric];
}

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

/* A missing value is a fault; its mapping stands in for it so that the caller can go on. */
static AmptNode *required(AmptDocument *document, AmptNode *mapping, AmptNode *value, const char *key)
{
    if (!value) ampt_node_reject(document, mapping, "the key '%s' is missing", key);
    return value ? value : mapping;
}

static AmptNode *required_setting(const Settings *settings, const char *key)
{
    return required(settings->document, settings->root, setting(settings, key), key);
}

static AmptNode *required_field(AmptDocument *document, AmptNode *mapping, const char *key)
{
    return required(document, mapping, ampt_node_get(document, mapping, key), key);
}

static void read_stdout(AmptOutput *output, AmptDocument *document, AmptNode *node)
{
    const char *pattern = ampt_node_text(document, node, "stdout");
    g_autoptr(GError) problem = NULL;
    output->file = g_strdup("");
    output->format = AMPT_TEXT;
    output->label = g_strdup_printf("stdout '%s'", pattern);
    output->pattern =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, &problem);
    if (problem) ampt_node_reject(document, node, "the stdout pattern is not valid: %s", problem->message);
}

static void read_file(AmptOutput *output, AmptDocument *document, AmptNode *node, AmptNode *file)
{
    const char *path = ampt_node_text(document, file, "file");
    g_autofree char *placed = g_canonicalize_filename(path, "/run folder");
    const char *inside = ampt_path_below("/run folder", placed);
    /* Anywhere else, one run's output could pass for the next one's. */
    if (!inside || !*inside)
        ampt_node_reject(document, file, "the output '%s' must be a relative path inside the run's folder",
                         path);
    output->file = g_strdup(inside ? inside : path);
    output->format =
        ampt_node_choice(document, required_field(document, node, "format"), "format", format_names);
    AmptNode *dataset = ampt_node_get(document, node, "dataset");
    if (dataset) output->dataset = g_strdup(ampt_node_text(document, dataset, "dataset"));
    output->label = g_strjoin(":", output->file, output->dataset, NULL);
}

static AmptOutput read_output(AmptDocument *document, AmptNode *node)
{
    AmptOutput output = {.line = ampt_node_line(node)};
    g_ptr_array_unref(ampt_node_keys(document, node, "an output", output_keys));
    AmptNode *file = ampt_node_get(document, node, "file"),
             *pattern = ampt_node_get(document, node, "stdout");
    if (!file == !pattern)
        ampt_node_reject(document, node, "an output needs either 'file' or 'stdout'");
    else if (file)
        read_file(&output, document, node, file);
    else
        read_stdout(&output, document, pattern);

    AmptNode *format = ampt_node_get(document, node, "format");
    if (pattern && format && ampt_node_choice(document, format, "format", format_names) != AMPT_TEXT)
        ampt_node_reject(document, format, "stdout is always text");
    if (ampt_node_get(document, node, "dataset") && output.format != AMPT_HDF5)
        ampt_node_reject(document, node, "'dataset' goes with the format hdf5");
    output.metric =
        ampt_node_choice(document, required_field(document, node, "metric"), "metric", metric_names);
    AmptNode *tolerance = required_field(document, node, "tolerance");
    output.tolerance = ampt_node_number(document, tolerance, "tolerance");
    if (output.tolerance < 0) ampt_node_reject(document, tolerance, "tolerance must not be negative");
    return output;
}

static void clear_output(AmptOutput *output)
{
    g_free(output->label);
    g_free(output->file);
    g_free(output->dataset);
    g_clear_pointer(&output->pattern, g_regex_unref);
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

static guint read_count(const Settings *settings, const char *key, guint otherwise)
{
    AmptNode *node = setting(settings, key);
    if (!node) return otherwise;
    const double count = ampt_node_number(settings->document, node, key);
    if (count >= 1 && count <= MOST_INPUTS && count == floor(count)) return (guint)count;
    ampt_node_reject(settings->document, node, "%s must be a whole number from 1 to %d", key, MOST_INPUTS);
    return otherwise;
}

static void read_options(AmptProject *project, const Settings *settings)
{
    AmptDocument *document = settings->document;
    AmptNode *time = setting(settings, "time"), *timeout = setting(settings, "timeout");
    AmptNode *fewer = setting(settings, "allow-fewer-launches");
    if (time)
        project->scope =
            ampt_node_choice(document, time, "time", (const char *[]){"automatic", "kernels", "wall", NULL});
    if (timeout &&
        !ampt_parse_duration(ampt_node_text(document, timeout, "timeout"), &project->timeout_seconds))
        ampt_node_reject(document, timeout, "timeout must be a duration such as 30s, 5m or 2h");
    if (fewer)
        project->allow_fewer_launches =
            ampt_node_choice(document, fewer, "answer",
                             (const char *[]){"false", "true", "no", "yes", NULL}) %
            2;
    project->search_inputs = read_count(settings, "search-inputs", DEFAULT_SEARCH_INPUTS);
    project->holdout_inputs = read_count(settings, "holdout-inputs", 0);
    read_selection(settings, "tune", &project->tune_files, &project->tune_functions);
    read_selection(settings, "leave", &project->leave_files, &project->leave_functions);
}

static void read_project(AmptProject *project, AmptDocument *document, bool has_gpu)
{
    Settings settings = {.document = document, .root = ampt_document_root(document)};
    g_ptr_array_unref(ampt_node_keys(document, settings.root, "the project file", top_keys));
    AmptNode *overrides = setting(&settings, "without-gpu");
    if (overrides) g_ptr_array_unref(ampt_node_keys(document, overrides, "without-gpu", top_keys + 1));
    if (!has_gpu) settings.overrides = overrides;

    project->build = g_strdup(ampt_node_text(document, required_setting(&settings, "build"), "build"));
    AmptNode *run = required_setting(&settings, "run");
    project->run = g_strdup(ampt_node_text(document, run, "run"));
    /* The two ways to give inputs are one setting: overriding either replaces both. */
    AmptNode *source = ampt_node_get(document, settings.overrides, "inputs") ||
                               ampt_node_get(document, settings.overrides, "fixed-inputs")
                           ? settings.overrides
                           : settings.root;
    project->inputs = ampt_inputs_read(document, run, ampt_node_get(document, source, "inputs"),
                                       ampt_node_get(document, source, "fixed-inputs"));

    g_autoptr(GPtrArray) outputs =
        ampt_node_items(document, required_setting(&settings, "outputs"), "outputs");
    for (guint i = 0; i < outputs->len; i++) {
        const AmptOutput output = read_output(document, outputs->pdata[i]);
        g_array_append_val(project->outputs, output);
    }
    read_options(project, &settings);
}

AmptProject *ampt_project_load(const char *path, bool has_gpu, GError **error)
{
    g_autoptr(AmptProject) project = g_new0(AmptProject, 1);
    project->outputs = g_array_new(FALSE, FALSE, sizeof(AmptOutput));
    g_array_set_clear_func(project->outputs, (GDestroyNotify)clear_output);
    project->path =
        g_file_test(path, G_FILE_TEST_IS_DIR) ? g_build_filename(path, "ampt.yaml", NULL) : g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(project->path);
    project->root = ampt_path_resolve(folder, NULL);

    g_autoptr(AmptDocument) document = ampt_document_load(project->path, &project->text, error);
    if (!document) return NULL;
    read_project(project, document, has_gpu);
    project->digest = ampt_document_digest(document);
    return ampt_document_check(document, error) ? g_steal_pointer(&project) : NULL;
}

void ampt_project_free(AmptProject *project)
{
    g_free(project->path);
    g_free(project->root);
    g_free(project->text);
    g_free(project->digest);
    g_free(project->build);
    g_free(project->run);
    g_clear_pointer(&project->inputs, ampt_inputs_free);
    g_array_unref(project->outputs);
    g_strfreev(project->tune_files);
    g_strfreev(project->tune_functions);
    g_strfreev(project->leave_files);
    g_strfreev(project->leave_functions);
    g_free(project);
}
