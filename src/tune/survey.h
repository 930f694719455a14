/* Checks one patch on many inputs, which go to whichever rank has room. */
#pragma once

#include "tune/job.h"

/* With fewer inputs, checking that the patch can take the short cuts would cost more than they save. */
enum { AMPT_FEWEST_HOSTED = 16 };

typedef struct {
    GBytes *vector;
    AmptTrial *trial; /* rank 0's, if it has built the patch already */
    const GArray *inputs;
    bool all_ranks;
    const char *activity; /* for the progress line */
    guint done_before;
    /* Gets each check's runs, and returns whether to go on. */
    bool (*take)(AmptPair pair, gpointer context, GError **error);
    gpointer context;
} AmptSurvey;

/* On rank 0, while the others serve. */
bool ampt_survey_lead(AmptJob *job, const AmptSurvey *survey, GError **error);
void ampt_survey_dismiss(const AmptJob *job);

/* On the other ranks, until they are dismissed. Their errors go to rank 0. */
void ampt_survey_serve(AmptJob *job);
