/* The journal is a line that names its format, then one frame for each row. */
#include "ampt/archive.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/statistics.h"
#include "archive/h5file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { LEAST_PUBLISH_SECONDS = 5, PUBLISH_COST_FACTOR = 50 };

static const char signature[] = "ampt journal 1\n";
G_STATIC_ASSERT(AMPT_FORMAT_VERSION == 1);

/* The packed row follows. */
typedef struct {
    guint32 size, table;
    guint8 checksum[16]; /* MD5 of the two numbers and the row */
} Frame;

struct AmptArchive {
    char *folder, *journal_path, *hdf5_path;
    AmptFd fd;
    GByteArray *journal; /* every sound byte of it */
    guint saved;         /* so many of them are in the file */
    bool appended;
    AmptHistory *history;
    double publish_after_seconds;
};

static Frame frame_for(guint32 table, const void *row, guint32 size)
{
    Frame frame = {.size = size, .table = table};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, (const guchar *)&frame, offsetof(Frame, checksum));
    g_checksum_update(checksum, row, size);
    g_checksum_get_digest(checksum, frame.checksum, &(gsize){sizeof frame.checksum});
    return frame;
}

static bool read_frame(const GByteArray *journal, gsize at, Frame *frame)
{
    if (at + sizeof *frame > journal->len) return false;
    memcpy(frame, journal->data + at, sizeof *frame);
    if (frame->table >= AMPT_TABLE_COUNT || at + sizeof *frame + frame->size > journal->len) return false;
    const Frame expected = frame_for(frame->table, journal->data + at + sizeof *frame, frame->size);
    return memcmp(frame, &expected, sizeof expected) == 0;
}

/* How many bytes are whole frames. Each of those goes to `history`, if that is given. */
static guint replay(const GByteArray *journal, AmptHistory *history)
{
    guint at = strlen(signature);
    if (journal->len < at || memcmp(journal->data, signature, at) != 0) return 0;
    for (Frame frame; read_frame(journal, at, &frame); at += sizeof frame + frame.size) {
        g_autoptr(GBytes) row = g_bytes_new_static(journal->data + at + sizeof frame, frame.size);
        if (history)
            ampt_history_add(history, frame.table, ampt_record_unpack(&ampt_tables[frame.table], row));
    }
    return at;
}

/* A kill can only tear the last frame. Anything else is damage, and cutting there would lose results. */
static bool is_torn_end(const GByteArray *journal, guint sound)
{
    if (!sound) return journal->len < strlen(signature);
    Frame frame;
    for (gsize at = sound + 1; at < journal->len; at++)
        if (read_frame(journal, at, &frame)) return false;
    return true;
}

static bool load(AmptArchive *archive, GError **error)
{
    char *bytes = NULL;
    gsize size = 0;
    if (g_file_test(archive->journal_path, G_FILE_TEST_EXISTS) &&
        !g_file_get_contents(archive->journal_path, &bytes, &size, error))
        return false;
    g_autoptr(GByteArray) journal = g_byte_array_new_take((guint8 *)bytes, size);
    g_autoptr(GByteArray) copy = ampt_hdf5_read_journal(archive->hdf5_path);
    const guint sound = replay(journal, NULL), copied = replay(copy, NULL);
    if (copied < journal->len && !is_torn_end(journal, sound))
        return ampt_fail(
            error, AMPT_ERROR_ARCHIVE,
            "%s is damaged at byte %u, or is from another version of ampt; remove it to go on from "
            "what archive.h5 holds",
            archive->journal_path, sound);
    if (!sound && !copied && g_file_test(archive->hdf5_path, G_FILE_TEST_EXISTS))
        return ampt_fail(error, AMPT_ERROR_ARCHIVE, "%s is not an archive that this version of ampt can read",
                         archive->hdf5_path);
    archive->journal = g_byte_array_ref(copied > sound ? copy : journal);
    g_byte_array_set_size(archive->journal, replay(archive->journal, archive->history));
    archive->saved = sound;
    if (ampt_history_last(archive->history, AMPT_SETUP_TABLE)) return true;

    /* A job that died before its setup was complete had not evaluated anything. */
    ampt_history_free(archive->history);
    archive->history = ampt_history_new();
    g_byte_array_append(g_byte_array_set_size(archive->journal, 0), (const guint8 *)signature,
                        strlen(signature));
    archive->saved = 0;
    return true;
}

