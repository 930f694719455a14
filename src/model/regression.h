/* Bayesian linear regression for many features and few samples. Each coefficient is standard normal at first.
 */
#pragma once

#include "ampt/random.h"

typedef struct AmptRegression AmptRegression;
AmptRegression *ampt_regression_new(guint feature_count);
void ampt_regression_free(AmptRegression *regression);

/* Takes over `features`. */
void ampt_regression_add(AmptRegression *regression, float *features, double value, double noise);

/* The mean of the coefficients, plus `daring` times a draw of their error. */
double *ampt_regression_draw(const AmptRegression *regression, double daring, AmptRandom *random);
