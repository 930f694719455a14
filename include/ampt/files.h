/* File operations that GLib lacks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A file descriptor for g_auto(); -1 when there is none. */
typedef int AmptFd;
void ampt_fd_close(AmptFd fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(AmptFd, ampt_fd_close, -1)

bool ampt_write_all(int fd, const void *data, gsize size);

/* Replaces a scratch file, without the cost of making it durable. */
bool ampt_write_scratch(const char *path, const void *data, gsize size, GError **error);
bool ampt_write_bytes(const char *path, GBytes *bytes, GError **error);

/* Copies all of an open file to a new one. */
bool ampt_copy_content(int source, const char *path, GError **error);
bool ampt_send_all(int source, int target);

/* "" if it cannot be read. */
char *ampt_read_text(const char *path);
GBytes *ampt_read_bytes(const char *path, GError **error);
bool ampt_checksum_file(GChecksum *checksum, const char *path, GError **error);

/* Waits for an flock, which lasts until `lock` is closed. It holds between threads as between processes. */
bool ampt_lock_file(const char *path, int operation, AmptFd *lock, GError **error);

/* Removes as much as it can, and follows no link. */
void ampt_remove_tree(const char *path);

/* The part of `path` below `root`, or NULL if it lies elsewhere. Both must be canonical. */
const char *ampt_path_below(const char *root, const char *path);

/* The absolute path without links, as far as it exists. A relative `path` starts at `directory`, if given. */
char *ampt_path_resolve(const char *path, const char *directory);

/* The last lines of a log as valid UTF-8, each indented on a new line; "" if there are none. */
char *ampt_log_tail(const char *path);

/* Where one of the libraries and programs that are installed beside ampt belongs. */
char *ampt_companion_path(const char *name);

/* The paths that match a shell pattern from `folder`, as the pattern spells them. Numbers in them count up.
 */
GPtrArray *ampt_glob(const char *folder, const char *pattern);

/* A NULL-terminated list of strings. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Whether no shell could take it for more than a word. */
bool ampt_is_plain_word(const char *text);
/* The text, quoted for a shell if it needs that. */
char *ampt_shell_word(const char *text);
