/* What `tune` and `sweep` share. */
#pragma once

#include "ampt/tune.h"
#include "cli/cli.h"

/* The options of both, as they were typed. */
typedef struct {
    char *pass_rate, *confidence;
    gboolean no_shortcuts;
} AmptJobFlags;

void ampt_job_flags_clear(AmptJobFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AmptJobFlags, ampt_job_flags_clear)

#define AMPT_JOB_ENTRIES(flags)                                                                              \
    {"pass-rate",                                                                                            \
     0,                                                                                                      \
     0,                                                                                                      \
     G_OPTION_ARG_FILENAME,                                                                                  \
     &(flags).pass_rate,                                                                                     \
     "The share of inputs that must pass (default 95%)",                                                     \
     "RATE"},                                                                                                \
        {"confidence",                                                                                       \
         0,                                                                                                  \
         0,                                                                                                  \
         G_OPTION_ARG_FILENAME,                                                                              \
         &(flags).confidence,                                                                                \
         "How sure that must be (default 95%)",                                                              \
         "RATE"},                                                                                            \
    {                                                                                                        \
        "no-shortcuts", 0, 0, G_OPTION_ARG_NONE, &(flags).no_shortcuts,                                      \
            "Build only by the project's command, and run only in new processes", NULL                       \
    }

/* Judges a finished job on rank 0. */
typedef bool AmptJobCheck(const AmptHistory *history, GError **error);

/* Runs the job with a progress line, and writes the reports. `check` may be NULL. */
bool ampt_cli_run_job(AmptJobFunction *function, AmptJobOptions options, const AmptJobFlags *flags,
                      char **argv, AmptJobCheck *check, GError **error);
