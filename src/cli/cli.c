/* What the subcommands share. */
#include "cli/cli.h"

#include "ampt/files.h"
#include "ampt/gpu.h"
#include "ampt/process.h"
#include "ampt/workspace.h"

#include <signal.h>
#include <unistd.h>

char *ampt_cli_parse(const AmptSubcommand *command, const GOptionEntry *options, char **argv, GError **error)
{
    g_autofree char *name = g_strconcat("ampt ", command->name, NULL);
    g_autofree char *example = g_strdup_printf("Example:\n  %s\n", command->example);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operand);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);
    g_option_context_add_main_entries(context, options, NULL);
    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) problem = NULL;
    if (g_option_context_parse_strv(context, &words, &problem) && g_strv_length(words) == 2)
        return g_strdup(words[1]);
    if (problem)
        g_set_error(error, AMPT_ERROR, AMPT_ERROR_USAGE, "%s; see `%s --help`", problem->message, name);
    else
        g_set_error(error, AMPT_ERROR, AMPT_ERROR_USAGE, "`%s` takes one %s, as in: %s", name,
                    command->operand, command->example);
    return NULL;
}

bool ampt_cli_parse_count(const char *option, const char *text, guint64 least, guint64 *count, GError **error)
{
    return !text || g_ascii_string_to_unsigned(text, 10, least, G_MAXINT64, count, NULL) ||
           ampt_fail(error, AMPT_ERROR_USAGE,
                     "%s takes a whole number from %" G_GUINT64_FORMAT " up, not '%s'", option, least, text);
}

bool ampt_cli_print(const char *text, gssize length, GError **error)
{
    return ampt_write_all(STDOUT_FILENO, text, length < 0 ? strlen(text) : (gsize)length) ||
           ampt_fail_errno(error, "write to", "standard output");
}

static void interrupt(G_GNUC_UNUSED int number)
{
    ampt_process_interrupt();
}

bool ampt_cli_start_helper(GError **error)
{
    if (!ampt_process_start(error)) return false;
    const int endings[] = {SIGINT, SIGTERM, SIGUSR1};
    const struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART};
    for (guint i = 0; i < G_N_ELEMENTS(endings); i++) sigaction(endings[i], &action, NULL);
    /* A write past a limit on file size is to fail as one on a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    return true;
}

AmptProgram *ampt_cli_analyze(const char *path, GError **error)
{
    g_autoptr(GArray) gpus = ampt_cli_start_helper(error) ? ampt_gpu_list(error) : NULL;
    g_autoptr(AmptProject) project = gpus ? ampt_project_load(path, gpus->len > 0, error) : NULL;
    g_autoptr(AmptOriginal) original = project ? ampt_original_build(project, NULL, error) : NULL;
    return original ? ampt_original_analyze(original, error) : NULL;
}
