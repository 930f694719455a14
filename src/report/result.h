/* The sentences that the summary and the page share. */
#pragma once

#include "ampt/history.h"

/* What the held-out inputs of a gain show. */
char *ampt_report_claim(const AmptHistory *history);
/* What a reader must not miss: warnings, and the fate of the previous patch. */
GPtrArray *ampt_report_remarks(const AmptHistory *history);
