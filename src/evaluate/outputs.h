/* The numbers in a program's outputs. They stay on disk, so no output is too large to compare. */
#pragma once

#include "ampt/project.h"
#include "evaluate/numbers.h"

typedef struct {
    int file;      /* of raw numbers; it outlives the run's folder */
    guint64 width; /* of a byte, a float or a double */
    guint64 count; /* never 0 */
    AmptPrinting printing;
    /* For text, the norm of the numbers that are not printed as whole ones, as indices and counts are. */
    double norm;
    char *path; /* for a compare command: a file of its own, with the output's name */
} AmptValues;

/* Takes from each of the files in turn. The message of an AMPT_ERROR_OUTPUT completes a sentence about the
 * output. */
AmptValues *ampt_values_open(const AmptOutput *output, const char *const *paths, GError **error);
void ampt_values_free(AmptValues *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptValues, ampt_values_free)

/* Safe to call from several threads at once. */
bool ampt_values_read(const AmptValues *values, gsize first, gsize count, double *numbers, GError **error);

/* Gives the values a path, in the scratch folder, that ends as the output's does. */
bool ampt_values_name(AmptValues *values, const AmptOutput *output, GError **error);
