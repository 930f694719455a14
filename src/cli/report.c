#include "cli/cli.h"

#include "ampt/archive.h"
#include "ampt/report.h"

static bool write_file(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents(path, text, -1, error);
}

bool ampt_cli_report(const AmptArchive *archive, const char *folder, GError **error)
{
    const AmptHistory *history = ampt_archive_history(archive);
    g_autofree char *patch = ampt_report_patch(history), *json = ampt_report_result_json(history, folder);
    g_autofree char *html = ampt_report_html(archive, folder),
                    *summary = ampt_report_summary(history, folder);
    return write_file(folder, "best.patch", patch, error) && write_file(folder, "result.json", json, error) &&
           write_file(folder, "report.html", html, error) && ampt_cli_print(summary, -1, error);
}

static bool write_point(const AmptHistory *history, const char *folder, const char *start, GError **error)
{
    const AmptPatchRow *point = ampt_history_point(history, start, error);
    if (!point) return false;
    g_autofree char *name = g_strdup_printf("point-%.10s.patch", point->digest),
                    *patch = ampt_report_point(history, point, folder);
    g_autofree char *note = g_strdup_printf("%s/%s\n%.*s\n", folder, name, (int)strcspn(patch, "\n"), patch);
    return write_file(folder, name, patch, error) && ampt_cli_print(note, -1, error);
}

static bool report(const AmptSubcommand *self, char **argv, GError **error)
{
    g_autofree char *point = NULL;
    const GOptionEntry entries[] = {{"point", 0, 0, G_OPTION_ARG_FILENAME, &point,
                                     "Write the patch of this point of the front instead", "DIGEST"},
                                    {0}};
    g_autofree char *folder = ampt_cli_parse(self, entries, argv, error);
    g_autoptr(AmptArchive) archive = folder ? ampt_archive_read(folder, error) : NULL;
    return archive && (point ? write_point(ampt_archive_history(archive), folder, point, error)
                             : ampt_cli_report(archive, folder, error));
}

const AmptSubcommand ampt_report_command = {
    .name = "report",
    .operand = "DIR",
    .summary = "Write report.html, result.json and best.patch again from the archive.",
    .example = "ampt report results",
    .run = report};
