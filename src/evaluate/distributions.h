/* The metrics that compare an output's statistics with the original's. */
#pragma once

#include "evaluate/outputs.h"

/* As ampt_compare, for the metrics from AMPT_MEAN to AMPT_BIAS. */
bool ampt_compare_distributions(const AmptOutput *output, const AmptValues *values,
                                const AmptValues *reference, double *deviation, GError **error);
