#include "cli/job.h"

#include "ampt/files.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const double greatest_rate = 0.9999;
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
    fprintf(stderr, "[%s] %s: ", elapsed, progress->activity);
    if (progress->searching)
        fprintf(stderr, "%u candidates, %u runs, best %.2fx, ", progress->candidates, progress->executions,
                progress->speedup);
    fprintf(stderr, "about %s left%s", left, display->terminal ? "" : "\n");
    display->line_open = display->terminal;
    display->next_seconds =
        progress->elapsed_seconds + (display->terminal ? terminal_interval_seconds : log_interval_seconds);
}

void ampt_job_flags_clear(AmptJobFlags *flags)
{
    g_free(flags->pass_rate);
    g_free(flags->confidence);
}

static bool parse_rate(const char *option, const char *text, double *rate, GError **error)
{
    if (!text) return true;
    char *end;
    *rate = g_ascii_strtod(text, &end);
    if (*end == '%') *rate /= 100, end++;
    return (!*end && *rate >= 0.5 && *rate <= greatest_rate) ||
           ampt_fail(error, AMPT_ERROR_USAGE,
                     "%s takes a share from 50%% to %g%%, such as 99%% or 0.99, not '%s'", option,
                     100 * greatest_rate, text);
}

bool ampt_cli_run_job(AmptJobFunction *function, AmptJobOptions options, const AmptJobFlags *flags,
                      char **argv, AmptJobCheck *check, GError **error)
{
    Display display = {.terminal = isatty(STDERR_FILENO)};
    g_autoptr(GString) command = g_string_new("ampt");
    for (; *argv; argv++) {
        g_autofree char *word = ampt_shell_word(*argv);
        g_string_append_printf(command, " %s", word);
    }
    options.command = command->str;
    options.no_shortcuts = flags->no_shortcuts;
    options.show = show;
    options.context = &display;
    if (!parse_rate("--pass-rate", flags->pass_rate, &options.assurance.pass_rate, error) ||
        !parse_rate("--confidence", flags->confidence, &options.assurance.confidence, error) ||
        !ampt_cli_start_helper(error))
        return false;
    g_autoptr(AmptCluster) cluster = ampt_cluster_join();
    g_autoptr(AmptArchive) archive = NULL;
    function(cluster, &options, &archive, error);
    clear_line(&display);
    if (archive) ampt_cli_report(archive, options.folder, *error ? NULL : error);
    if (archive && check && !*error) check(ampt_archive_history(archive), error);
    /* A launcher kills the other ranks once one fails, which could be before rank 0 has said why. */
    if (ampt_cluster_rank(cluster) > 0) g_clear_error(error);
    return !*error;
}
