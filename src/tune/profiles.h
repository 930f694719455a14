#pragma once

#include "tune/job.h"

/* Records the kernels' profiles, unless the archive has them: the original's and, if given, a finalist's. */
bool ampt_profiles_record(AmptJob *job, const AmptTrial *trial, const char *digest, GError **error);
