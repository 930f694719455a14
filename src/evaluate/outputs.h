/* The numbers in a program's outputs. They stay on disk, so no output is too large to compare. */
#pragma once

#include "ampt/project.h"

/* The most that any number with a point or an exponent showed. */
typedef struct {
    guint digits; /* significant ones; 0 if there was no such number */
    double last_place;
} AmptPrinting;

typedef struct {
    int file;    /* of raw numbers; it outlives the run's folder */
    gsize width; /* of a float or a double */
    gsize count; /* never 0 */
    AmptPrinting printing;
} AmptValues;

/* The message of an AMPT_ERROR_OUTPUT completes a sentence about the output. */
AmptValues *ampt_values_open(const AmptOutput *output, const char *path, GError **error);
void ampt_values_free(AmptValues *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptValues, ampt_values_free)

/* Safe to call from several threads at once. */
bool ampt_values_read(const AmptValues *values, gsize first, gsize count, double *numbers, GError **error);
