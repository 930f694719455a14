/* Reads the space of inputs. */
#include "project/inputs.h"

#include "ampt/files.h"
#include "project/seed/seed.h"
#include "project/space.h"

#include <math.h>

static const double largest_whole_number = 1e15;

static void clear_dimension(AmptDimension *dimension)
{
    g_free(dimension->name);
    g_clear_pointer(&dimension->values, g_ptr_array_unref);
}

void ampt_inputs_free(AmptInputs *inputs)
{
    char *texts[] = {inputs->build, inputs->run, inputs->generate, inputs->run_script,
                     inputs->generate_script};
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++) g_free(texts[i]);
    g_ptr_array_unref(inputs->environment);
    g_array_unref(inputs->dimensions);
    g_free(inputs);
}

char *ampt_placeholder_at(const char *text, const char *at)
{
    if (at[0] != '{' || (at > text && at[-1] == '$') || !(g_ascii_isalpha(at[1]) || at[1] == '_'))
        return NULL;
    const gsize length = strspn(at + 1, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-");
    return at[length + 1] == '}' ? g_strndup(at + 1, length) : NULL;
}

static guint argument_number(gpointer context, const char *name)
{
    AmptInputs *inputs = context;
    for (guint i = 0; i < inputs->dimensions->len; i++)
        if (g_str_equal(g_array_index(inputs->dimensions, AmptDimension, i).name, name)) return i + 1;
    const AmptDimension added = {.name = g_strdup(name), .max = G_MAXINT32, .whole = true};
    return g_array_append_val(inputs->dimensions, added)->len;
}

/* Values become positional parameters, which the shell never parses, whatever quotes surround them. */
char *ampt_script_read(AmptDocument *document, AmptNode *node, const char *command, const char *const *names,
                       AmptNumbering *number, gpointer context)
{
    GString *script = g_string_new("");
    char quote = 0;
    for (const char *at = command; *at; at++) {
        g_autofree char *name = ampt_placeholder_at(command, at);
        if (name && g_strv_contains(names, name)) {
            const char *open = !quote ? "\"" : quote == '"' ? "" : "'\"";
            g_autofree char *close = g_strreverse(g_strdup(open));
            g_string_append_printf(script, "%s${%u}%s", open, number(context, name), close);
            at += strlen(name) + 1;
            continue;
        }
        /* Within single quotes, braces may be another language's, as in awk '{print}'. */
        if (name && quote != '\'') ampt_node_reject_word(document, node, "input", name, names);
        g_string_append_c(script, *at);
        if (*at == '\\' && quote != '\'' && at[1])
            g_string_append_c(script, *++at);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
    return g_string_free(script, FALSE);
}

/* For text that values are simply written into. Returns whether it has any. */
static bool note_placeholders(AmptInputs *inputs, const char *text, const char *const *names, bool in_build)
{
    bool any = false;
    for (const char *at = text; *at; at++) {
        g_autofree char *name = ampt_placeholder_at(text, at);
        if (!name || !g_strv_contains(names, name)) continue;
        const guint number = argument_number(inputs, name);
        g_array_index(inputs->dimensions, AmptDimension, number - 1).in_build |= in_build;
        any = true;
    }
    return any;
}

static void read_environment(AmptInputs *inputs, AmptDocument *document, AmptNode *node,
                             const char *const *names)
{
    g_autoptr(GPtrArray) variables = ampt_node_keys(document, node, "env", NULL);
    for (guint i = 0; i < variables->len; i++) {
        const char *variable = variables->pdata[i];
        AmptNode *value = ampt_node_get(document, node, variable);
        if (!g_regex_match_simple("^[A-Za-z_]\\w*\\z", variable, G_REGEX_RAW, 0))
            ampt_node_reject(document, value, "'%s' is no name for a variable", variable);
        const char *text = ampt_node_text(document, value, variable);
        note_placeholders(inputs, text, names, false);
        g_ptr_array_add(inputs->environment, g_strconcat(variable, "=", text, NULL));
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

static double read_bound(AmptDimension *dimension, AmptDocument *document, AmptNode *range, const char *key)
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

static void read_files(AmptDimension *dimension, AmptDocument *document, AmptNode *node,
                       const AmptProject *project)
{
    g_autofree char *folder = g_build_filename(project->root, project->folder, NULL);
    const char *pattern = ampt_node_text(document, node, "files");
    dimension->values = ampt_glob(folder, pattern);
    if (!dimension->values->len)
        ampt_node_reject(document, node, "no file in %s matches '%s'", folder, pattern);
    for (guint i = 0; i < dimension->values->len; i++)
        ampt_document_depend(document, dimension->values->pdata[i]);
}

static void read_drawn(AmptDimension *dimension, AmptDocument *document, AmptNode *node,
                       const AmptProject *project)
{
    if (ampt_node_get(document, node, "files")) {
        g_ptr_array_unref(ampt_node_keys(document, node, dimension->name, WORDS("files")));
        read_files(dimension, document, ampt_node_get(document, node, "files"), project);
        return;
    }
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

static void read_fixed(AmptDimension *dimension, AmptDocument *document, const GPtrArray *sets)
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

static void read_commands(AmptInputs *inputs, AmptDocument *document, const AmptInputKeys *keys,
                          AmptProject *project, const char *const *names)
{
    inputs->run_script = ampt_script_read(document, keys->run, ampt_node_text(document, keys->run, "run"),
                                          names, argument_number, inputs);
    if (keys->generate) {
        inputs->generate = g_strdup(ampt_node_text(document, keys->generate, "generate"));
        inputs->generate_script =
            ampt_script_read(document, keys->generate, inputs->generate, names, argument_number, inputs);
    }
    if (keys->environment) read_environment(inputs, document, keys->environment, names);
    if (project->seeds_calls) {
        argument_number(inputs, "seed");
        g_ptr_array_add(inputs->environment, g_strdup(AMPT_SEED "={seed}"));
    }
    project->build_varies |= note_placeholders(inputs, inputs->build, names, true);
}

/* A build hands its arguments on to other shells, as make does. */
static void check_for_build(const AmptDimension *dimension, AmptDocument *document, AmptNode *build)
{
    for (guint i = 0; dimension->in_build && dimension->values && i < dimension->values->len; i++)
        if (!ampt_is_plain_word(dimension->values->pdata[i]))
            ampt_node_reject(document, build,
                             "'%s' cannot be a value of {%s} in a build; use letters, digits and _.,:/+-",
                             (char *)dimension->values->pdata[i], dimension->name);
}

AmptInputs *ampt_inputs_read(AmptDocument *document, const AmptInputKeys *keys, AmptProject *project)
{
    AmptInputs *inputs = g_new0(AmptInputs, 1);
    inputs->build = g_strdup(ampt_node_text(document, keys->build, "build"));
    inputs->run = g_strdup(ampt_node_text(document, keys->run, "run"));
    inputs->environment = g_ptr_array_new_with_free_func(g_free);
    inputs->dimensions = g_array_new(FALSE, FALSE, sizeof(AmptDimension));
    g_array_set_clear_func(inputs->dimensions, (GDestroyNotify)clear_dimension);
    AmptNode *drawn = keys->drawn, *fixed = keys->fixed;
    if (drawn && fixed) ampt_node_reject(document, fixed, "give either inputs or fixed-inputs, not both");

    g_autoptr(GPtrArray) sets = fixed ? ampt_node_items(document, fixed, "fixed-inputs") : g_ptr_array_new();
    inputs->fixed_sets = sets->len;
    AmptNode *declaration = sets->len ? sets->pdata[0] : drawn;
    g_autoptr(GPtrArray) names =
        declaration ? ampt_node_keys(document, declaration, fixed ? "a fixed input" : "inputs", NULL)
                    : g_ptr_array_new();
    if (!ampt_node_get(document, declaration, "seed")) g_ptr_array_add(names, "seed");
    g_ptr_array_add(names, NULL);
    read_commands(inputs, document, keys, project, (const char *const *)names->pdata);

    for (guint i = 0; i < inputs->dimensions->len; i++) {
        AmptDimension *dimension = &g_array_index(inputs->dimensions, AmptDimension, i);
        AmptNode *node = ampt_node_get(document, drawn, dimension->name);
        if (fixed) read_fixed(dimension, document, sets);
        if (!fixed && node) read_drawn(dimension, document, node, project);
        check_for_build(dimension, document, keys->build);
    }
    return inputs;
}
