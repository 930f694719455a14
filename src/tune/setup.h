/* Ties a job to its archive. */
#pragma once

#include "tune/job.h"

/* Every rank calls these three in turn, and builds for itself, since nodes need share no scratch folder. */

bool ampt_setup_load(AmptJob *job, const char *path, GError **error);
/* Builds and analyzes the project. */
bool ampt_setup_study(AmptJob *job, guint64 seed, GError **error);
/* Builds the reference revision, and sets the job's setup. Rank 0 gives what the project does not say. */
bool ampt_setup_describe(AmptJob *job, const AmptSetup *given, GError **error);

/* Completes "made with ...", or is NULL if results for one hold for the other. */
const char *ampt_setup_program_difference(const AmptSetup *a, const AmptSetup *b);

/* Fails, and changes nothing, unless `stored` is the same job as `setup`. */
bool ampt_setup_match(const AmptSetup *setup, const AmptSetup *stored, const char *folder, GError **error);

/* Writes what a new archive starts with, except the setup's own row. That waits for the original's first
 * runs, so that a project file that turns out wrong can be mended without giving up the folder. The search
 * starts with `inputs`, which this fills up. */
bool ampt_setup_begin(AmptJob *job, GArray *inputs, GError **error);

/* Every rank calls this. Checks that all found the same program, and records where they run. */
void ampt_setup_record_ranks(AmptJob *job, GError **error);
