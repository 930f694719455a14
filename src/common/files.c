#include "ampt/files.h"

#include "ampt/error.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { TAIL_BYTES = 2000, TAIL_LINES = 15, OPEN_FOLDERS = 16 };

void ampt_fd_close(AmptFd fd)
{
    close(fd);
}

bool ampt_write_all(int fd, const void *data, gsize size)
{
    for (gsize done = 0; done < size;) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (written < 0) return false;
        done += written;
    }
    return true;
}

bool ampt_write_scratch(const char *path, const void *data, gsize size, GError **error)
{
    /* GLib does not truncate a file that it writes in place. */
    unlink(path);
    return g_file_set_contents_full(path, size ? data : "", (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                    error);
}

bool ampt_write_bytes(const char *path, GBytes *bytes, GError **error)
{
    return ampt_write_scratch(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

GBytes *ampt_read_bytes(const char *path, GError **error)
{
    char *data;
    gsize size;
    return g_file_get_contents(path, &data, &size, error) ? g_bytes_new_take(data, size) : NULL;
}

bool ampt_checksum_file(GChecksum *checksum, const char *path, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (file && g_mapped_file_get_length(file))
        g_checksum_update(checksum, (const guchar *)g_mapped_file_get_contents(file),
                          (gssize)g_mapped_file_get_length(file));
    return file;
}

bool ampt_lock_file(const char *path, int operation, AmptFd *lock, GError **error)
{
    *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return (*lock >= 0 && TEMP_FAILURE_RETRY(flock(*lock, operation)) == 0) ||
           ampt_fail_errno(error, "lock", path);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *position)
{
    remove(path);
    return 0;
}

void ampt_remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

const char *ampt_path_below(const char *root, const char *path)
{
    if (!g_str_has_prefix(path, root)) return NULL;
    const char *rest = path + strlen(root);
    if (*rest == '/') return rest + 1;
    return *rest ? NULL : rest;
}

char *ampt_path_resolve(const char *path, const char *directory)
{
    g_autofree char *joined =
        directory && !g_path_is_absolute(path) ? g_build_filename(directory, path, NULL) : g_strdup(path);
    char *resolved = realpath(joined, NULL);
    return resolved ? resolved : g_canonicalize_filename(joined, NULL);
}

char *ampt_log_tail(const char *path)
{
    char bytes[TAIL_BYTES];
    g_auto(AmptFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    const off_t size = lseek(fd, 0, SEEK_END);
    const ssize_t length = size > 0 ? pread(fd, bytes, sizeof bytes, MAX(0, size - TAIL_BYTES)) : 0;
    g_autofree char *text = g_utf8_make_valid(bytes, MAX(length, 0));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    const guint count = g_strv_length(lines);
    GString *tail = g_string_new("");
    for (guint i = count - MIN(count, TAIL_LINES); i < count; i++)
        g_string_append_printf(tail, "\n    %s", lines[i]);
    return g_string_free(tail, FALSE);
}

char *ampt_companion_path(const char *name)
{
    g_autofree char *self = ampt_path_resolve("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(self, "..", "..", "lib", "ampt", name, NULL);
    return g_canonicalize_filename(path, NULL);
}
