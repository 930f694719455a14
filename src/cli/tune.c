#include "cli/cli.h"

#include "ampt/project.h"
#include "ampt/tune.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const double terminal_interval_seconds = 0.25, log_interval_seconds = 10;

/* On a terminal, one line that is written over. In a log, plain lines now and then. */
typedef struct {
    bool terminal;
    bool line_open;
    double next_seconds;
} Display;

static void clear_line(Display *display)
{
    if (display->line_open) fputs("\r\033[K", stderr);
    display->line_open = false;
}

static char *format_time(double seconds)
{
    const long whole = lround(seconds);
    return whole < 3600 ? g_strdup_printf("%ld:%02ld", whole / 60, whole % 60)
                        : g_strdup_printf("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

static void show(const AmptProgress *progress, gpointer context)
{
    Display *display = context;
    if (!progress->news && progress->elapsed_seconds < display->next_seconds) return;
    clear_line(display);
    g_autofree char *elapsed = format_time(progress->elapsed_seconds);
    if (progress->news || isnan(progress->left_seconds)) {
        fprintf(stderr, "[%s] %s\n", elapsed, progress->activity);
        return;
    }
    g_autofree char *left = format_time(progress->left_seconds);
    fprintf(stderr, "[%s] %s: %u candidates, %u runs, best %.2fx, about %s left%s", elapsed,
            progress->activity, progress->candidates, progress->executions, progress->speedup, left,
            display->terminal ? "" : "\n");
    display->line_open = display->terminal;
    display->next_seconds =
        progress->elapsed_seconds + (display->terminal ? terminal_interval_seconds : log_interval_seconds);
}

static bool run_job(AmptTuneOptions options, GError **error)
{
    Display display = {.terminal = isatty(STDERR_FILENO)};
    options.show = show;
    options.context = &display;
    if (!ampt_cli_start_helper(error)) return false;
    g_autoptr(AmptCluster) cluster = ampt_cluster_join();
    g_autoptr(AmptArchive) archive = NULL;
    ampt_tune(cluster, &options, &archive, error);
    clear_line(&display);
    if (archive) ampt_cli_report(ampt_archive_history(archive), options.folder, *error ? NULL : error);
    /* A launcher kills the other ranks once one fails, which could be before rank 0 has said why. */
    if (ampt_cluster_rank(cluster) > 0) g_clear_error(error);
    return !*error;
}

static bool tune(const AmptSubcommand *self, char **argv, GError **error)
{
    g_autofree char *folder = NULL, *budget = NULL, *time_limit = NULL, *seed = NULL;
    g_autofree char *strategy = NULL, *without = NULL, *names = ampt_strategy_names();
    g_autofree char *strategies = g_strconcat("One of ", names, "; the first is the default", NULL);
    gboolean no_shortcuts = FALSE;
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
        {"no-shortcuts", 0, 0, G_OPTION_ARG_NONE, &no_shortcuts,
         "Build every candidate by the project's command, and run it in new processes", NULL},
        {0}};
    g_autofree char *project = ampt_cli_parse(self, entries, argv, error);
    if (!project) return false;
    if (!folder || !*folder)
        return ampt_fail(error, AMPT_ERROR_USAGE, "give --out DIR, the folder for the results");
    g_autofree char *words = g_strjoinv(" ", argv), *command = g_strconcat("ampt ", words, NULL);
    AmptTuneOptions options = {
        .project = project, .folder = folder, .command = command, .no_shortcuts = no_shortcuts};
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
           ampt_cli_parse_count("--seed", seed, 0, &options.seed, error) && run_job(options, error);
}

const AmptSubcommand ampt_tune_command = {
    .name = "tune",
    .operand = "PROJECT",
    .summary = "Search for the fastest patch within the tolerance, and validate it.",
    .example = "mpirun -np 2 ampt tune my-program --out results",
    .run = tune};
