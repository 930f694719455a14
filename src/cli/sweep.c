#include "ampt/report.h"
#include "cli/job.h"

enum { MOST_INPUTS = 1000000 };

static bool sweep(const AmptSubcommand *self, char **argv, GError **error)
{
    g_autofree char *inputs = NULL, *only = NULL, *project = NULL, *point = NULL;
    g_auto(AmptJobFlags) flags = {0};
    const GOptionEntry entries[] = {{"inputs", 0, 0, G_OPTION_ARG_FILENAME, &inputs,
                                     "How many fresh inputs in all; the same command resumes", "N"},
                                    {"only", 0, 0, G_OPTION_ARG_FILENAME, &only,
                                     "Check one input again, by its number, and record nothing", "NUMBER"},
                                    {"point", 0, 0, G_OPTION_ARG_FILENAME, &point,
                                     "Test this point of the front, not the verdict's patch", "DIGEST"},
                                    {"project", 0, 0, G_OPTION_ARG_FILENAME, &project,
                                     "Where the project is, if it has moved", "PROJECT"},
                                    AMPT_JOB_ENTRIES(flags),
                                    {0}};
    g_autofree char *folder = ampt_cli_parse(self, entries, argv, error);
    if (!folder) return false;
    if (!inputs == !only)
        return ampt_fail(error, AMPT_ERROR_USAGE, "give either --inputs N or --only NUMBER");
    guint64 number;
    AmptJobOptions options = {
        .project = project, .folder = folder, .point = point, .only_input = only ? &number : NULL};
    if (!ampt_cli_parse_count("--inputs", inputs, 1, &options.inputs, error) ||
        !ampt_cli_parse_count("--only", only, 0, &number, error))
        return false;
    if (options.inputs > MOST_INPUTS)
        return ampt_fail(error, AMPT_ERROR_USAGE, "--inputs takes at most %d", MOST_INPUTS);
    return ampt_cli_run_job(ampt_sweep, options, &flags, argv, ampt_report_check_sweep, error);
}

const AmptSubcommand ampt_sweep_command = {.name = "sweep",
                                           .operand = "DIR",
                                           .summary = "Test the result in DIR on many fresh inputs.",
                                           .example = "mpirun -np 4 ampt sweep results --inputs 2000",
                                           .run = sweep};
