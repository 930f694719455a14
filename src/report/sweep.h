/* What the sweeps of the verdict's patch found. */
#pragma once

#include "ampt/history.h"
#include "report/json.h"

/* Null without a sweep. */
json_t *ampt_sweep_json(const AmptHistory *history, const char *folder);
void ampt_sweep_append_text(GString *text, const AmptHistory *history, const char *folder);
