/* Decides what a finished run's outcome is. */
#pragma once

#include "evaluate/sample.h"

typedef struct {
    const AmptBench *bench;
    const AmptInput *input;
    const AmptFolder *folder;
    const AmptExit *exit;
    bool traced;
    const AmptSample *reference; /* NULL for a first run of the original */
} AmptEvidence;

bool ampt_judge(AmptSample *sample, const AmptEvidence *evidence, GError **error);

/* The first fault found stands. */
G_GNUC_PRINTF(3, 4) void ampt_condemn(AmptSample *sample, AmptOutcome outcome, const char *format, ...);
