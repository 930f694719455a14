#include "replay/steps.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/process.h"

enum { STEP_TIMEOUT_SECONDS = 3600 };

static bool add_step(AmptRecipe *recipe, const char *line, GError **error)
{
    if (g_regex_match_simple("^\\w+=", line, 0, 0)) {
        recipe->environment = ampt_words_append(recipe->environment, WORDS(line));
        return true;
    }
    char **words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return ampt_fail(error, AMPT_ERROR_BUILD, "cannot read nvcc's step `%s`", line);
    const char *tools = g_environ_getenv(recipe->environment, "CICC_PATH");
    g_ptr_array_add(recipe->steps, tools ? ampt_words_replace(words, "$CICC_PATH", tools) : words);
    return true;
}

bool ampt_recipe_ask(AmptRecipe *recipe, char **argv, const char *directory, const char *folder,
                     GError **error)
{
    recipe->steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_auto(GStrv) question =
        ampt_words_append(g_strdupv(argv), WORDS("--dryrun", "--keep", "--keep-dir", folder));
    g_autofree char *log = g_build_filename(folder, "steps", NULL), *text = NULL;
    if (!ampt_step_run(question, directory, NULL, log, error) ||
        !g_file_get_contents(log, &text, NULL, error))
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "#$ ") && !g_str_has_prefix(*line, "#$ rm ") &&
            !add_step(recipe, *line + strlen("#$ "), error))
            return false;
    return recipe->steps->len || ampt_fail(error, AMPT_ERROR_BUILD, "nvcc does not tell its steps");
}

void ampt_recipe_clear(AmptRecipe *recipe)
{
    g_clear_pointer(&recipe->steps, g_ptr_array_unref);
    g_clear_pointer(&recipe->environment, g_strfreev);
}

char **ampt_step_in_background(char **argv)
{
    return ampt_words_append(ampt_words_append(NULL, WORDS("nice")), (const char *const *)argv);
}

bool ampt_step_run(char **argv, const char *directory, char **environment, const char *log, GError **error)
{
    g_auto(GStrv) words = ampt_step_in_background(argv);
    const AmptCommand command = {.argv = (const char *const *)words,
                                 .directory = directory,
                                 .environment = (const char *const *)environment,
                                 .stdout_path = log,
                                 .timeout_seconds = STEP_TIMEOUT_SECONDS};
    AmptExit result;
    if (!ampt_process_run(&command, &result, error)) return false;
    g_debug("%.3f s for %s", result.wall_seconds, argv[0]);
    if (ampt_exit_succeeded(&result)) return true;
    g_autofree char *ending = ampt_exit_describe(&result), *tail = ampt_log_tail(log);
    return ampt_fail(error, AMPT_ERROR_BUILD, "%s %s%s%s", argv[0], ending, *tail ? ":" : "", tail);
}

bool ampt_is_nvcc(const AmptCompileLine *line)
{
    return g_str_has_suffix(line->argv[0], "/nvcc");
}

char **ampt_words_append(char **words, const char *const *more)
{
    guint count = words ? g_strv_length(words) : 0;
    words = g_renew(char *, words, count + g_strv_length((char **)more) + 1);
    while (*more) words[count++] = g_strdup(*more++);
    words[count] = NULL;
    return words;
}

char **ampt_words_replace(char **words, const char *from, const char *to)
{
    for (char **word = words; *word; word++) {
        GString *text = g_string_new(*word);
        g_string_replace(text, from, to, 0);
        g_free(*word);
        *word = g_string_free(text, FALSE);
    }
    return words;
}

char **ampt_words_drop(char **words, const char *glob, guint operands)
{
    guint kept = 0, dropping = 0;
    for (char **word = words; *word; word++) {
        if (!dropping && g_pattern_match_simple(glob, *word)) dropping = operands + 1;
        if (dropping) {
            g_free(*word);
            dropping--;
        } else {
            words[kept++] = *word;
        }
    }
    words[kept] = NULL;
    return words;
}

const char *ampt_words_find(char **words, const char *glob, guint offset)
{
    for (char **word = words; *word; word++)
        if (g_pattern_match_simple(glob, *word)) return word[offset];
    return NULL;
}

char **ampt_words_of_line(const AmptCompileLine *line, bool for_link)
{
    g_autoptr(GPtrArray) options = ampt_compile_line_options(line, for_link);
    g_ptr_array_add(options, NULL);
    return g_strdupv((char **)options->pdata);
}
