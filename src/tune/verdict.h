/* Takes the fastest candidates through timing and held-out inputs until one holds. Only on rank 0. */
#pragma once

#include "tune/job.h"

/* Records a verdict, unless a held-out input fails and the search may go on with it: that sets `reopened`. */
bool ampt_verdict_reach(AmptJob *job, AmptStop stop, bool *reopened, GError **error);

double ampt_verdict_estimate_seconds(const AmptJob *job);
