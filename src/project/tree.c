#include "project/tree.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "project/compilers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGE_FILE_BYTES = 1024 * 1024, STALE_DATE_SECONDS = 365 * 86400 };

typedef struct {
    const char *relative, *from, *to;
    struct stat status;
    /* Inside a CMake build tree: the project's path when that was configured, which its files are full of. */
    const char *configured_root;
    bool generated;
} Entry;

char *ampt_replace_path(const char *text, const char *from, const char *to)
{
    g_autofree char *literal = g_regex_escape_string(from, -1);
    g_autoptr(GString) pattern = g_string_new(literal);
    /* Makefiles and Ninja files escape a space. */
    g_string_replace(pattern, " ", "[\\\\$]? ", 0);
    g_string_append(pattern, "(?![\\w.+-])");
    g_autoptr(GRegex) regex = g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, to, 0, NULL);
}

static bool is_product(const char *path)
{
    static const char *const extensions[] = {".o", ".ptx", ".fatbin", ".gch", ".pch", NULL};
    const char *dot = strrchr(path, '.');
    if (dot && g_strv_contains(extensions, dot)) return true;
    char magic[8] = "";
    g_auto(AmptFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    return read(fd, magic, sizeof magic - 1) > 0 &&
           (g_str_has_prefix(magic, "\177ELF") || g_str_has_prefix(magic, "!<arch>"));
}

static char *cache_entry(const char *cache, const char *name)
{
    g_autofree char *prefix = g_strdup_printf("\n%s:INTERNAL=", name);
    const char *value = strstr(cache, prefix);
    if (value) value += strlen(prefix);
    return value ? g_strndup(value, strcspn(value, "\r\n")) : NULL;
}

static char *configured_root_of(const Entry *folder)
{
    g_autofree char *path = g_build_filename(folder->from, "CMakeCache.txt", NULL), *cache = NULL;
    if (!g_file_get_contents(path, &cache, NULL, NULL)) return NULL;
    g_autofree char *built_in = cache_entry(cache, "CMAKE_CACHEFILE_DIR");
    g_autofree char *suffix = g_strconcat(*folder->relative ? "/" : "", folder->relative, NULL);
    if (built_in && g_str_has_suffix(built_in, suffix))
        return g_strndup(built_in, strlen(built_in) - strlen(suffix));
    return cache_entry(cache, "CMAKE_HOME_DIRECTORY");
}

static bool send_content(const AmptCopy *copy, const Entry *file, int source, int target)
{
    g_autofree char *text = NULL;
    gsize size;
    if (file->configured_root && !ampt_is_source_or_header(file->from) &&
        g_file_get_contents(file->from, &text, &size, NULL) && strlen(text) == size) {
        g_autofree char *moved = ampt_replace_path(text, file->configured_root, copy->to);
        return ampt_write_all(target, moved, strlen(moved));
    }
    return ampt_send_all(source, target);
}

static bool copy_file(const AmptCopy *copy, const Entry *file, GError **error)
{
    const bool product = is_product(file->from);
    if (copy->kind == AMPT_COPY_FOR_RUN) {
        if (product || ampt_is_source_or_header(file->from) || file->status.st_size > LARGE_FILE_BYTES)
            return symlink(file->from, file->to) == 0 || ampt_fail_errno(error, "create", file->to);
    } else if (product != (copy->kind == AMPT_COPY_PRODUCTS)) {
        return true;
    }
    g_auto(AmptFd) source = open(file->from, O_RDONLY | O_CLOEXEC);
    if (source < 0) return ampt_fail_errno(error, "read", file->from);
    const mode_t mode = (file->status.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR;
    g_auto(AmptFd) target = open(file->to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    const struct timespec date = product ? (struct timespec){STALE_DATE_SECONDS, 0} : file->status.st_mtim;
    if (target < 0 || !send_content(copy, file, source, target) ||
        futimens(target, (struct timespec[]){date, date}) != 0)
        return ampt_fail_errno(error, "write", file->to);
    if (copy->copied && !file->generated) g_ptr_array_add(copy->copied, g_strdup(file->relative));
    return true;
}

/* A link into the tree must lead into the copy, or a build could write through it to the original. */
static bool copy_link(const AmptCopy *copy, const Entry *link, GError **error)
{
    g_autofree char *text = g_file_read_link(link->from, error);
    if (!text) return false;
    g_autofree char *folder = g_path_get_dirname(link->from), *target = ampt_path_resolve(text, folder);
    const char *inside = ampt_path_below(copy->from, target);
    g_autofree char *moved = inside ? g_build_filename(copy->to, inside, NULL) : g_strdup(target);
    return symlink(moved, link->to) == 0 || ampt_fail_errno(error, "create", link->to);
}

static bool leads_to_any(const char *const *paths, const char *relative)
{
    for (; *paths; paths++)
        if (!**paths || ampt_path_below(*paths, relative) || ampt_path_below(relative, *paths)) return true;
    return false;
}

static bool is_left_out(const AmptCopy *copy, const Entry *entry, const char *name)
{
    g_autofree char *journal = g_build_filename(entry->from, "archive.journal", NULL);
    const bool results = S_ISDIR(entry->status.st_mode) && g_file_test(journal, G_FILE_TEST_EXISTS);
    const bool holds_copy = ampt_path_below(entry->from, copy->to) && g_str_has_prefix(name, "ampt-");
    if (copy->only && !leads_to_any(copy->only, entry->relative)) return true;
    return results || holds_copy || g_str_equal(name, ".git") || g_str_equal(name, ".ninja_deps") ||
           (copy->left_out && g_strv_contains(copy->left_out, entry->relative));
}

static bool copy_folder(const AmptCopy *copy, const Entry *folder, GError **error)
{
    if (mkdir(folder->to, S_IRWXU) != 0 && errno != EEXIST)
        return ampt_fail_errno(error, "create", folder->to);
    g_autoptr(GDir) listing = g_dir_open(folder->from, 0, error);
    if (!listing) return false;
    g_autofree char *configured_root = copy->kind == AMPT_COPY_SOURCES ? configured_root_of(folder) : NULL;
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *relative = g_build_filename(folder->relative, name, NULL);
        g_autofree char *from = g_build_filename(folder->from, name, NULL);
        g_autofree char *to = g_build_filename(folder->to, name, NULL);
        Entry entry = {relative, from, to,
                       .configured_root = configured_root ? configured_root : folder->configured_root,
                       .generated = folder->generated || (configured_root && *folder->relative)};
        struct stat existing;
        if (lstat(from, &entry.status) != 0 || is_left_out(copy, &entry, name)) continue;
        const mode_t mode = entry.status.st_mode;
        if (lstat(to, &existing) == 0 && !(S_ISDIR(mode) && S_ISDIR(existing.st_mode))) continue;
        if (copy->linked && g_strv_contains(copy->linked, relative)) {
            if (symlink(from, to) != 0) return ampt_fail_errno(error, "create", to);
            continue;
        }
        if ((S_ISDIR(mode) && !copy_folder(copy, &entry, error)) ||
            (S_ISREG(mode) && !copy_file(copy, &entry, error)) ||
            (S_ISLNK(mode) && !copy_link(copy, &entry, error)))
            return false;
    }
    return true;
}

bool ampt_tree_copy(const AmptCopy *copy, GError **error)
{
    return copy_folder(copy, &(Entry){.relative = "", .from = copy->from, .to = copy->to}, error);
}
