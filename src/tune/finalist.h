/* Takes one patch through a clean build, timing and held-out inputs. Only on rank 0. */
#pragma once

#include "tune/job.h"

typedef enum {
    AMPT_HOLDS,
    AMPT_TOO_SLOW,
    AMPT_SLOWS_PROGRAM,
    AMPT_FAILS,
    AMPT_FAILS_ON_NEW_INPUT
} AmptFinding;

/* The verdict names the finalist and the stop, and gets the patch and the figures. The whole range of the
 * speed-up must exceed `least`. An input that fails joins the search. */
bool ampt_finalist_try(AmptJob *job, AmptVerdict *verdict, double least, AmptFinding *finding,
                       GError **error);

double ampt_finalist_estimate_seconds(const AmptJob *job);

/* Adds the last held-out test's worst input to the search, unless it is there. Returns whether it did. */
bool ampt_finalist_join_worst(AmptJob *job, const AmptCandidate *candidate, GError **error);
