#include "ampt/project.h"
#include "cli/job.h"

static bool check_regression(const AmptHistory *history, GError **error)
{
    const AmptVerdict *verdict = ampt_history_last(history, AMPT_VERDICT_TABLE);
    return !*verdict->regression || ampt_fail(error, AMPT_ERROR_REGRESSION, "%s", verdict->regression);
}

static bool tune(const AmptSubcommand *self, char **argv, GError **error)
{
    g_autofree char *folder = NULL, *budget = NULL, *time_limit = NULL, *seed = NULL;
    g_autofree char *strategy = NULL, *without = NULL, *names = ampt_strategy_names();
    g_autofree char *strategies = g_strconcat("One of ", names, "; the first is the default", NULL);
    g_autofree char *from = NULL, *reference = NULL;
    gboolean strict = FALSE, no_counters = FALSE;
    g_auto(AmptJobFlags) flags = {0};
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &folder, "Where the results go; the same command resumes there",
         "DIR"},
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &budget,
         "Most runs of the program in the search, over all resumes", "EXECUTIONS"},
        {"time-limit", 0, 0, G_OPTION_ARG_FILENAME, &time_limit,
         "End the search in time for a verdict by then: 90s, 20m, 2h", "DURATION"},
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &seed, "Seeds the inputs and the search (default 0)", "N"},
        {"strategy", 0, 0, G_OPTION_ARG_FILENAME, &strategy, strategies, "NAME"},
        {"without", 0, 0, G_OPTION_ARG_FILENAME, &without,
         "Switch off parts of ga: groups, time-model, error-model, filter", "PART,..."},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &from,
         "Start from an earlier job's results, and keep its patch if it holds", "OLD_DIR"},
        {"reference", 0, 0, G_OPTION_ARG_FILENAME, &reference,
         "Judge accuracy against this git revision or folder", "REVISION"},
        {"fail-on-regression", 0, 0, G_OPTION_ARG_NONE, &strict,
         "End with status 13 if the result falls behind that of --from", NULL},
        {"no-counters", 0, 0, G_OPTION_ARG_NONE, &no_counters,
         "Do not run Nsight Compute for the report's kernel table", NULL},
        AMPT_JOB_ENTRIES(flags),
        {0}};
    g_autofree char *project = ampt_cli_parse(self, entries, argv, error);
    if (!project) return false;
    if (!folder || !*folder)
        return ampt_fail(error, AMPT_ERROR_USAGE, "give --out DIR, the folder for the results");
    AmptJobOptions options = {.project = project,
                              .folder = folder,
                              .from = from,
                              .reference = reference,
                              .no_counters = no_counters};
    options.strategy = strategy ? strategy : "ga";
    if (!ampt_strategy_named(options.strategy))
        return ampt_fail(error, AMPT_ERROR_USAGE, "--strategy takes one of %s, not '%s'", names, strategy);
    if (without && !g_str_equal(options.strategy, "ga"))
        return ampt_fail(error, AMPT_ERROR_USAGE, "--without is only for --strategy ga");
    if (without && !ampt_aids_parse(without, &options.without, error)) return false;
    if (time_limit && !ampt_parse_duration(time_limit, &options.time_limit_seconds))
        return ampt_fail(error, AMPT_ERROR_USAGE,
                         "--time-limit takes a duration such as 90s, 20m or 2h, not '%s'", time_limit);
    return ampt_cli_parse_count("--budget", budget, 1, &options.budget, error) &&
           ampt_cli_parse_count("--seed", seed, 0, &options.seed, error) &&
           ampt_cli_run_job(ampt_tune, options, &flags, argv, strict ? check_regression : NULL, error);
}

const AmptSubcommand ampt_tune_command = {
    .name = "tune",
    .operand = "PROJECT",
    .summary = "Search for the fastest patch within the tolerance, and validate it.",
    .example = "mpirun -np 2 ampt tune my-program --out results",
    .run = tune};
