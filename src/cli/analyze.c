#include "cli/cli.h"

#include "ampt/report.h"

static bool analyze(const AmptSubcommand *self, char **argv, GError **error)
{
    gboolean json = FALSE;
    const GOptionEntry options[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL}, {0}};
    g_autofree char *path = ampt_cli_parse(self, options, argv, error);
    g_autoptr(AmptProgram) program = path ? ampt_cli_analyze(path, error) : NULL;
    if (!program) return false;
    g_autofree char *text = json ? ampt_report_analysis_json(program) : ampt_report_analysis_text(program);
    return ampt_cli_print(text, -1, error);
}

const AmptSubcommand ampt_analyze_command = {.name = "analyze",
                                             .operand = "PROJECT",
                                             .summary = "List what can be tuned, and what is pinned and why.",
                                             .example = "ampt analyze my-program --json",
                                             .run = analyze};
