/* Starts, limits and reaps every child.
 *
 * Children come from a helper process, because fork is unsafe after MPI_Init and among threads. The helper
 * outlives even a SIGKILL of the tuner just long enough to kill the children and remove the scratch folder.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Of a command with all that it starts. */
typedef struct {
    guint64 memory_bytes, processes, written_bytes;
} AmptUsage;

/* Limits for a command whose usage is only to be measured. */
#define AMPT_UNLIMITED ((AmptUsage){G_MAXUINT64, G_MAXUINT64, G_MAXUINT64})

typedef struct {
    const char *const *argv;
    const char *directory;
    const char *const *environment; /* "NAME=value" additions, or NULL */
    const char *stdout_path;
    const char *stderr_path; /* NULL joins it to stdout */
    double timeout_seconds;  /* 0 for none */
    AmptUsage limits;        /* all 0 to leave it unwatched */
} AmptCommand;

typedef enum { AMPT_EXITED, AMPT_SIGNALLED, AMPT_KILLED_AT_TIMEOUT, AMPT_KILLED_AT_LIMIT } AmptEnding;

typedef struct {
    AmptEnding ending;
    int code; /* the exit status or the signal */
    double wall_seconds;
    AmptUsage peak;
} AmptExit;

/* Call once, before any thread and before MPI_Init. */
bool ampt_process_start(GError **error);
void ampt_process_stop(void);

/* A new path in this process's private folder on the node, ending in `label`. Nothing is created. No
 * such path is the beginning of another, so one can be replaced as plain text. */
char *ampt_process_scratch_path(const char *label);

/* Waits for the command, then kills whatever it left running. A command that fails is not an error.
 * Safe to call from several threads at once. */
bool ampt_process_run(const AmptCommand *command, AmptExit *result, GError **error);

/* A command that runs beside its caller. Freeing it kills it. */
typedef struct AmptChild AmptChild;
AmptChild *ampt_child_start(const AmptCommand *command, GError **error);
void ampt_child_free(AmptChild *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptChild, ampt_child_free)

/* Replaces its limits, and counts what it writes from now on. */
void ampt_child_limit(AmptChild *child, AmptUsage limits);
/* Whether it ends within that time. A negative time has no limit. */
bool ampt_child_wait(AmptChild *child, double seconds, AmptExit *result);
/* Whether it creates the file before it ends. */
bool ampt_child_await_file(AmptChild *child, const char *path);

/* A link to a companion, under a path that LD_PRELOAD and a script's first line can hold. */
char *ampt_process_link_companion(const char *name, GError **error);

/* Makes every present and future run fail with AMPT_ERROR_INTERRUPTED. Safe in a signal handler. */
void ampt_process_interrupt(void);
/* Fails in the same way. */
bool ampt_process_check(GError **error);

/* Fails if the scratch folder's disk is full, or if `complaint`, a child's, says that it was. */
bool ampt_process_check_space(const char *complaint, GError **error);

bool ampt_exit_succeeded(const AmptExit *result);
/* Completes a sentence that starts with the command, such as "exited with status 2". */
char *ampt_exit_describe(const AmptExit *result);
