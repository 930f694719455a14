#include "project/output_keys.h"

#include "ampt/files.h"
#include "project/harness.h"
#include "project/inputs.h"

#include <math.h>

enum { MOST_COLUMNS = 1000000 };

static const char *const format_names[] = {"f64", "f32", "text", "hdf5", NULL};
static const char *const metric_names[] = {"relative-l2", "relative-max", "absolute-max", "ulp",   "mean",
                                           "spread",      "ks",           "bias",         "value", "exact",
                                           NULL};

typedef struct {
    AmptDocument *document;
    AmptNode *node;
    AmptOutput output;
} Reader;

const char *ampt_metric_name(AmptMetric metric)
{
    return metric == AMPT_COMMAND ? "compare" : metric_names[metric];
}

static AmptNode *field(const Reader *reader, const char *key)
{
    return ampt_node_get(reader->document, reader->node, key);
}

/* Returns the key's value, which is a fault unless it `fits`. */
static AmptNode *field_for(const Reader *reader, const char *key, bool fits, const char *what)
{
    AmptNode *value = field(reader, key);
    if (value && !fits) ampt_node_reject(reader->document, value, "'%s' goes with %s", key, what);
    return value;
}

static void read_stdout(Reader *reader, AmptNode *pattern)
{
    AmptOutput *output = &reader->output;
    output->file = g_strdup("");
    output->format = AMPT_TEXT;
    if (pattern) output->pattern = ampt_node_pattern(reader->document, pattern, "stdout");
    output->label = output->pattern ? g_strdup_printf("stdout '%s'", g_regex_get_pattern(output->pattern))
                                    : g_strdup("stdout");
}

AmptOutput ampt_output_read_figure(AmptDocument *document, AmptNode *pattern)
{
    Reader reader = {document, .output = {.line = ampt_node_line(pattern), .matches = AMPT_LAST_MATCH}};
    read_stdout(&reader, pattern);
    return reader.output;
}

static void read_file(Reader *reader, AmptNode *file, const char *folder)
{
    AmptDocument *document = reader->document;
    AmptOutput *output = &reader->output;
    const char *path = ampt_node_text(document, file, "file");
    g_autofree char *start = g_build_filename("/run folder", folder, NULL),
                    *placed = g_canonicalize_filename(path, start);
    const char *inside = ampt_path_below("/run folder", placed), *near = ampt_path_below(start, placed);
    /* Anywhere else, one run's output could pass for the next one's. */
    if (!inside || !*inside || (near && !*near))
        ampt_node_reject(document, file, "the output '%s' must be a relative path inside the run's folder",
                         path);
    output->file = g_strdup(near ? near : path);
    const bool as_bytes =
        !field(reader, "format") && (field(reader, "compare") || !field(reader, "tolerance"));
    output->format = as_bytes || (field(reader, "pattern") && !field(reader, "format"))
                         ? AMPT_TEXT
                         : ampt_node_choice(document, ampt_node_require(document, reader->node, "format"),
                                            "format", format_names);
    AmptNode *dataset = field(reader, "dataset");
    if (dataset) output->dataset = g_strdup(ampt_node_text(document, dataset, "dataset"));
    output->label = g_strjoin(":", output->file, output->dataset, NULL);
}

static void read_array(Reader *reader, AmptNode *array, guint position)
{
    AmptDocument *document = reader->document;
    AmptCapture *capture = reader->output.capture = g_new0(AmptCapture, 1);
    capture->array = g_strdup(ampt_node_text(document, array, "array"));
    capture->count =
        g_strdup(ampt_node_text(document, ampt_node_require(document, reader->node, "count"), "count"));
    if (field(reader, "members"))
        capture->members = ampt_node_texts(document, field(reader, "members"), "members");
    capture->on_device = ampt_node_flag(document, field(reader, "on-device"));
    reader->output.file = g_strdup_printf(AMPT_CAPTURE_FILE, position, "*");
    reader->output.label = g_strconcat("array ", capture->array, NULL);
    if (!field(reader, "before")) return;
    const char *place = ampt_node_text(document, field(reader, "before"), "before"),
               *colon = strrchr(place, ':');
    guint64 line = 0;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXINT, &line, NULL))
        ampt_node_reject(document, field(reader, "before"), "before must be FILE:LINE, not '%s'", place);
    capture->file = g_strndup(place, colon ? colon - place : 0);
    capture->line = line;
}

static void read_source(Reader *reader, guint position, const char *folder)
{
    AmptNode *file = field(reader, "file"), *pattern = field(reader, "stdout"),
             *array = field(reader, "array");
    const int sources = !!file + !!pattern + !!array;
    if (sources > 1 || (!sources && !field(reader, "compare")))
        ampt_node_reject(reader->document, reader->node,
                         "an output needs one of 'file', 'stdout' and 'array'");
    if (file)
        read_file(reader, file, folder);
    else if (array)
        read_array(reader, array, position);
    else
        read_stdout(reader, pattern);
    AmptNode *format = field_for(reader, "format", !array, "a file");
    if (pattern && format && ampt_node_choice(reader->document, format, "format", format_names) != AMPT_TEXT)
        ampt_node_reject(reader->document, format, "stdout is always text");
    field_for(reader, "dataset", reader->output.format == AMPT_HDF5, "the format hdf5");
    for (const char *const *key = WORDS("count", "members", "before", "on-device"); *key; key++)
        field_for(reader, *key, array, "an array");
}

