#include "cli/cli.h"

#include "ampt/process.h"

#include <locale.h>
#include <stdio.h>

static const AmptSubcommand *const commands[] = {&ampt_init_command,  &ampt_analyze_command,
                                                 &ampt_apply_command, &ampt_tune_command,
                                                 &ampt_sweep_command, &ampt_report_command};

static char *usage(void)
{
    GString *text =
        g_string_new("ampt makes a CUDA, C or C++ program faster by lowering its precision, within a "
                     "tolerance.\n\nUsage:\n");
    for (guint i = 0; i < G_N_ELEMENTS(commands); i++)
        g_string_append_printf(text, "  ampt %-7s %-7s  %s\n", commands[i]->name, commands[i]->operand,
                               commands[i]->summary);
    g_string_append(text,
                    "\nPROJECT is a project file, or a folder with an ampt.yaml. Each command has --help.\n");
    return g_string_free(text, FALSE);
}

static bool dispatch(char **argv, GError **error)
{
    g_autofree char *help = usage();
    const char *word = argv[0];
    if (!word) return ampt_fail(error, AMPT_ERROR_USAGE, "no command given\n\n%s", g_strchomp(help));
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h")) return ampt_cli_print(help, -1, error);
    if (g_str_equal(word, "--version")) return ampt_cli_print("ampt " AMPT_VERSION "\n", -1, error);
    for (guint i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(word, commands[i]->name)) return commands[i]->run(commands[i], argv, error);
    return ampt_fail(error, AMPT_ERROR_USAGE, "unknown command '%s'\n\n%s", word, g_strchomp(help));
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* Only the character set: numbers are read and written the same way everywhere. */
    setlocale(LC_CTYPE, "");
    g_autoptr(GError) error = NULL;
    const bool succeeded = dispatch(argv + 1, &error);
    ampt_process_stop();
    if (succeeded) return EXIT_SUCCESS;
    fprintf(stderr, "ampt: %s\n", error->message);
    return (int)ampt_error_status(error);
}
