#include "ampt/process.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "process/helper.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KILL_SECONDS = 10, LEAST_FREE_BYTES = 1 << 18 };
static const double file_poll_seconds = 0.002;

struct AmptChild {
    int reply;
};

static struct {
    pid_t pid;
    int control;
    int interruption; /* readable for good once the job is interrupted */
    char *scratch;
    int paths_made;
} helper;

/* By default mpirun pins a rank and its children to one core; its own mask is what the job may use. */
static void undo_launcher_binding(void)
{
    cpu_set_t own, launcher;
    if (!g_getenv("OMPI_COMM_WORLD_SIZE") || sched_getaffinity(0, sizeof own, &own) != 0 ||
        sched_getaffinity(getppid(), sizeof launcher, &launcher) != 0)
        return;
    CPU_OR(&own, &own, &launcher);
    sched_setaffinity(0, sizeof own, &own);
}

bool ampt_process_start(GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("ampt-XXXXXX", error);
    if (!scratch) return false;
    helper.scratch = ampt_path_resolve(scratch, NULL);
    undo_launcher_binding();
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0 || (helper.pid = fork()) < 0)
        return ampt_fail_errno(error, "start", "the helper process");
    if (helper.pid == 0) {
        close(sockets[0]);
        ampt_helper_serve(sockets[1], helper.scratch);
    }
    close(sockets[1]);
    helper.control = sockets[0];
    helper.interruption = eventfd(0, EFD_CLOEXEC);
    return true;
}

void ampt_process_stop(void)
{
    if (helper.pid <= 0) return;
    close(helper.control);
    TEMP_FAILURE_RETRY(waitpid(helper.pid, NULL, 0));
    g_clear_pointer(&helper.scratch, g_free);
}

char *ampt_process_scratch_path(const char *label)
{
    return g_strdup_printf("%s/%d-%s", helper.scratch, g_atomic_int_add(&helper.paths_made, 1), label);
}

static bool send_request(const AmptCommand *command, int reply)
{
    static const char *const nothing[] = {NULL};
    g_autoptr(GVariant) request = g_variant_ref_sink(g_variant_new(
        REQUEST_FORMAT, command->argv, command->environment ? command->environment : nothing,
        command->directory, command->stdout_path,
        command->stderr_path ? command->stderr_path : command->stdout_path, command->timeout_seconds,
        command->limits.memory_bytes, command->limits.processes, command->limits.written_bytes));
    struct iovec packet = {(void *)g_variant_get_data(request), g_variant_get_size(request)};
    AttachedSocket attached = {
        .header = {.cmsg_len = CMSG_LEN(sizeof reply), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&attached.header), &reply, sizeof reply);
    const struct msghdr message = {
        .msg_iov = &packet, .msg_iovlen = 1, .msg_control = &attached, .msg_controllen = sizeof attached};
    return TEMP_FAILURE_RETRY(sendmsg(helper.control, &message, MSG_NOSIGNAL)) >= 0;
}

AmptChild *ampt_child_start(const AmptCommand *command, GError **error)
{
    int sockets[2];
    if (!ampt_process_check(error)) return NULL;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) == 0) {
        g_autoptr(AmptChild) child = g_memdup2(&(AmptChild){sockets[0]}, sizeof *child);
        g_auto(AmptFd) other_end = sockets[1];
        if (send_request(command, other_end)) return g_steal_pointer(&child);
    }
    ampt_fail_errno(error, "start", command->argv[0]);
    return NULL;
}

static bool await_reply(const AmptChild *child, double seconds)
{
    struct pollfd events[] = {{.fd = child->reply, .events = POLLIN},
                              {.fd = helper.interruption, .events = POLLIN}};
    return TEMP_FAILURE_RETRY(poll(events, G_N_ELEMENTS(events), seconds < 0 ? -1 : (int)(seconds * 1e3))) >
           0;
}

/* Waits for the kill, since the caller may go on to use the files or the device that the child held. */
void ampt_child_free(AmptChild *child)
{
    shutdown(child->reply, SHUT_WR);
    await_reply(child, KILL_SECONDS);
    close(child->reply);
    g_free(child);
}

void ampt_child_limit(AmptChild *child, AmptUsage limits)
{
    send(child->reply, &limits, sizeof limits, MSG_NOSIGNAL);
}

bool ampt_child_wait(AmptChild *child, double seconds, AmptExit *result)
{
    return await_reply(child, seconds) && ampt_process_check(NULL) &&
           TEMP_FAILURE_RETRY(recv(child->reply, result, sizeof *result, MSG_PEEK)) == sizeof *result;
}

bool ampt_child_await_file(AmptChild *child, const char *path)
{
    while (access(path, F_OK) != 0)
        if (await_reply(child, file_poll_seconds)) return false;
    return true;
}

bool ampt_process_run(const AmptCommand *command, AmptExit *result, GError **error)
{
    g_autoptr(AmptChild) child = ampt_child_start(command, error);
    if (!child) return false;
    return ampt_child_wait(child, -1, result) ||
           (ampt_process_check(error) &&
            ampt_fail(error, AMPT_ERROR_SYSTEM, "the helper process could not run %s", command->argv[0]));
}

char *ampt_process_link_companion(const char *name, GError **error)
{
    g_autofree char *companion = ampt_companion_path(name), *link = ampt_process_scratch_path(name);
    if (access(companion, R_OK) != 0)
        ampt_fail_errno(error, "read", companion);
    else if (strpbrk(link, " :"))
        g_set_error(error, AMPT_ERROR, AMPT_ERROR_SYSTEM,
                    "set TMPDIR to a folder without a space or colon in its path");
    else if (symlink(companion, link) != 0)
        ampt_fail_errno(error, "create", link);
    else
        return g_steal_pointer(&link);
    return NULL;
}

void ampt_process_interrupt(void)
{
    eventfd_write(helper.interruption, 1);
}

bool ampt_process_check(GError **error)
{
    return poll(&(struct pollfd){.fd = helper.interruption, .events = POLLIN}, 1, 0) <= 0 ||
           ampt_fail(error, AMPT_ERROR_INTERRUPTED, "interrupted");
}

bool ampt_process_check_space(const char *complaint, GError **error)
{
    struct statvfs disk;
    const bool full = statvfs(helper.scratch, &disk) == 0 && disk.f_blocks &&
                      disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES;
    return !(full || strstr(complaint, strerror(ENOSPC)) || strstr(complaint, strerror(EDQUOT))) ||
           ampt_fail(error, AMPT_ERROR_SYSTEM, "the disk of %s on %s is full; free it, or set TMPDIR",
                     g_get_tmp_dir(), g_get_host_name());
}

bool ampt_exit_succeeded(const AmptExit *result)
{
    return result->ending == AMPT_EXITED && result->code == 0;
}

char *ampt_exit_describe(const AmptExit *result)
{
    if (result->ending == AMPT_EXITED) return g_strdup_printf("exited with status %d", result->code);
    if (result->ending == AMPT_SIGNALLED)
        return g_strdup_printf("was killed by signal %d (%s)", result->code, g_strsignal(result->code));
    if (result->ending == AMPT_KILLED_AT_LIMIT)
        return g_strdup_printf(
            "was stopped for using far more than the original: %zu MB of memory, %zu processes, "
            "%zu MB written",
            (gsize)result->peak.memory_bytes >> 20, (gsize)result->peak.processes,
            (gsize)result->peak.written_bytes >> 20);
    return g_strdup_printf("did not end within %.3g s", result->wall_seconds);
}
