#include "ampt/archive.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/statistics.h"
#include "archive/h5file.h"
#include "archive/journal.h"
#include "archive/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* After a sync or a publication, the next waits for so many times what that one took. */
enum { SYNC_COST_FACTOR = 10, PUBLISH_COST_FACTOR = 50, LEAST_PUBLISH_SECONDS = 5 };

/* One writing of archive.h5. */
typedef struct {
    const AmptArchive *archive;
    guint64 size;
    GError *error;
    double next_seconds;
    int done;
} Publication;

struct AmptArchive {
    char *folder, *journal_path, *hdf5_path;
    AmptFd fd;
    AmptLease *lease;
    guint64 size;      /* of the sound part of the journal */
    guint64 published; /* so much of it is in archive.h5 */
    bool trimmed;      /* nothing follows the sound part */
    AmptHistory *history;
    double sync_after_seconds;
    Publication publication;
    GThread *publisher;
};

static AmptEvaluation *fetch_evaluation(guint64 position, gpointer context)
{
    const AmptArchive *archive = context;
    AmptEvaluation *evaluation = ampt_journal_fetch(archive->fd, archive->size, position);
    if (!evaluation) g_error("%s can no longer be read at byte %zu", archive->journal_path, (gsize)position);
    return evaluation;
}

static void clear_history(AmptArchive *archive)
{
    g_clear_pointer(&archive->history, ampt_history_free);
    archive->history = ampt_history_new(fetch_evaluation, archive);
}

static void add_row(AmptTable table, gpointer row, guint64 position, gpointer history)
{
    ampt_history_add(history, table, row, position);
}

/* Returns the file's whole size, or -1. */
static gint64 replay(AmptArchive *archive, GError **error)
{
    clear_history(archive);
    const gint64 whole = archive->fd < 0 ? 0 : lseek(archive->fd, 0, SEEK_END);
    archive->size = MAX(whole, 0);
    const gint64 sound = whole < 0 ? -1 : ampt_journal_replay(archive->fd, whole, add_row, archive->history);
    archive->size = MAX(sound, 0);
    return sound >= 0 || ampt_fail_errno(error, "read", archive->journal_path) ? whole : -1;
}

/* A reader must leave the folder as it is, so it gets a journal of its own. */
static bool restore_journal(AmptArchive *archive, GError **error)
{
    if (!archive->lease) {
        if (archive->fd >= 0) close(archive->fd);
        archive->fd = memfd_create("journal", MFD_CLOEXEC);
    }
    if (ftruncate(archive->fd, (off_t)(archive->lease ? archive->size : 0)) != 0)
        return ampt_fail_errno(error, "write", archive->journal_path);
    return ampt_hdf5_copy_journal(archive->hdf5_path, archive->lease ? archive->size : 0, archive->fd,
                                  error) &&
           replay(archive, error) >= 0;
}

static bool load(AmptArchive *archive, GError **error)
{
    archive->published = ampt_hdf5_journal_size(archive->hdf5_path);
    const gint64 whole = replay(archive, error);
    if (whole < 0) return false;
    if (archive->published < (guint64)whole && !ampt_journal_is_torn_end(archive->fd, whole, archive->size))
        return ampt_fail(error, AMPT_ERROR_ARCHIVE,
                         "%s is damaged at byte %zu, or is from a later version of ampt; remove it to go on "
                         "from what archive.h5 holds",
                         archive->journal_path, (gsize)archive->size);
    if (archive->published > archive->size && !restore_journal(archive, error)) return false;
    if (archive->published > archive->size ||
        (!archive->size && g_file_test(archive->hdf5_path, G_FILE_TEST_EXISTS)))
        return ampt_fail(error, AMPT_ERROR_ARCHIVE, "%s is not an archive that this version of ampt can read",
                         archive->hdf5_path);
    if (ampt_history_last(archive->history, AMPT_SETUP_TABLE)) return true;

    /* A job that died before its setup was complete had not evaluated anything. */
    clear_history(archive);
    archive->size = archive->published = 0;
    return true;
}

static AmptArchive *archive_new(const char *folder)
{
    AmptArchive *archive = g_new(AmptArchive, 1);
    *archive = (AmptArchive){.folder = g_strdup(folder),
                             .journal_path = g_build_filename(folder, "archive.journal", NULL),
                             .hdf5_path = g_build_filename(folder, "archive.h5", NULL),
                             .fd = -1};
    return archive;
}

