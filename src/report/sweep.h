/* What sweeps found. */
#pragma once

#include "ampt/history.h"
#include "report/json.h"

/* Of the verdict's patch; null without a sweep. */
json_t *ampt_sweep_json(const AmptHistory *history, const char *folder);
/* Of the patch that was swept last. */
void ampt_sweep_append_text(GString *text, const AmptHistory *history, const char *folder);
/* Whether its last sweep passed or, without one, it is the verdict's. */
bool ampt_is_validated(const AmptHistory *history, const char *digest);
