#pragma once

#include "ampt/model.h"

/* An array of AmptRounding. `families` has one for each gene. */
GArray *ampt_roundings_list(const AmptWorkload *workload, const guint *families);
