#include "archive/journal.h"

#include <errno.h>
#include <unistd.h>

enum { READ_AHEAD_BYTES = 1 << 18 };

const char ampt_journal_signature[] = "ampt journal 1\n";

/* The packed row follows. */
typedef struct {
    guint32 size, table;
    guint8 checksum[16]; /* MD5 of the two numbers and the row */
} Frame;

typedef struct {
    int fd;
    guint64 size;
    gsize read_ahead;
    GChecksum *checksum;
    GByteArray *window;
    guint64 window_start;
    int failure; /* an errno */
} Reader;

static Reader open_reader(int fd, guint64 size, gsize read_ahead)
{
    return (Reader){fd, size, read_ahead, g_checksum_new(G_CHECKSUM_MD5), .window = g_byte_array_new()};
}

static void close_reader(Reader *reader)
{
    g_checksum_free(reader->checksum);
    g_byte_array_unref(reader->window);
    errno = reader->failure;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, close_reader)

static Frame frame_for(GChecksum *checksum, guint32 table, const void *row, guint32 size)
{
    Frame frame = {.size = size, .table = table};
    g_checksum_reset(checksum);
    g_checksum_update(checksum, (const guchar *)&frame, offsetof(Frame, checksum));
    g_checksum_update(checksum, row, size);
    g_checksum_get_digest(checksum, frame.checksum, &(gsize){sizeof frame.checksum});
    return frame;
}

gpointer ampt_journal_frame(GByteArray *bytes, AmptTable table, gconstpointer row)
{
    g_autoptr(GBytes) packed = ampt_record_pack(&ampt_tables[table], row);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    gsize size;
    const guint8 *data = g_bytes_get_data(packed, &size);
    const Frame frame = frame_for(checksum, table, data, size);
    g_byte_array_append(g_byte_array_append(bytes, (const guint8 *)&frame, sizeof frame), data, size);
    return ampt_record_read(&ampt_tables[table], data, size);
}

/* Valid until the next call. */
static const guint8 *read_bytes(Reader *reader, guint64 position, guint64 count)
{
    GByteArray *window = reader->window;
    if (position + count > reader->size || count > G_MAXINT || reader->failure) return NULL;
    if (position < reader->window_start || position + count > reader->window_start + window->len) {
        g_byte_array_set_size(window, MIN(MAX(count, reader->read_ahead), reader->size - position));
        const ssize_t got = TEMP_FAILURE_RETRY(pread(reader->fd, window->data, window->len, (off_t)position));
        if (got < 0) reader->failure = errno;
        g_byte_array_set_size(window, MAX(got, 0));
        reader->window_start = position;
        if (window->len < count) return NULL;
    }
    return window->data + (position - reader->window_start);
}

/* Returns the packed row. */
static const guint8 *read_frame(Reader *reader, guint64 position, Frame *frame)
{
    const guint8 *bytes = read_bytes(reader, position, sizeof *frame);
    if (!bytes) return NULL;
    memcpy(frame, bytes, sizeof *frame);
    if (frame->table >= AMPT_TABLE_COUNT ||
        !(bytes = read_bytes(reader, position, sizeof *frame + frame->size)))
        return NULL;
    const Frame expected = frame_for(reader->checksum, frame->table, bytes + sizeof *frame, frame->size);
    return memcmp(frame, &expected, sizeof expected) == 0 ? bytes + sizeof *frame : NULL;
}

gint64 ampt_journal_replay(int fd, guint64 size, AmptJournalVisitor *visit, gpointer context)
{
    g_auto(Reader) reader = open_reader(fd, size, READ_AHEAD_BYTES);
    guint64 at = strlen(ampt_journal_signature);
    const guint8 *bytes = read_bytes(&reader, 0, at);
    if (!bytes || memcmp(bytes, ampt_journal_signature, at) != 0) at = 0;
    for (Frame frame; at && (bytes = read_frame(&reader, at, &frame)); at += sizeof frame + frame.size)
        visit(frame.table, ampt_record_read(&ampt_tables[frame.table], bytes, frame.size), at, context);
    return reader.failure ? -1 : (gint64)at;
}

bool ampt_journal_is_torn_end(int fd, guint64 size, guint64 sound)
{
    if (!sound) return size < strlen(ampt_journal_signature);
    g_auto(Reader) reader = open_reader(fd, size, READ_AHEAD_BYTES);
    Frame frame;
    for (guint64 at = sound + 1; at < size; at++)
        if (read_frame(&reader, at, &frame)) return false;
    return !reader.failure;
}

gpointer ampt_journal_fetch(int fd, guint64 size, guint64 position)
{
    g_auto(Reader) reader = open_reader(fd, size, 0);
    Frame frame;
    const guint8 *bytes = read_frame(&reader, position, &frame);
    return bytes ? ampt_record_read(&ampt_tables[frame.table], bytes, frame.size) : NULL;
}
