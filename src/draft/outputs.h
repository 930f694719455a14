#pragma once

#include <glib.h>

#define AMPT_DRAFT_STDOUT "ampt-stdout"

/* Text as a YAML scalar. */
char *ampt_draft_quote(const char *text);

/* Appends a list item for each result that two runs both left in their folders, alike. Returns their number.
 */
guint ampt_draft_outputs(GString *text, const char *first, const char *second);
