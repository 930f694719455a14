#include "report/json.h"

#include <math.h>

enum { DIGITS = 6 };

json_t *ampt_json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *ampt_json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

char *ampt_json_dump(json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS));
    json_decref(value);
    return g_strconcat(text, "\n", NULL);
}
