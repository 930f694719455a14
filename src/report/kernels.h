/* The kernels' profiles, before and after the patch. */
#pragma once

#include "ampt/history.h"

#include <jansson.h>

/* null if there are none. */
json_t *ampt_kernels_json(const AmptHistory *history);
void ampt_kernels_append_html(GString *page, const AmptHistory *history);
