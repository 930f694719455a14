/* Chooses the finalists, until one holds. Only on rank 0. */
#pragma once

#include "tune/job.h"

/* Records a verdict, unless a held-out input fails and the search may go on with it: that sets `reopened`. */
bool ampt_verdict_reach(AmptJob *job, AmptStop stop, bool *reopened, GError **error);

/* The last verdict's gain, unless its patch has failed since, has not met an input that joined since, or was
 * held to less than this job asks. */
const AmptVerdict *ampt_verdict_standing(const AmptJob *job);
