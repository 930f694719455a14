/* How far an output lies from the original's. */
#pragma once

#include "ampt/history.h"
#include "evaluate/outputs.h"

typedef struct {
    double error; /* NaN if a value is not finite where the reference's is, or differs where that is not */
    double sketch[AMPT_SKETCH_WIDTH];
} AmptDeviation;

/* Both must have the same count. */
bool ampt_compare(const AmptOutput *output, const AmptValues *values, const AmptValues *reference,
                  AmptDeviation *found, GError **error);
