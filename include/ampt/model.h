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

/* A place where a value is rounded if the condition holds and `unless` does not: an operation in float, or a
 * conversion to it. The first stand for the genes themselves, in their order. */
typedef struct {
    guint condition, unless;
    guint family; /* those of one family tend to be alike */
} AmptRounding;

/* Each rounding adds its own part to the squared error. The model is several guesses at those parts, all of
 * which fit the runs. */
typedef struct AmptErrorModel AmptErrorModel;
enum { AMPT_GUESSES = 16 };

/* Both add up over a vector's roundings. */
typedef struct {
    double of[AMPT_GUESSES]; /* squared errors over the tolerance, by each guess */
    double hazard;           /* minus the logarithm of the chance that no guess has overlooked a culprit */
} AmptErrors;

/* Genes with the same number in `families` tend to be alike. The workload must outlive it. */
AmptErrorModel *ampt_error_model_new(const AmptWorkload *workload, const guint *families, AmptRandom random);
void ampt_error_model_free(AmptErrorModel *model);

/* `excess` is the error over the tolerance, and infinite for a fault. */
void ampt_error_model_learn(AmptErrorModel *model, const guint8 *vector, double excess);

/* An array of AmptRounding. */
const GArray *ampt_error_model_roundings(const AmptErrorModel *model);

typedef struct {
    const AmptErrors *parts; /* for each rounding, and after those for the original */
    guint sharpness;         /* how closely runs follow the guesses, from 1 */
} AmptErrorEstimate;

/* Valid until it learns again. */
AmptErrorEstimate ampt_error_model_estimate(AmptErrorModel *model);
/* The chance to pass by each guess, without the hazard. Returns their mean. */
double ampt_errors_pass_chances(const AmptErrors *errors, guint sharpness, double chances[AMPT_GUESSES]);
double ampt_errors_pass_chance(const AmptErrors *errors, guint sharpness);
