/* How far an output lies from the original's. */
#pragma once

#include "evaluate/outputs.h"

/* Both must have the same count. The deviation is NaN if a value is not finite where the reference's is, or
 * differs where that is not. */
bool ampt_compare(const AmptOutput *output, const AmptValues *values, const AmptValues *reference,
                  double *deviation, GError **error);
