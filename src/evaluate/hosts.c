#include "evaluate/hosts.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "resident/channel.h"
#include "resident/host.h"
#include "timer/trace.h"

#include <stdio.h>
#include <unistd.h>

enum { DEATH_SECONDS = 2, QUEUE_SLACK_SECONDS = 30 };

typedef struct {
    AmptChild *process;
    char *socket, *log, *report;
} Host;

struct AmptHosts {
    const AmptPlacement *placement;
    char *runtime, *preload;
    Host hosts[AMPT_MOST_HOSTS];
    guint count;
    GAsyncQueue *idle;
    bool sharing;
};

static void stop(Host *host)
{
    g_clear_pointer(&host->process, ampt_child_free);
    unlink(host->socket);
}

static bool start(const AmptHosts *hosts, Host *host, GError **error)
{
    if (host->process) return true;
    g_autofree char *program = ampt_companion_path("ampt-host"),
                    *timer = ampt_companion_path("libampt-timer.so");
    g_autofree char *device = g_strconcat("CUDA_VISIBLE_DEVICES=", hosts->placement->gpu.selector, NULL);
    g_autofree char *injection = g_strconcat("CUDA_INJECTION64_PATH=", timer, NULL);
    g_autofree char *socket = g_strconcat(AMPT_SOCKET "=", host->socket, NULL);
    const AmptCommand command = {
        .argv = (const char *[]){program, hosts->runtime, hosts->placement->gpu_lock, NULL},
        .directory = "/",
        .environment = (const char *[]){device, injection, socket, AMPT_TRACE_FILE "=/dev/null",
                                        "CUDA_CACHE_DISABLE=1", hosts->preload, NULL},
        .stdout_path = host->log};
    return (host->process = ampt_child_start(&command, error));
}

static void add_host(AmptHosts *hosts)
{
    Host *host = &hosts->hosts[hosts->count++];
    *host = (Host){.socket = ampt_process_scratch_path("socket"),
                   .log = ampt_process_scratch_path("host-log"),
                   .report = ampt_process_scratch_path("host-report")};
    g_async_queue_push(hosts->idle, host);
}

AmptHosts *ampt_hosts_new(const AmptPlacement *placement, const char *runtime, const char *preload)
{
    AmptHosts *hosts = g_new(AmptHosts, 1);
    *hosts = (AmptHosts){placement, g_strdup(runtime), g_strdup(preload), .idle = g_async_queue_new()};
    add_host(hosts);
    return hosts;
}

void ampt_hosts_start(AmptHosts *hosts, guint count)
{
    while (hosts->count < MIN(count, AMPT_MOST_HOSTS)) add_host(hosts);
    for (guint i = 0; i < hosts->count; i++) start(hosts, &hosts->hosts[i], NULL);
}

void ampt_hosts_share(AmptHosts *hosts, guint count)
{
    hosts->sharing = true;
    ampt_hosts_start(hosts, count);
}

void ampt_hosts_stop(AmptHosts *hosts)
{
    hosts->sharing = false;
    for (guint i = 0; i < hosts->count; i++) stop(&hosts->hosts[i]);
}

void ampt_hosts_free(AmptHosts *hosts)
{
    ampt_hosts_stop(hosts);
    for (Host *host = hosts->hosts; host < hosts->hosts + hosts->count; host++) {
        g_free(host->socket);
        g_free(host->log);
        g_free(host->report);
    }
    g_async_queue_unref(hosts->idle);
    g_free(hosts->runtime);
    g_free(hosts->preload);
    g_free(hosts);
}

/* Returns whether the host is fit for another guest. */
static bool read_report(const Host *host, AmptVisit *visit)
{
    g_autofree char *text = ampt_read_text(host->report);
    unlink(host->report);
    int fit = false, length;
    double waited, held;
    for (const char *line = text; sscanf(line, AMPT_HOST_LINE "%n", &waited, &held, &fit, &length) == 3;
         line += length) {
        visit->exit.wall_seconds -= waited;
        visit->device_seconds += held;
    }
    if (fit && ampt_exit_succeeded(&visit->exit)) return true;

    /* How the host ended is how the program would have. */
    AmptExit death;
    if (visit->exit.ending == AMPT_EXITED && ampt_child_wait(host->process, DEATH_SECONDS, &death) &&
        !ampt_exit_succeeded(&death)) {
        const bool late = death.ending == AMPT_SIGNALLED && death.code == AMPT_HOST_TIMEOUT_SIGNAL;
        visit->exit.ending = late ? AMPT_KILLED_AT_TIMEOUT : death.ending;
        visit->exit.code = death.code;
        visit->exit.peak = death.peak;
    }
    return false;
}

static bool visit_host(const AmptHosts *hosts, Host *host, AmptCommand command, AmptVisit *visit,
                       GError **error)
{
    if (!start(hosts, host, error)) return false;
    if (!ampt_child_await_file(host->process, host->socket)) {
        g_autofree char *tail = ampt_log_tail(host->log);
        stop(host);
        return ampt_process_check(error) &&
               ampt_fail(error, AMPT_ERROR_SYSTEM, "a host did not start:%s", tail);
    }
    g_auto(GStrv) environment = g_strdupv((char **)command.environment);
    char seconds[G_ASCII_DTOSTR_BUF_SIZE];
    environment = g_environ_setenv(environment, AMPT_SOCKET, host->socket, TRUE);
    environment = g_environ_setenv(environment, AMPT_HOST_REPORT, host->report, TRUE);
    environment = g_environ_setenv(environment, AMPT_HOST_SECONDS,
                                   g_ascii_dtostr(seconds, sizeof seconds, command.timeout_seconds), TRUE);
    if (hosts->sharing) environment = g_environ_setenv(environment, AMPT_HOST_SHARES, "1", TRUE);
    command.environment = (const char *const *)environment;
    /* The command as a whole may also have to wait for every other host of the GPU. */
    command.timeout_seconds =
        command.timeout_seconds * (1 + AMPT_MOST_HOSTS * hosts->placement->gpu_ranks) + QUEUE_SLACK_SECONDS;
    *visit = (AmptVisit){0};
    ampt_child_limit(host->process, command.limits);
    if (!ampt_process_run(&command, &visit->exit, error)) return false;
    if (read_report(host, visit)) return true;
    stop(host);
    return start(hosts, host, error);
}

bool ampt_hosts_run(AmptHosts *hosts, const AmptCommand *command, AmptVisit *visit, GError **error)
{
    Host *host = g_async_queue_pop(hosts->idle);
    const bool ran = visit_host(hosts, host, *command, visit, error);
    g_async_queue_push(hosts->idle, host);
    return ran;
}
