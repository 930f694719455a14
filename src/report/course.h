/* What only a pass over every evaluation shows of a search. Its size does not grow with them. */
#pragma once

#include "ampt/archive.h"

typedef struct {
    guint passed, failed; /* evaluations that lowered the gene */
} AmptGeneRecord;

typedef struct {
    const AmptHistory *history;
    guint executions;
    GPtrArray *islands; /* for each, a GArray of AmptPoint: executions and its best speed-up */
    GArray *genes;      /* of AmptGeneRecord */
    GPtrArray *logs[AMPT_OUTCOME_COUNT]; /* the first few different messages */
    const AmptCandidate *all_low;        /* NULL if it was never run */
} AmptCourse;

AmptCourse ampt_course_read(const AmptArchive *archive);
void ampt_course_clear(AmptCourse *course);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AmptCourse, ampt_course_clear)
