/* The space of inputs, and how one of them reaches the program. */
#include "project/inputs.h"

#include "ampt/random.h"

#include <math.h>

enum { MOST_COUNTED_INPUTS = 4096 };
static const double largest_whole_number = 1e15;

/* One placeholder of the run command. */
typedef struct {
    char *name;
    GPtrArray *values; /* a list; NULL for a range */
    double min, max;
    bool whole;
} Dimension;

struct AmptInputs {
    GString *script; /* the run command, with "${N}" for the Nth dimension */
    GArray *dimensions;
    guint fixed_sets; /* if not 0, input N takes the Nth value of every dimension */
};

static void clear_dimension(Dimension *dimension)
{
    g_free(dimension->name);
    g_clear_pointer(&dimension->values, g_ptr_array_unref);
}

void ampt_inputs_free(AmptInputs *inputs)
{
    g_string_free(inputs->script, TRUE);
    g_array_unref(inputs->dimensions);
    g_free(inputs);
}

/* The name in the "{name}" that `text` starts with, or NULL. */
static char *placeholder_at(const char *text)
{
    if (text[0] != '{' || !(g_ascii_isalpha(text[1]) || text[1] == '_')) return NULL;
    const gsize length = strspn(text + 1, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-");
    return text[length + 1] == '}' ? g_strndup(text + 1, length) : NULL;
}

static guint argument_number(AmptInputs *inputs, const char *name)
{
    for (guint i = 0; i < inputs->dimensions->len; i++)
        if (g_str_equal(g_array_index(inputs->dimensions, Dimension, i).name, name)) return i + 1;
    const Dimension added = {.name = g_strdup(name), .max = G_MAXINT32, .whole = true};
    return g_array_append_val(inputs->dimensions, added)->len;
}

/* Values become positional parameters, which the shell never parses, whatever quotes surround them. */
static void read_script(AmptInputs *inputs, AmptDocument *document, AmptNode *run, const char *const *names)
{
    const char *command = ampt_node_text(document, run, "run");
    char quote = 0;
    for (const char *at = command; *at; at++) {
        g_autofree char *name = at > command && at[-1] == '$' ? NULL : placeholder_at(at);
        if (name && g_strv_contains(names, name)) {
            const char *open = !quote ? "\"" : quote == '"' ? "" : "'\"";
            g_autofree char *close = g_strreverse(g_strdup(open));
            g_string_append_printf(inputs->script, "%s${%u}%s", open, argument_number(inputs, name), close);
            at += strlen(name) + 1;
            continue;
        }
        /* Within single quotes, braces may be another language's, as in awk '{print}'. */
        if (name && quote != '\'') ampt_node_reject_word(document, run, "input", name, names);
        g_string_append_c(inputs->script, *at);
        if (*at == '\\' && quote != '\'' && at[1])
            g_string_append_c(inputs->script, *++at);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
}

/* YAML reads 1e6 as a number, but a program's atoi would read it as 1. */
static char *read_value(AmptDocument *document, AmptNode *node, const char *name)
{
    const char *text = ampt_node_text(document, node, name);
    const double number = g_ascii_strtod(text, NULL);
    if (g_regex_match_simple("^-?\\d+(\\.\\d*)?[eE]\\+?\\d+$", text, 0, 0) &&
        node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && number == floor(number) &&
        fabs(number) <= largest_whole_number)
        return g_strdup_printf("%.0f", number);
    return g_strdup(text);
}

static double read_bound(Dimension *dimension, AmptDocument *document, AmptNode *range, const char *key)
{
    AmptNode *node = ampt_node_get(document, range, key);
    if (!node) {
        ampt_node_reject(document, range, "the range of '%s' needs %s", dimension->name, key);
        return 0;
    }
    const double bound = ampt_node_number(document, node, key);
    dimension->whole &= bound == floor(bound) && fabs(bound) <= largest_whole_number &&
                        !strchr(ampt_node_text(document, node, key), '.');
    return bound;
}

static void read_drawn(Dimension *dimension, AmptDocument *document, AmptNode *node)
{
    if (node->type == YAML_MAPPING_NODE) {
        g_ptr_array_unref(
            ampt_node_keys(document, node, dimension->name, (const char *[]){"min", "max", NULL}));
        dimension->min = read_bound(dimension, document, node, "min");
        dimension->max = read_bound(dimension, document, node, "max");
        if (dimension->min > dimension->max)
            ampt_node_reject(document, node, "min is above max in the range of '%s'", dimension->name);
        return;
    }
    g_autoptr(GPtrArray) items = ampt_node_items(document, node, dimension->name);
    dimension->values = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < items->len; i++)
        g_ptr_array_add(dimension->values, read_value(document, items->pdata[i], dimension->name));
}

static void read_fixed(Dimension *dimension, AmptDocument *document, const GPtrArray *sets)
{
    dimension->values = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < sets->len; i++) {
        AmptNode *value = ampt_node_get(document, sets->pdata[i], dimension->name);
        if (value)
            g_ptr_array_add(dimension->values, read_value(document, value, dimension->name));
        else
            ampt_node_reject(document, sets->pdata[i], "this input gives no value for {%s}", dimension->name);
    }
}

