/* Preloaded into every process of a build. It sees compilers however they are started: through make, CMake,
 * a script, an absolute path, or a wrapper such as mpicc. */
#include "project/spy/spy.h"

#include <fcntl.h>
#include <limits.h>
#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Goes by the file behind all links, since ccache, for one, also answers to the name gcc. */
static bool is_compiler(void)
{
    static const char names[] =
        "(^|-)(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+|nvcc|nvc|nvc\\+\\+|icx|icpx)(-[0-9.]+)?$";
    char path[PATH_MAX];
    regex_t pattern;
    if (!realpath("/proc/self/exe", path) || regcomp(&pattern, names, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    const bool matched = regexec(&pattern, strrchr(path, '/') + 1, 0, NULL, 0) == 0;
    regfree(&pattern);
    return matched;
}

__attribute__((constructor)) static void record_compiler(int argc, char **argv)
{
    const char *log = getenv(AMPT_SPY_LOG);
    char directory[PATH_MAX], *record;
    size_t size;
    if (!log || !is_compiler() || !getcwd(directory, sizeof directory)) return;
    FILE *stream = open_memstream(&record, &size);
    if (!stream) return;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the auxiliary vector holds a string
    fprintf(stream, "%d%c%s%c%s%c", argc + 1, 0, directory, 0, (const char *)getauxval(AT_EXECFN), 0);
    for (int i = 1; i < argc; i++) fprintf(stream, "%s%c", argv[i], 0);
    fclose(stream);

    /* One write, so that the records of a parallel build do not mix. */
    const int fd = open(log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (fd < 0 || write(fd, record, size) != (ssize_t)size) {
        perror(log);
        _exit(EXIT_FAILURE);
    }
    close(fd);
    free(record);
    /* The compilers that this one starts, as nvcc does, are not the build's. */
    unsetenv(AMPT_SPY_LOG);
}