static AmptArchive *archive_new(const char *folder)
{
    AmptArchive *archive = g_new(AmptArchive, 1);
    *archive = (AmptArchive){.folder = g_strdup(folder),
                             .journal_path = g_build_filename(folder, "archive.journal", NULL),
                             .hdf5_path = g_build_filename(folder, "archive.h5", NULL),
                             .fd = -1,
                             .history = ampt_history_new()};
    return archive;
}

static bool lock_journal(AmptArchive *archive, GError **error)
{
    if (g_mkdir_with_parents(archive->folder, 0777) != 0)
        return ampt_fail_errno(error, "create", archive->folder);
    archive->fd = open(archive->journal_path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (archive->fd < 0) return ampt_fail_errno(error, "write", archive->journal_path);
    /* A file system that has no locks gives another error, and must not stop the job. */
    return flock(archive->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           ampt_fail(error, AMPT_ERROR_BUSY,
                     "another job is using %s; wait for it, or give another --out. If these were meant to be "
                     "ranks of one job, start them with mpirun or `srun --mpi=pmix`",
                     archive->folder);
}

AmptArchive *ampt_archive_open(const char *folder, GError **error)
{
    g_autoptr(AmptArchive) archive = archive_new(folder);
    return lock_journal(archive, error) && load(archive, error) ? g_steal_pointer(&archive) : NULL;
}

void ampt_archive_close(AmptArchive *archive)
{
    if (archive->fd >= 0) close(archive->fd);
    g_free(archive->folder);
    g_free(archive->journal_path);
    g_free(archive->hdf5_path);
    g_clear_pointer(&archive->journal, g_byte_array_unref);
    g_clear_pointer(&archive->history, ampt_history_free);
    g_free(archive);
}

const AmptHistory *ampt_archive_history(const AmptArchive *archive)
{
    return archive->history;
}

static bool save_journal(AmptArchive *archive, bool durably, GError **error)
{
    const GByteArray *journal = archive->journal;
    /* Cuts off what a kill or a full disk left of a frame. */
    if ((!archive->appended && ftruncate(archive->fd, archive->saved) != 0) ||
        !ampt_write_all(archive->fd, journal->data + archive->saved, journal->len - archive->saved) ||
        (durably && fdatasync(archive->fd) != 0)) {
        archive->appended = false;
        return ampt_fail_errno(error, "write", archive->journal_path);
    }
    archive->appended = true;
    archive->saved = journal->len;
    return true;
}

bool ampt_archive_append(AmptArchive *archive, AmptTable table, gconstpointer row, GError **error)
{
    g_autoptr(GBytes) packed = ampt_record_pack(&ampt_tables[table], row);
    gsize size;
    const guint8 *bytes = g_bytes_get_data(packed, &size);
    const Frame frame = frame_for(table, bytes, size);
    g_byte_array_append(archive->journal, (const guint8 *)&frame, sizeof frame);
    g_byte_array_append(archive->journal, bytes, size);
    ampt_history_add(archive->history, table, ampt_record_unpack(&ampt_tables[table], packed));

    const bool costly = table == AMPT_EVALUATION_TABLE || table == AMPT_VERDICT_TABLE;
    if (!save_journal(archive, costly, error)) return false;
    return !costly || ampt_now_seconds() < archive->publish_after_seconds ||
           ampt_archive_publish(archive, error);
}

bool ampt_archive_publish(AmptArchive *archive, GError **error)
{
    const double start = ampt_now_seconds();
    if (!save_journal(archive, true, error) ||
        !ampt_hdf5_write(archive->hdf5_path, archive->history, archive->journal, error))
        return false;
    const double end = ampt_now_seconds();
    archive->publish_after_seconds = end + MAX(LEAST_PUBLISH_SECONDS, PUBLISH_COST_FACTOR * (end - start));
    return true;
}

AmptHistory *ampt_archive_read(const char *folder, GError **error)
{
    g_autoptr(AmptArchive) archive = archive_new(folder);
    if (!load(archive, error)) return NULL;
    if (ampt_history_last(archive->history, AMPT_SETUP_TABLE)) return g_steal_pointer(&archive->history);
    g_set_error(error, AMPT_ERROR, AMPT_ERROR_ARCHIVE,
                "%s holds no archive; give the --out folder of `ampt tune`", folder);
    return NULL;
}
