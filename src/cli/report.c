#include "cli/cli.h"

#include "ampt/archive.h"
#include "ampt/report.h"

static bool write_file(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents(path, text, -1, error);
}

bool ampt_cli_report(const AmptHistory *history, const char *folder, GError **error)
{
    g_autofree char *patch = ampt_report_patch(history), *json = ampt_report_result_json(history, folder);
    g_autofree char *summary = ampt_report_summary(history, folder);
    return write_file(folder, "best.patch", patch, error) && write_file(folder, "result.json", json, error) &&
           ampt_cli_print(summary, -1, error);
}

static bool report(const AmptSubcommand *self, char **argv, GError **error)
{
    g_autofree char *folder = ampt_cli_parse(self, (GOptionEntry[]){{0}}, argv, error);
    g_autoptr(AmptArchive) archive = folder ? ampt_archive_read(folder, error) : NULL;
    return archive && ampt_cli_report(ampt_archive_history(archive), folder, error);
}

const AmptSubcommand ampt_report_command = {.name = "report",
                                            .operand = "DIR",
                                            .summary =
                                                "Write result.json and best.patch again from the archive.",
                                            .example = "ampt report results",
                                            .run = report};
