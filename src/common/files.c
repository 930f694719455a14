#include "ampt/files.h"

#include "ampt/error.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { TAIL_BYTES = 2000, TAIL_LINES = 15, OPEN_FOLDERS = 16, SEND_BYTES = 1 << 30 };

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

bool ampt_send_all(int source, int target)
{
    ssize_t sent;
    for (off_t at = 0; (sent = sendfile(target, source, &at, SEND_BYTES)) > 0;) continue;
    return sent == 0;
}

bool ampt_copy_content(int source, const char *path, GError **error)
{
    g_auto(AmptFd) target = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return (target >= 0 && ampt_send_all(source, target)) || ampt_fail_errno(error, "write", path);
}

char *ampt_read_text(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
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

static int compare_versions(gconstpointer first, gconstpointer second)
{
    return strverscmp(*(char *const *)first, *(char *const *)second);
}

GPtrArray *ampt_glob(const char *folder, const char *pattern)
{
    const bool absolute = g_path_is_absolute(pattern);
    g_autoptr(GString) whole = g_string_new("");
    for (const char *at = folder; *at && !absolute; at++)
        g_string_append_printf(whole, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    g_string_append_printf(whole, "%s%s", absolute ? "" : "/", pattern);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    glob_t found = {0};
    glob(whole->str, GLOB_NOSORT, NULL, &found);
    for (gsize i = 0; i < found.gl_pathc; i++)
        g_ptr_array_add(paths, g_strdup(found.gl_pathv[i] + (absolute ? 0 : strlen(folder) + 1)));
    globfree(&found);
    g_ptr_array_sort(paths, compare_versions);
    return paths;
}

bool ampt_is_plain_word(const char *text)
{
    return *text && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.,:/+-")];
}

char *ampt_shell_word(const char *text)
{
    return ampt_is_plain_word(text) ? g_strdup(text) : g_shell_quote(text);
}
