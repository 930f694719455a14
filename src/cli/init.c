#include "cli/cli.h"

#include "ampt/draft.h"
#include "ampt/files.h"

static char *describe(const char *path, const char *text, const char *folder)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *quoted = ampt_shell_word(folder);
    GString *message = g_string_new(text);
    g_string_append_printf(message, "\nWrote this to %s.\n", path);
    for (guint i = 0; lines[i]; i++)
        if (*lines[i] != '#' && g_str_has_suffix(lines[i], ": " AMPT_TODO))
            g_string_append_printf(message, "Fill in line %u, `%.*s`; the comment above it says how.\n",
                                   i + 1, (int)strcspn(lines[i], ":"), lines[i]);
    g_string_append_printf(message, "Next: ampt tune %s --out results\n", quoted);
    return g_string_free(message, FALSE);
}

static bool init(const AmptSubcommand *self, char **argv, GError **error)
{
    g_autofree char *folder =
        argv[1] ? ampt_cli_parse(self, (GOptionEntry[]){{0}}, argv, error) : g_strdup(".");
    if (!folder) return false;
    g_autofree char *path = g_build_filename(folder, "ampt.yaml", NULL),
                    *resolved = ampt_path_resolve(folder, NULL);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return ampt_fail(error, AMPT_ERROR_USAGE, "%s is no folder", folder);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return ampt_fail(error, AMPT_ERROR_USAGE, "%s exists already; move it away to start afresh", path);
    g_autofree char *text = ampt_cli_start_helper(error) ? ampt_draft_project(resolved, error) : NULL;
    g_autofree char *message = text ? describe(path, text, folder) : NULL;
    return text && g_file_set_contents(path, text, -1, error) && ampt_cli_print(message, -1, error);
}

const AmptSubcommand ampt_init_command = {
    .name = "init",
    .operand = "[DIR]",
    .summary = "Build and run a copy of the program in DIR, and write a first ampt.yaml there.",
    .example = "ampt init my-program",
    .run = init};
