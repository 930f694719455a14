/* The file archive.lock names its holder, who counts up in it. No two clocks are ever compared. */
#include "archive/lease.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/statistics.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { BEAT_SECONDS = 1, DEATH_SECONDS = 10, WATCH_MICROSECONDS = 200000 };

struct AmptLease {
    char *folder, *path;
    char *name; /* the host, then what no other job has */
    guint64 beats;
    GMutex mutex;
    double confirmed_seconds;
    bool lost;
    GAsyncQueue *stop;
    GThread *heart;
};

static char *read_holder(const AmptLease *lease)
{
    char *text = NULL;
    g_file_get_contents(lease->path, &text, NULL, NULL);
    return text;
}

/* In place, so that it works on a full disk too. */
static bool write_beat(AmptLease *lease, int flags)
{
    g_autofree char *text = g_strdup_printf("%s%020" G_GUINT64_FORMAT "\n", lease->name, lease->beats++);
    g_auto(AmptFd) fd = open(lease->path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    return fd >= 0 && ampt_write_all(fd, text, strlen(text)) && fdatasync(fd) == 0;
}

static bool confirm(AmptLease *lease)
{
    g_autofree char *holder = read_holder(lease);
    lease->lost |= holder && *holder && !g_str_has_prefix(holder, lease->name);
    lease->confirmed_seconds = ampt_now_seconds();
    return !lease->lost;
}

static gpointer beat(gpointer data)
{
    AmptLease *lease = data;
    while (!g_async_queue_timeout_pop(lease->stop, BEAT_SECONDS * G_USEC_PER_SEC)) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->mutex);
        if (confirm(lease)) write_beat(lease, 0);
    }
    return NULL;
}

static bool holder_lives(const AmptLease *lease)
{
    g_autofree char *first = read_holder(lease);
    for (const double end = ampt_now_seconds() + DEATH_SECONDS; first && ampt_now_seconds() < end;) {
        g_usleep(WATCH_MICROSECONDS);
        g_autofree char *now = read_holder(lease);
        if (g_strcmp0(now, first) != 0) return now != NULL;
    }
    return false;
}

static bool fail_as_busy(const AmptLease *lease, GError **error)
{
    return ampt_fail(error, AMPT_ERROR_BUSY,
                     "another job is using %s; wait for it, or give another --out. If these were meant to be "
                     "ranks of one job, start them with mpirun or `srun --mpi=pmix`",
                     lease->folder);
}

static bool acquire(AmptLease *lease, int journal, GError **error)
{
    const bool locked = flock(journal, LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno == EWOULDBLOCK) return fail_as_busy(lease, error);
    if (write_beat(lease, O_EXCL)) return true;
    if (errno != EEXIST) {
        ampt_fail_errno(error, "write", lease->path);
        unlink(lease->path);
        return false;
    }
    /* On one node, the flock has already shown that the holder is dead. */
    g_autofree char *holder = read_holder(lease), *here = g_strconcat(g_get_host_name(), " ", NULL);
    const bool known_dead = locked && holder && (!*holder || g_str_has_prefix(holder, here));
    if (!known_dead && holder_lives(lease)) return fail_as_busy(lease, error);
    if (!write_beat(lease, O_TRUNC)) return ampt_fail_errno(error, "write", lease->path);
    /* Of several jobs that take over at once, the last to write wins. */
    if (!known_dead) g_usleep(2 * WATCH_MICROSECONDS);
    return confirm(lease) || fail_as_busy(lease, error);
}

AmptLease *ampt_lease_take(const char *folder, int journal, GError **error)
{
    g_autofree char *unique = g_uuid_string_random();
    AmptLease *lease = g_new(AmptLease, 1);
    *lease = (AmptLease){g_strdup(folder), g_build_filename(folder, "archive.lock", NULL),
                         g_strdup_printf("%s %d %s ", g_get_host_name(), getpid(), unique),
                         .stop = g_async_queue_new()};
    g_mutex_init(&lease->mutex);
    if (!acquire(lease, journal, error)) {
        ampt_lease_release(lease);
        return NULL;
    }
    lease->heart = g_thread_new("lease", beat, lease);
    return lease;
}

void ampt_lease_release(AmptLease *lease)
{
    if (lease->heart) {
        g_async_queue_push(lease->stop, lease);
        g_thread_join(lease->heart);
        if (confirm(lease)) unlink(lease->path);
    }
    g_async_queue_unref(lease->stop);
    g_mutex_clear(&lease->mutex);
    g_free(lease->folder);
    g_free(lease->path);
    g_free(lease->name);
    g_free(lease);
}

bool ampt_lease_check(AmptLease *lease, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->mutex);
    if (ampt_now_seconds() > lease->confirmed_seconds + 2 * BEAT_SECONDS) confirm(lease);
    return !lease->lost || ampt_fail(error, AMPT_ERROR_BUSY, "another job has taken over %s", lease->folder);
}