AmptInputs *ampt_inputs_read(AmptDocument *document, AmptNode *run, AmptNode *drawn, AmptNode *fixed)
{
    AmptInputs *inputs = g_new0(AmptInputs, 1);
    inputs->script = g_string_new("");
    inputs->dimensions = g_array_new(FALSE, FALSE, sizeof(Dimension));
    g_array_set_clear_func(inputs->dimensions, (GDestroyNotify)clear_dimension);
    if (drawn && fixed) ampt_node_reject(document, fixed, "give either inputs or fixed-inputs, not both");

    g_autoptr(GPtrArray) sets = fixed ? ampt_node_items(document, fixed, "fixed-inputs") : g_ptr_array_new();
    inputs->fixed_sets = sets->len;
    AmptNode *declaration = sets->len ? sets->pdata[0] : drawn;
    g_autoptr(GPtrArray) names =
        declaration ? ampt_node_keys(document, declaration, fixed ? "a fixed input" : "inputs", NULL)
                    : g_ptr_array_new();
    if (!ampt_node_get(document, declaration, "seed")) g_ptr_array_add(names, "seed");
    g_ptr_array_add(names, NULL);
    read_script(inputs, document, run, (const char *const *)names->pdata);

    for (guint i = 0; i < inputs->dimensions->len; i++) {
        Dimension *dimension = &g_array_index(inputs->dimensions, Dimension, i);
        AmptNode *node = ampt_node_get(document, drawn, dimension->name);
        if (fixed) read_fixed(dimension, document, sets);
        if (!fixed && node) read_drawn(dimension, document, node);
    }
    return inputs;
}

static double value_count(const Dimension *dimension)
{
    if (dimension->values) return dimension->values->len;
    return dimension->whole || dimension->min == dimension->max ? dimension->max - dimension->min + 1
                                                                : INFINITY;
}

guint ampt_project_input_count(const AmptProject *project)
{
    const AmptInputs *inputs = project->inputs;
    if (inputs->fixed_sets) return inputs->fixed_sets;
    double count = 1;
    for (guint i = 0; i < inputs->dimensions->len; i++)
        count *= value_count(&g_array_index(inputs->dimensions, Dimension, i));
    return count <= MOST_COUNTED_INPUTS ? (guint)count : 0;
}

static char *format_number(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_dtostr(text, sizeof text, number));
}

static char *nth_value(const Dimension *dimension, guint64 position)
{
    return dimension->values ? g_strdup(dimension->values->pdata[position])
                             : format_number(dimension->min + (double)position);
}

