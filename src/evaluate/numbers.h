/* The numbers in text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The most that any number with a point or an exponent showed. */
typedef struct {
    guint digits; /* significant ones; 0 if there was no such number */
    double last_place;
} AmptPrinting;

/* `word` is how the number is printed, and does not end in a null byte. */
typedef void AmptNumberTaker(gpointer context, double number, const char *word, gsize length);

void ampt_scan_numbers(const char *text, gsize length, AmptNumberTaker *take, gpointer context);
/* Only those in the given fields of each line. Blanks, a comma or a semicolon part the fields. */
void ampt_scan_columns(const char *text, gsize length, const GArray *columns, AmptNumberTaker *take,
                       gpointer context);

/* Its digits are 0 if it has neither a point nor an exponent. */
AmptPrinting ampt_printing_of(const char *word, gsize length);
