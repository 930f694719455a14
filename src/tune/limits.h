/* What the budget and the time limit allow. Only on rank 0. */
#pragma once

#include "tune/job.h"

/* The executions that are left. */
guint64 ampt_limits_budget_left(const AmptJob *job);
/* How long the search may go on, so that the verdict fits the time limit too. */
double ampt_limits_search_seconds_left(const AmptJob *job);
/* Whether they allow another round. If not, `stop` says which does not. */
bool ampt_limits_allow_round(const AmptJob *job, AmptStop *stop);

/* Says how long the verdict takes, and refuses a time limit that it would pass by more than a minute. */
bool ampt_limits_check_verdict(AmptJob *job, GError **error);
