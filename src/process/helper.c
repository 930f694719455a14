/* The helper forks one supervisor for each command, and the supervisor starts the command. */
#include "process/helper.h"

#include "ampt/files.h"
#include "ampt/statistics.h"
#include "process/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REQUEST_BYTES = 256 * 1024, STATUS_NOT_STARTED = 127, LONGEST_POLL_MS = 60000, WATCH_MS = 50 };

/* A child that calls MPI_Init would take itself for a rank of this job if it saw the launcher's variables. */
static char **child_environment(const char *scratch)
{
    static const char launcher[] = "^(PMIX?|ORTE|PRTE|SLURM)_|^OMPI_(?!ALLOW_RUN_AS_ROOT|CC$|CXX$)";
    char **environment = g_get_environ();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_regex_match_simple(launcher, *name, 0, 0)) environment = g_environ_unsetenv(environment, *name);
    /* A compiler that is killed leaves its temporary files behind. */
    return g_environ_setenv(environment, "TMPDIR", scratch, TRUE);
}

static void redirect(int target, const char *path, int flags)
{
    const int fd = open(path, flags | O_CLOEXEC, 0600);
    if (fd < 0 || dup2(fd, target) < 0) _exit(STATUS_NOT_STARTED);
}

/* If memory runs out, the kernel is to end the child and not the tuner. */
static void confine(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    g_auto(AmptFd) score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    ampt_write_all(score, "1000", 4);
}

static G_GNUC_NORETURN void execute(const AmptCommand *command, char **environment)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    confine();
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, command->stdout_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    redirect(STDERR_FILENO, command->stderr_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    for (const char *const *entry = command->environment; *entry; entry++) {
        char **parts = g_strsplit(*entry, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    if (chdir(command->directory) == 0) execvpe(command->argv[0], (char **)command->argv, environment);
    perror(command->argv[0]);
    _exit(STATUS_NOT_STARTED);
}

/* The supervisor is a subreaper, so a process that left the child's group becomes its child in the end. */
static void kill_descendants(pid_t group)
{
    kill(-group, SIGKILL);
    g_autofree char *list = g_strdup_printf("/proc/self/task/%d/children", getpid());
    do {
        g_autofree char *children = NULL;
        if (!g_file_get_contents(list, &children, NULL, NULL)) return;
        char *next = children;
        for (long pid; (pid = strtol(next, &next, 10)) > 0;) kill((pid_t)pid, SIGKILL);
    } while (wait(NULL) > 0);
}

/* Returns false if the tuner has cancelled the command. */
static bool take_limits(int reply, AmptWatch *watch)
{
    AmptUsage limits;
    if (recv(reply, &limits, sizeof limits, 0) != sizeof limits) return false;
    *watch = ampt_watch_start(limits);
    return true;
}

static AmptExit await_child(pid_t child, int reply, double start, const AmptCommand *command)
{
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    struct pollfd events[] = {{.fd = signalfd(-1, &ended, SFD_CLOEXEC), .events = POLLIN},
                              {.fd = reply, .events = POLLIN}};
    for (AmptWatch watch = {.limits = command->limits};;) {
        int status;
        const bool finished = waitpid(child, &status, WNOHANG) == child;
        const double seconds = ampt_now_seconds() - start;
        const bool watched = watch.limits.processes, greedy = watched && ampt_watch_exceeds(&watch);
        if (greedy) return (AmptExit){AMPT_KILLED_AT_LIMIT, SIGKILL, seconds, watch.peak};
        if (finished && WIFEXITED(status))
            return (AmptExit){AMPT_EXITED, WEXITSTATUS(status), seconds, watch.peak};
        if (finished) return (AmptExit){AMPT_SIGNALLED, WTERMSIG(status), seconds, watch.peak};
        const double left = command->timeout_seconds > 0 ? command->timeout_seconds - seconds : INFINITY;
        if (left <= 0 || (events[1].revents && !take_limits(reply, &watch)))
            return (AmptExit){AMPT_KILLED_AT_TIMEOUT, SIGKILL, seconds, watch.peak};
        poll(events, G_N_ELEMENTS(events),
             (int)fmin(ceil(left * 1000), watch.limits.processes ? WATCH_MS : LONGEST_POLL_MS));
        struct signalfd_siginfo drained;
        if (events[0].revents && read(events[0].fd, &drained, sizeof drained) < 0) continue;
    }
}

static G_GNUC_NORETURN void supervise(const void *packet, gsize size, int reply, char **environment)
{
    AmptCommand command;
    GVariant *request = g_variant_new_from_data(G_VARIANT_TYPE(REQUEST_TYPE), packet, size, TRUE, NULL, NULL);
    g_variant_get(request, REQUEST_FORMAT, &command.argv, &command.environment, &command.directory,
                  &command.stdout_path, &command.stderr_path, &command.timeout_seconds,
                  &command.limits.memory_bytes, &command.limits.processes, &command.limits.written_bytes);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const double start = ampt_now_seconds();
    const pid_t child = fork();
    if (child < 0) _exit(EXIT_FAILURE);
    if (child == 0) execute(&command, environment);
    setpgid(child, child);
    const AmptExit result = await_child(child, reply, start, &command);
    kill_descendants(child);
    send(reply, &result, sizeof result, MSG_NOSIGNAL);
    _exit(EXIT_SUCCESS);
}

void ampt_helper_serve(int control, const char *scratch)
{
    /* Signals meant for the job must not end the one process that cleans up after it. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    signal(SIGCHLD, SIG_IGN);
    char **environment = child_environment(scratch);
    struct iovec packet = {g_malloc(REQUEST_BYTES), REQUEST_BYTES};
    for (;;) {
        AttachedSocket attached;
        struct msghdr message = {
            .msg_iov = &packet, .msg_iovlen = 1, .msg_control = &attached, .msg_controllen = sizeof attached};
        const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(control, &message, MSG_CMSG_CLOEXEC));
        if (size <= 0) break;
        int reply;
        memcpy(&reply, CMSG_DATA(&attached.header), sizeof reply);
        if (!(message.msg_flags & MSG_TRUNC) && fork() == 0)
            supervise(packet.iov_base, size, reply, environment);
        close(reply);
    }
    /* With SIGCHLD ignored, this returns once every supervisor has ended. */
    wait(NULL);
    ampt_remove_tree(scratch);
    _exit(EXIT_SUCCESS);
}
