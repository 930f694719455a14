/* One input, and how it reaches the program. */
#include "ampt/files.h"
#include "ampt/random.h"
#include "project/space.h"

#include <math.h>

enum { MOST_COUNTED_INPUTS = 4096 };

static double value_count(const AmptDimension *dimension)
{
    if (dimension->values) return dimension->values->len;
    return dimension->whole || dimension->min == dimension->max ? dimension->max - dimension->min + 1
                                                                : INFINITY;
}

static guint count_inputs(const AmptInputs *inputs)
{
    if (inputs->fixed_sets) return inputs->fixed_sets;
    double count = 1;
    for (guint i = 0; i < inputs->dimensions->len; i++)
        count *= value_count(&g_array_index(inputs->dimensions, AmptDimension, i));
    return count <= MOST_COUNTED_INPUTS ? (guint)count : 0;
}

AmptInputRange ampt_project_inputs(const AmptProject *project, AmptPurpose purpose)
{
    const bool apart = purpose == AMPT_FOR_VERDICT && project->inputs[purpose];
    return (AmptInputRange){apart ? AMPT_FIRST_VALIDATION_INPUT : 0, count_inputs(project->inputs[apart])};
}

static AmptPurpose purpose_of(guint64 number)
{
    return number < AMPT_FIRST_VALIDATION_INPUT ? AMPT_FOR_SEARCH : AMPT_FOR_VERDICT;
}

bool ampt_project_has_input(const AmptProject *project, guint64 number)
{
    const AmptInputRange range = ampt_project_inputs(project, purpose_of(number));
    return number - range.first < range.count || (!range.count && number <= G_MAXUINT32);
}

static char *format_number(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_dtostr(text, sizeof text, number));
}

static char *nth_value(const AmptDimension *dimension, guint64 position)
{
    return dimension->values ? g_strdup(dimension->values->pdata[position])
                             : format_number(dimension->min + (double)position);
}

/* `position` counts within the range. */
static char **choose_values(const AmptInputs *inputs, guint64 seed, guint number, guint position)
{
    const bool counted = count_inputs(inputs) > 0;
    AmptRandom random = {.seed = seed, .purpose = AMPT_RANDOM_INPUT, .index = number};
    char **values = g_new0(char *, inputs->dimensions->len + 1);
    for (guint i = 0; i < inputs->dimensions->len; i++) {
        const AmptDimension *dimension = &g_array_index(inputs->dimensions, AmptDimension, i);
        const double count = value_count(dimension);
        if (inputs->fixed_sets) {
            values[i] = nth_value(dimension, position);
        } else if (counted) {
            values[i] = nth_value(dimension, position % (guint)count);
            position /= (guint)count;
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
    GString *text = g_string_new("");
    for (const char *at = template; *at; at++) {
        g_autofree char *name = ampt_placeholder_at(template, at);
        guint i = 0;
        while (name && values[i] &&
               !g_str_equal(g_array_index(inputs->dimensions, AmptDimension, i).name, name))
            i++;
        if (name && values[i])
            g_string_append(text, values[i]), at += strlen(name) + 1;
        else
            g_string_append_c(text, *at);
    }
    return g_string_free(text, FALSE);
}

static char **call_shell(const char *script, char **values)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "/bin/sh", "-c", script, "sh", NULL);
    g_strv_builder_addv(argv, (const char **)values);
    return g_strv_builder_end(argv);
}

static char *spell_command(const AmptInputs *inputs, char **argv, char **values)
{
    bool plain = true;
    for (char **value = values; *value; value++) plain &= ampt_is_plain_word(*value);
    if (plain) return fill_in(inputs, inputs->run, values);
    GString *command = g_string_new("");
    for (; *argv; argv++) {
        g_autofree char *quoted = ampt_shell_word(*argv);
        g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
    }
    return g_string_free(command, FALSE);
}

AmptInput *ampt_project_input(const AmptProject *project, guint64 seed, guint number)
{
    const AmptInputRange range = ampt_project_inputs(project, purpose_of(number));
    const AmptInputs *inputs = project->inputs[range.first > 0];
    g_auto(GStrv) values = choose_values(inputs, seed, number, number - range.first);
    AmptInput *input = g_new(AmptInput, 1);
    *input = (AmptInput){number,
                         call_shell(inputs->run_script, values),
                         inputs->generate ? call_shell(inputs->generate_script, values) : NULL,
                         g_new0(char *, inputs->environment->len + 1),
                         fill_in(inputs, inputs->build, values),
                         g_new0(char *, project->outputs->len + 1),
                         g_new0(char *, project->outputs->len + 1),
                         .run = inputs->run};
    GString *description = g_string_new("");
    for (guint i = 0; values[i]; i++)
        g_string_append_printf(description, "%s%s=%s", i ? " " : "",
                               g_array_index(inputs->dimensions, AmptDimension, i).name, values[i]);
    input->description = g_string_free(description, FALSE);
    input->command = spell_command(inputs, input->argv, values);
    for (guint i = 0; i < inputs->environment->len; i++)
        input->environment[i] = fill_in(inputs, inputs->environment->pdata[i], values);
    for (guint i = 0; i < project->outputs->len; i++) {
        const AmptOutput *output = &g_array_index(project->outputs, AmptOutput, i);
        input->output_files[i] = fill_in(inputs, output->file, values);
        input->expected_files[i] = fill_in(inputs, output->expected ? output->expected : "", values);
    }
    return input;
}

void ampt_input_free(AmptInput *input)
{
    g_strfreev(input->argv);
    g_strfreev(input->generator);
    g_strfreev(input->environment);
    g_free(input->build);
    g_strfreev(input->output_files);
    g_strfreev(input->expected_files);
    g_free(input->description);
    g_free(input->command);
    g_free(input);
}

static void add_words(GStrvBuilder *words, const char *command)
{
    g_auto(GStrv) written = g_strsplit_set(command ? command : "", " \t\n<>;|&='\"", -1);
    g_strv_builder_addv(words, (const char **)written);
}

static void add_expected_files(GStrvBuilder *words, const AmptProject *project, AmptPurpose purpose,
                               guint output)
{
    const AmptInputRange range = ampt_project_inputs(project, purpose);
    for (guint i = 0; i < MAX(range.count, 1); i++) {
        g_autoptr(AmptInput) input = ampt_project_input(project, 0, range.first + i);
        g_strv_builder_add(words, input->expected_files[output]);
    }
}

char **ampt_project_run_words(const AmptProject *project)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (guint purpose = 0; purpose < G_N_ELEMENTS(project->inputs) && project->inputs[purpose]; purpose++) {
        const AmptInputs *inputs = project->inputs[purpose];
        add_words(words, inputs->run);
        add_words(words, inputs->generate);
        for (guint i = 0; i < project->outputs->len; i++)
            if (g_array_index(project->outputs, AmptOutput, i).expected)
                add_expected_files(words, project, purpose, i);
        for (guint i = 0; i < inputs->dimensions->len; i++) {
            const GPtrArray *values = g_array_index(inputs->dimensions, AmptDimension, i).values;
            for (guint j = 0; values && j < values->len; j++) g_strv_builder_add(words, values->pdata[j]);
        }
    }
    for (guint i = 0; i < project->outputs->len; i++)
        add_words(words, g_array_index(project->outputs, AmptOutput, i).command);
    return g_strv_builder_end(words);
}
