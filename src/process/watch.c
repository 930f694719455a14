#include "process/watch.h"

#include "ampt/files.h"

#include <stdio.h>
#include <unistd.h>

static char *read_proc(long process, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%ld/%s", process, name);
    return ampt_read_text(path);
}

/* With what the children that it has reaped wrote. */
static guint64 written_by(long process)
{
    g_autofree char *counts = read_proc(process, "io");
    unsigned long long written = 0;
    sscanf(counts, "rchar: %*u wchar: %llu", &written);
    return written;
}

static guint64 private_memory_of(long process)
{
    g_autofree char *pages = read_proc(process, "statm");
    unsigned long resident = 0, shared = 0;
    sscanf(pages, "%*u %lu %lu", &resident, &shared);
    return (resident - MIN(shared, resident)) * sysconf(_SC_PAGESIZE);
}

static void add_usage(long process, AmptUsage *usage)
{
    usage->written_bytes += written_by(process);
    g_autofree char *tasks = g_strdup_printf("/proc/%ld/task", process);
    g_autoptr(GDir) threads = g_dir_open(tasks, 0, NULL);
    for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *name = g_build_filename("task", thread, "children", NULL);
        g_autofree char *children = read_proc(process, name);
        char *next = children;
        for (long child; (child = strtol(next, &next, 10)) > 0; usage->processes++) {
            usage->memory_bytes += private_memory_of(child);
            add_usage(child, usage);
        }
    }
}

AmptWatch ampt_watch_start(AmptUsage limits)
{
    AmptUsage now = {0};
    add_usage(getpid(), &now);
    return (AmptWatch){limits, .written_before = now.written_bytes};
}

bool ampt_watch_exceeds(AmptWatch *watch)
{
    AmptUsage now = {0}, *peak = &watch->peak;
    add_usage(getpid(), &now);
    peak->memory_bytes = MAX(peak->memory_bytes, now.memory_bytes);
    peak->processes = MAX(peak->processes, now.processes);
    peak->written_bytes = now.written_bytes - MIN(watch->written_before, now.written_bytes);
    return peak->memory_bytes > watch->limits.memory_bytes || peak->processes > watch->limits.processes ||
           peak->written_bytes > watch->limits.written_bytes;
}