static char **choose_values(const AmptProject *project, guint64 seed, guint number)
{
    const AmptInputs *inputs = project->inputs;
    const bool counted = ampt_project_input_count(project) > 0;
    AmptRandom random = {.seed = seed, .purpose = AMPT_RANDOM_INPUT, .index = number};
    char **values = g_new0(char *, inputs->dimensions->len + 1);
    for (guint i = 0; i < inputs->dimensions->len; i++) {
        const Dimension *dimension = &g_array_index(inputs->dimensions, Dimension, i);
        const double count = value_count(dimension);
        if (inputs->fixed_sets) {
            values[i] = nth_value(dimension, number);
        } else if (counted) {
            values[i] = nth_value(dimension, number % (guint)count);
            number /= (guint)count;
        } else if (isfinite(count)) {
            values[i] = nth_value(dimension, ampt_random_below(&random, (guint64)count));
        } else {
            const double share = ampt_random_real(&random);
            values[i] = format_number(dimension->min * (1 - share) + dimension->max * share);
        }
    }
    return values;
}

static char *fill_in(const AmptInputs *inputs, const char *template, char **values)
{
    GString *text = g_string_new(template);
    for (guint i = 0; values[i]; i++) {
        g_autofree char *placeholder =
            g_strdup_printf("{%s}", g_array_index(inputs->dimensions, Dimension, i).name);
        g_string_replace(text, placeholder, values[i], 0);
    }
    return g_string_free(text, FALSE);
}

static char *spell_command(const AmptProject *project, char **argv, char **values)
{
    bool plain = true;
    for (char **value = values; *value; value++)
        plain &= g_regex_match_simple("^[\\w.,:/+-]+\\z", *value, 0, 0);
    if (plain) return fill_in(project->inputs, project->run, values);
    GString *command = g_string_new("");
    for (; *argv; argv++) {
        g_autofree char *quoted = g_shell_quote(*argv);
        g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
    }
    return g_string_free(command, FALSE);
}

AmptInput *ampt_project_input(const AmptProject *project, guint64 seed, guint number)
{
    const AmptInputs *inputs = project->inputs;
    g_auto(GStrv) values = choose_values(project, seed, number);
    AmptInput *input = g_new0(AmptInput, 1);
    input->number = number;

    const char *const shell[] = {"/bin/sh", "-c", inputs->script->str, "sh"};
    input->argv = g_new0(char *, G_N_ELEMENTS(shell) + inputs->dimensions->len + 1);
    for (guint i = 0; i < G_N_ELEMENTS(shell); i++) input->argv[i] = g_strdup(shell[i]);
    GString *description = g_string_new("");
    for (guint i = 0; values[i]; i++) {
        input->argv[G_N_ELEMENTS(shell) + i] = g_strdup(values[i]);
        g_string_append_printf(description, "%s%s=%s", i ? " " : "",
                               g_array_index(inputs->dimensions, Dimension, i).name, values[i]);
    }
    input->description = g_string_free(description, FALSE);
    input->command = spell_command(project, input->argv, values);

    input->output_files = g_new0(char *, project->outputs->len + 1);
    for (guint i = 0; i < project->outputs->len; i++)
        input->output_files[i] = fill_in(inputs, g_array_index(project->outputs, AmptOutput, i).file, values);
    return input;
}

void ampt_input_free(AmptInput *input)
{
    g_strfreev(input->argv);
    g_strfreev(input->output_files);
    g_free(input->description);
    g_free(input->command);
    g_free(input);
}

char **ampt_project_run_words(const AmptProject *project)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) written = g_strsplit_set(project->run, " \t\n<>;|&='\"", -1);
    for (char **word = written; *word; word++) g_strv_builder_add(words, *word);
    for (guint i = 0; i < project->inputs->dimensions->len; i++) {
        const GPtrArray *values = g_array_index(project->inputs->dimensions, Dimension, i).values;
        for (guint j = 0; values && j < values->len; j++) g_strv_builder_add(words, values->pdata[j]);
    }
    return g_strv_builder_end(words);
}
