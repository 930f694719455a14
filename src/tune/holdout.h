/* Tests a finalist on inputs that nothing has run on. Only on rank 0. */
#pragma once

#include "tune/job.h"

double ampt_holdout_estimate_seconds(const AmptJob *job);

/* Runs a new test, or the rest of one that was interrupted, up to the first failure. The verdict names the
 * finalist and the stop, and gets the figures. */
bool ampt_holdout_test(AmptJob *job, AmptTrial *trial, AmptVerdict *verdict, GError **error);
