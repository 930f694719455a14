/* The numbers in a program's outputs, and how far they lie from the original's. */
#pragma once

#include "ampt/project.h"

/* An array of double that is not empty. An error's message completes a sentence about the output. */
GArray *ampt_output_read(const AmptOutput *output, const char *path, GError **error);

/* Of two arrays of the same length. NaN if a value is not finite where the reference's is, or differs where
 * that is not. */
double ampt_output_error(const AmptOutput *output, const GArray *values, const GArray *reference);