static bool lock_journal(AmptArchive *archive, GError **error)
{
    if (g_mkdir_with_parents(archive->folder, 0777) != 0)
        return ampt_fail_errno(error, "create", archive->folder);
    archive->fd = open(archive->journal_path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (archive->fd < 0) return ampt_fail_errno(error, "write", archive->journal_path);
    return (archive->lease = ampt_lease_take(archive->folder, archive->fd, error));
}

AmptArchive *ampt_archive_open(const char *folder, GError **error)
{
    g_autoptr(AmptArchive) archive = archive_new(folder);
    return lock_journal(archive, error) && load(archive, error) ? g_steal_pointer(&archive) : NULL;
}

bool ampt_archive_require(const char *folder, GError **error)
{
    g_autoptr(AmptArchive) archive = archive_new(folder);
    return g_file_test(archive->journal_path, G_FILE_TEST_EXISTS) ||
           g_file_test(archive->hdf5_path, G_FILE_TEST_EXISTS) ||
           ampt_fail(error, AMPT_ERROR_ARCHIVE, "%s holds no archive; give the --out folder of `ampt tune`",
                     folder);
}

AmptArchive *ampt_archive_read(const char *folder, GError **error)
{
    if (!ampt_archive_require(folder, error)) return NULL;
    g_autoptr(AmptArchive) archive = archive_new(folder);
    archive->fd = open(archive->journal_path, O_RDONLY | O_CLOEXEC);
    if (archive->fd < 0 && errno != ENOENT)
        ampt_fail_errno(error, "read", archive->journal_path);
    else if (load(archive, error) &&
             (archive->size ||
              ampt_fail(error, AMPT_ERROR_ARCHIVE,
                        "%s holds no archive yet: its job has not run the original", folder)))
        return g_steal_pointer(&archive);
    return NULL;
}

static gpointer write_hdf5(gpointer data)
{
    Publication *publication = data;
    const AmptArchive *archive = publication->archive;
    const double start = ampt_now_seconds();
    if (fdatasync(archive->fd) == 0 || ampt_fail_errno(&publication->error, "write", archive->journal_path))
        ampt_hdf5_write(archive->hdf5_path, archive->fd, publication->size, &publication->error);
    const double end = ampt_now_seconds();
    publication->next_seconds = end + MAX(LEAST_PUBLISH_SECONDS, PUBLISH_COST_FACTOR * (end - start));
    g_atomic_int_set(&publication->done, true);
    return NULL;
}

static void start_publishing(AmptArchive *archive)
{
    archive->publication = (Publication){.archive = archive, .size = archive->size};
    archive->publisher = g_thread_new("publisher", write_hdf5, &archive->publication);
}

static bool finish_publishing(AmptArchive *archive, GError **error)
{
    if (!archive->publisher) return true;
    g_thread_join(g_steal_pointer(&archive->publisher));
    if (!archive->publication.error) {
        archive->published = archive->publication.size;
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&archive->publication.error));
    return false;
}

/* Cuts off what a kill or a full disk left of a frame. */
static bool trim(AmptArchive *archive, GError **error)
{
    if (!ampt_lease_check(archive->lease, error)) return false;
    archive->trimmed = archive->trimmed || ftruncate(archive->fd, (off_t)archive->size) == 0;
    return archive->trimmed || ampt_fail_errno(error, "write", archive->journal_path);
}

bool ampt_archive_publish(AmptArchive *archive, GError **error)
{
    finish_publishing(archive, NULL);
    if (!trim(archive, error)) return false;
    if (archive->published != archive->size) start_publishing(archive);
    return finish_publishing(archive, error);
}

void ampt_archive_close(AmptArchive *archive)
{
    finish_publishing(archive, NULL);
    g_clear_pointer(&archive->lease, ampt_lease_release);
    if (archive->fd >= 0) close(archive->fd);
    g_free(archive->folder);
    g_free(archive->journal_path);
    g_free(archive->hdf5_path);
    g_clear_pointer(&archive->history, ampt_history_free);
    g_free(archive);
}

const AmptHistory *ampt_archive_history(const AmptArchive *archive)
{
    return archive->history;
}

typedef struct {
    AmptEvaluationVisitor *visit;
    gpointer context;
} Scan;

static void scan_row(AmptTable table, gpointer row, G_GNUC_UNUSED guint64 position, gpointer context)
{
    const Scan *scan = context;
    if (table == AMPT_EVALUATION_TABLE) scan->visit(row, scan->context);
    ampt_record_free(row);
}

void ampt_archive_scan(const AmptArchive *archive, AmptEvaluationVisitor *visit, gpointer context)
{
    ampt_journal_replay(archive->fd, archive->size, scan_row, &(Scan){visit, context});
}

/* The journal holds everything, so a failure to publish along the way does not end the job. */
static bool keep_up(AmptArchive *archive, GError **error)
{
    if (!archive->published) return ampt_archive_publish(archive, error);
    const double start = ampt_now_seconds();
    if (start >= archive->sync_after_seconds) {
        if (fdatasync(archive->fd) != 0) return ampt_fail_errno(error, "write", archive->journal_path);
        archive->sync_after_seconds = start + SYNC_COST_FACTOR * (ampt_now_seconds() - start);
    }
    if (g_atomic_int_get(&archive->publication.done)) finish_publishing(archive, NULL);
    if (!archive->publisher && start >= archive->publication.next_seconds) start_publishing(archive);
    return true;
}

bool ampt_archive_append(AmptArchive *archive, AmptTable table, gconstpointer row, GError **error)
{
    if (!trim(archive, error)) return false;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!archive->size)
        g_byte_array_append(bytes, (const guint8 *)ampt_journal_signature, strlen(ampt_journal_signature));
    const guint64 position = archive->size + bytes->len;
    gpointer copy = ampt_journal_frame(bytes, table, row);
    if (!(archive->trimmed = ampt_write_all(archive->fd, bytes->data, bytes->len))) {
        ampt_fail_errno(error, "write", archive->journal_path);
        ampt_record_free(copy);
        return false;
    }
    archive->size += bytes->len;
    ampt_history_add(archive->history, table, copy, position);
    return !ampt_history_last(archive->history, AMPT_SETUP_TABLE) || keep_up(archive, error);
}
