#pragma once

#include <glib.h>
#include <jansson.h>

/* Jansson refuses bytes that are not UTF-8, NaN and infinity; these mend the first and give null for the
 * rest. */
json_t *ampt_json_text(const char *text);
json_t *ampt_json_number(double number);

/* Takes the value's reference. */
char *ampt_json_dump(json_t *value);
