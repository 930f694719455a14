/* Predicts a vector's time and error without a run. Both models learn from runs, and know what they do not
 * know. */
#pragma once

#include "ampt/random.h"
#include "ampt/workload.h"

/* What one item costs, in any one unit: where its state is false, and where it is true. */
typedef struct {
    double of[AMPT_WORK_COUNT][2];
} AmptPrices;

/* Typical ones, for where none have been measured. */
extern const AmptPrices ampt_gpu_prices, ampt_cpu_prices;

/* Of the whole workload, with each part scaled so that the original's costs its share. */
typedef struct AmptTimeModel AmptTimeModel;

/* `shares` has one for each part, and `noise` is that of a part's measured time. The workload must outlive
 * it. */
AmptTimeModel *ampt_time_model_new(const AmptWorkload *workload, const AmptPrices *prices,
                                   const double *shares, double noise);
void ampt_time_model_free(AmptTimeModel *model);

/* `parts` has each part's time over the original's whole time. */
void ampt_time_model_learn(AmptTimeModel *model, const guint8 *vector, const double *parts);

/* For each item, what it adds to the ratio of times where its state is true. `daring` 0 gives the best
 * estimate, and 1 a draw from all that fits the runs. */
double *ampt_time_model_weights(const AmptTimeModel *model, double daring, AmptRandom *random);
/* The ratio that such weights give. */
double ampt_weights_ratio(const AmptWorkload *workload, const double *weights, const guint8 *vector);

/* Each lowered gene adds its own part to the squared error. The model is several guesses at those parts, all
 * of which fit the runs. */
typedef struct AmptErrorModel AmptErrorModel;
enum { AMPT_GUESSES = 16 };

/* Both add up over a vector's genes. */
typedef struct {
    double of[AMPT_GUESSES]; /* squared errors over the tolerance, by each guess */
    double hazard;           /* minus the logarithm of the chance that no guess has overlooked a culprit */
} AmptErrors;

/* Genes with the same number in `families` tend to be alike. */
AmptErrorModel *ampt_error_model_new(guint gene_count, const guint *families, AmptRandom random);
void ampt_error_model_free(AmptErrorModel *model);

/* `excess` is the error over the tolerance, and infinite for a fault. */
void ampt_error_model_learn(AmptErrorModel *model, const guint8 *vector, double excess);

/* For each gene, and after those for the original. Valid until it learns again. */
const AmptErrors *ampt_error_model_parts(AmptErrorModel *model);
double ampt_errors_log_pass_chance(const AmptErrors *errors);