static void read_selection(Reader *reader)
{
    AmptDocument *document = reader->document;
    AmptOutput *output = &reader->output;
    const bool text = output->format == AMPT_TEXT;
    AmptNode *node = field_for(reader, "pattern", text && *output->file, "a text file");
    if (node && !output->pattern) output->pattern = ampt_node_pattern(document, node, "file's");
    if ((node = field_for(reader, "match", output->pattern, "a pattern")))
        output->matches = ampt_node_choice(document, node, "match", WORDS("all", "first", "last"));
    if ((node = field_for(reader, "skip", output->format != AMPT_HDF5, "text and raw numbers")))
        output->skip = ampt_node_whole(document, node, "skip", 0, G_MAXINT);
    if (!text && field(reader, "columns")) ampt_node_require(document, reader->node, "width");
    if ((node = field_for(reader, "width", !text && field(reader, "columns"),
                          "columns of a format other than text")))
        output->width = ampt_node_whole(document, node, "width", 1, MOST_COLUMNS);
    if (!(node = field(reader, "columns"))) return;
    g_autoptr(GPtrArray) items = ampt_node_items(document, node, "columns");
    output->columns = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < items->len; i++) {
        const guint column = ampt_node_whole(document, items->pdata[i], "a column", 1,
                                             output->width ? output->width : MOST_COLUMNS);
        g_array_append_val(output->columns, column);
    }
}

static double read_size(const Reader *reader, AmptNode *node, const char *key)
{
    const double size = ampt_node_number(reader->document, node, key);
    if (size < 0) ampt_node_reject(reader->document, node, "%s must not be negative", key);
    return size;
}

/* Between two bounds, the error is the distance from their middle, so that the search sees it grow. */
static void read_bounds(Reader *reader, AmptNode *min, AmptNode *max)
{
    AmptOutput *output = &reader->output;
    output->least = min ? ampt_node_number(reader->document, min, "min") : -INFINITY;
    output->greatest = max ? ampt_node_number(reader->document, max, "max") : INFINITY;
    if (output->least > output->greatest)
        ampt_node_reject(reader->document, reader->node, "min is above max");
    if (!min || !max) return;
    output->tolerance = output->greatest / 2 - output->least / 2;
    output->greatest = output->least += output->tolerance;
}

static guint number_side(G_GNUC_UNUSED gpointer context, const char *name)
{
    return g_str_equal(name, "original") ? 1 : 2;
}

static void read_command(Reader *reader, AmptNode *node)
{
    AmptOutput *output = &reader->output;
    for (const char *const *key = WORDS("metric", "stdout", "pattern", "skip", "columns", "dataset"); *key;
         key++)
        field_for(reader, *key, false,
                  "a metric; a compare command gets the whole file, or without one all of stdout");
    if (strchr(output->file, '*'))
        ampt_node_reject(reader->document, node, "a compare command takes one file");
    output->metric = AMPT_COMMAND;
    output->command =
        ampt_script_read(reader->document, node, ampt_node_text(reader->document, node, "compare"),
                         WORDS("original", "candidate"), number_side, NULL);
    output->by_status = !field(reader, "tolerance");
}

static void read_judgement(Reader *reader)
{
    AmptDocument *document = reader->document;
    AmptOutput *output = &reader->output;
    if (field(reader, "compare"))
        read_command(reader, field(reader, "compare"));
    else
        output->metric = ampt_node_choice(document, ampt_node_require(document, reader->node, "metric"),
                                          "metric", metric_names);
    AmptNode *min = field_for(reader, "min", output->metric == AMPT_VALUE, "the metric value");
    AmptNode *max = field_for(reader, "max", output->metric == AMPT_VALUE, "the metric value");
    const bool tolerates = !min && !max && output->metric != AMPT_EXACT && !output->by_status;
    field_for(reader, "tolerance", tolerates, "neither the metric exact nor min and max");
    if (tolerates)
        output->tolerance =
            read_size(reader, ampt_node_require(document, reader->node, "tolerance"), "tolerance");
    if (min || max) read_bounds(reader, min, max);
    if (*output->file && !output->capture && !output->pattern && output->metric < AMPT_EXACT)
        ampt_node_require(document, reader->node, "format");
    const bool relative = output->metric == AMPT_RELATIVE_L2 || output->metric == AMPT_RELATIVE_MAX ||
                          output->metric == AMPT_ULP ||
                          (ampt_metric_is_statistic(output->metric) && output->metric != AMPT_KS);
    AmptNode *expected =
        field_for(reader, "expected", output->metric != AMPT_VALUE, "a metric other than value");
    if (expected) output->expected = g_strdup(ampt_node_text(document, expected, "expected"));
    AmptNode *floor = field_for(reader, "floor", relative,
                                "the metrics relative-l2, relative-max, ulp, mean, spread and bias");
    if (floor) output->floor = read_size(reader, floor, "floor");
}

AmptOutput ampt_output_read(AmptDocument *document, AmptNode *node, guint position, const char *folder)
{
    Reader reader = {document, node, {.line = ampt_node_line(node)}};
    g_ptr_array_unref(
        ampt_node_keys(document, node, "an output",
                       WORDS("file", "stdout", "array", "format", "dataset", "metric", "tolerance", "pattern",
                             "match", "skip", "columns", "width", "floor", "min", "max", "compare", "count",
                             "members", "before", "on-device", "expected")));
    read_source(&reader, position, folder);
    read_selection(&reader);
    read_judgement(&reader);
    return reader.output;
}

void ampt_output_clear(AmptOutput *output)
{
    AmptCapture *capture = output->capture;
    if (capture) {
        g_free(capture->array);
        g_free(capture->count);
        g_strfreev(capture->members);
        g_free(capture->file);
    }
    g_free(capture);
    g_free(output->label);
    g_free(output->file);
    g_free(output->dataset);
    g_free(output->expected);
    g_free(output->command);
    g_clear_pointer(&output->pattern, g_regex_unref);
    g_clear_pointer(&output->columns, g_array_unref);
}
