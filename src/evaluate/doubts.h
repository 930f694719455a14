#pragma once

#include "evaluate/sample.h"

/* What the original's samples, one for each input, show to be weak about the project's checks. */
char **ampt_doubts(const AmptProject *project, const GList *samples);
