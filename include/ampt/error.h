/* The kinds of failure. Each one's value is the exit status that it ends the command with. */
#pragma once

#include <glib.h>

#define AMPT_ERROR g_quark_from_static_string("ampt-error")

typedef enum {
    AMPT_ERROR_USAGE = 2,
    AMPT_ERROR_PROJECT = 3,
    AMPT_ERROR_BUILD = 4,
    AMPT_ERROR_ANALYSIS = 5,
    AMPT_ERROR_RUN = 6,     /* the original program fails */
    AMPT_ERROR_OUTPUT = 7,  /* an output of the original cannot be read or misses its own bound */
    AMPT_ERROR_ARCHIVE = 8, /* it is damaged, or belongs to another job */
    AMPT_ERROR_BUSY = 9,    /* another job uses the output folder */
    AMPT_ERROR_INTERRUPTED = 10,
    AMPT_ERROR_SYSTEM = 11,    /* also the status of an error from any other domain */
    AMPT_ERROR_PASS_RATE = 12, /* a sweep finds too many inputs failing */
    AMPT_ERROR_REGRESSION = 13,
} AmptError;

/* Sets the error and returns false, so that a failure is one statement. */
#define ampt_fail(error, kind, ...) (g_set_error(error, AMPT_ERROR, kind, __VA_ARGS__), FALSE)

/* The same for a failed system call: "cannot ACTION PATH: " and the text of errno. */
gboolean ampt_fail_errno(GError **error, const char *action, const char *path);

AmptError ampt_error_status(const GError *error);
