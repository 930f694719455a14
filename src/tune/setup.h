/* Ties a job to its archive. */
#pragma once

#include "tune/job.h"

AmptSetup *ampt_setup_describe(const AmptJob *job);

/* Fails, and changes nothing, unless `stored` is the same job as `setup`. */
bool ampt_setup_match(const AmptSetup *setup, const AmptSetup *stored, const char *folder, GError **error);

/* Writes what a new archive starts with, except the setup's own row. That waits for the original's first
 * runs, so that a project file that turns out wrong can be mended without giving up the folder. */
bool ampt_setup_begin(AmptJob *job, GError **error);

/* Every rank calls this. Checks that all found the same program, and records where they run. */
void ampt_setup_record_ranks(AmptJob *job, GError **error);
