#include "evaluate/numbers.h"

#include <math.h>

enum { LONGEST_NUMBER = 400, EXACT_DIGITS = 15 };

/* Spares strtod for what `%f` prints. One division of two exact values rounds correctly. */
static gsize scan_short_decimal(const char *text, gsize length, double *number)
{
    gsize at = *text == '-', count = 0;
    double digits = 0, scale = 1;
    for (bool fraction = false; at < length && count <= EXACT_DIGITS; at++) {
        if (text[at] == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (!g_ascii_isdigit(text[at])) break;
        digits = 10 * digits + (text[at] - '0');
        scale *= fraction ? 10 : 1;
        count++;
    }
    *number = (*text == '-' ? -digits : digits) / scale;
    return count && count <= EXACT_DIGITS && (at == length || !g_ascii_isalnum(text[at])) ? at : 0;
}

/* Reads the number that `text` starts with, and returns its length, or 0. */
static gsize scan_number(const char *text, gsize length, double *number)
{
    char word[LONGEST_NUMBER + 1], *end;
    gsize size = scan_short_decimal(text, length, number);
    if (size || !(g_ascii_isalnum(*text) || *text == '+' || *text == '-' || *text == '.')) return size;
    for (; size < MIN(length, LONGEST_NUMBER) &&
           (g_ascii_isalnum(text[size]) || (text[size] && strchr("+-.", text[size])));
         size++)
        word[size] = text[size];
    word[size] = 0;
    *number = g_ascii_strtod(word, &end);
    if (end > word && g_ascii_tolower(*end) == 'd') {
        *end = 'e'; /* Fortran's exponent */
        *number = g_ascii_strtod(word, &end);
    }
    /* "inf" and "nan" also start ordinary words. */
    return !isfinite(*number) && g_ascii_isalpha(*end) ? 0 : (gsize)(end - word);
}

void ampt_scan_numbers(const char *text, gsize length, AmptNumberTaker *take, gpointer context)
{
    for (gsize at = 0; at < length;) {
        double number;
        const gsize size = scan_number(text + at, length - at, &number);
        if (size) take(context, number, text + at, size);
        at += size;
        if (size) continue;
        /* A digit within a name, as in "L2", is no value. */
        const gsize start = at;
        while (at < length && (g_ascii_isalnum(text[at]) || text[at] == '_')) at++;
        at += at == start;
    }
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static bool ends_line(char letter)
{
    return letter == '\n' || letter == '\r';
}

static const char *field_end(const char *at, const char *end)
{
    for (bool quoted = false; at < end && !ends_line(*at); at++) {
        quoted ^= *at == '"';
        if (!quoted && (is_blank(*at) || *at == ',' || *at == ';')) break;
    }
    return at;
}

void ampt_scan_columns(const char *text, gsize length, const GArray *columns, AmptNumberTaker *take,
                       gpointer context)
{
    guint column = 1;
    for (const char *at = text, *end = text + length; at < end;) {
        while (at < end && is_blank(*at)) at++;
        const char *start = at;
        at = field_end(at, end);
        for (guint i = 0; i < columns->len; i++)
            if (g_array_index(columns, guint, i) == column)
                ampt_scan_numbers(start, at - start, take, context);
        while (at < end && is_blank(*at)) at++;
        column = at < end && ends_line(*at) ? 1 : column + 1;
        at += at < end && (ends_line(*at) || *at == ',' || *at == ';');
    }
}

AmptPrinting ampt_printing_of(const char *word, gsize length)
{
    guint digits = 0, decimals = 0;
    bool point = false;
    gsize at = 0;
    for (; at < length && !g_ascii_isalpha(word[at]); at++) {
        digits += g_ascii_isdigit(word[at]) && (digits || word[at] != '0');
        decimals += point;
        point |= word[at] == '.';
    }
    char exponent[8] = "";
    if (at < length) memcpy(exponent, word + at + 1, MIN(length - at - 1, sizeof exponent - 1));
    return (AmptPrinting){point || at < length ? digits : 0,
                          exp10((double)strtol(exponent, NULL, 10) - decimals)};
}
