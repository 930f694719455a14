/* Works on the samples' covariance, whose Cholesky factor gains one row for each. */
#include "model/regression.h"

#include <math.h>

typedef struct {
    float *features;
    double *factor; /* its row */
    double value, noise;
} Sample;

struct AmptRegression {
    guint feature_count;
    GArray *samples;
};

static void clear_sample(Sample *sample)
{
    g_free(sample->features);
    g_free(sample->factor);
}

AmptRegression *ampt_regression_new(guint feature_count)
{
    AmptRegression *regression = g_new(AmptRegression, 1);
    *regression = (AmptRegression){feature_count, g_array_new(FALSE, FALSE, sizeof(Sample))};
    g_array_set_clear_func(regression->samples, (GDestroyNotify)clear_sample);
    return regression;
}

void ampt_regression_free(AmptRegression *regression)
{
    g_array_unref(regression->samples);
    g_free(regression);
}

static double dot(const float *first, const float *second, guint count)
{
    enum { LANES = 8 };
    double sums[LANES] = {0}, sum = 0;
    guint i = 0;
    for (; i + LANES <= count; i += LANES)
        for (guint lane = 0; lane < LANES; lane++) sums[lane] += (double)first[i + lane] * second[i + lane];
    for (; i < count; i++) sum += (double)first[i] * second[i];
    for (guint lane = 0; lane < LANES; lane++) sum += sums[lane];
    return sum;
}

static void solve_forward(const AmptRegression *regression, double *values)
{
    for (guint i = 0; i < regression->samples->len; i++) {
        const double *row = g_array_index(regression->samples, Sample, i).factor;
        for (guint j = 0; j < i; j++) values[i] -= row[j] * values[j];
        values[i] /= row[i];
    }
}

void ampt_regression_add(AmptRegression *regression, float *features, double value, double noise)
{
    const guint count = regression->samples->len;
    const Sample sample = {features, g_new(double, count + 1), value, noise};
    for (guint i = 0; i < count; i++)
        sample.factor[i] =
            dot(g_array_index(regression->samples, Sample, i).features, features, regression->feature_count);
    solve_forward(regression, sample.factor);
    double variance = dot(features, features, regression->feature_count);
    for (guint i = 0; i < count; i++) variance -= sample.factor[i] * sample.factor[i];
    sample.factor[count] = sqrt(fmax(variance, 0) + noise * noise);
    g_array_append_val(regression->samples, sample);
}

/* A draw from the prior, corrected by what the samples would have said about it, is one from the posterior.
 */
double *ampt_regression_draw(const AmptRegression *regression, double daring, AmptRandom *random)
{
    const guint count = regression->samples->len, width = regression->feature_count;
    const Sample *samples = (const Sample *)(void *)regression->samples->data;
    g_autofree float *prior = g_new0(float, width);
    g_autofree double *surprises = g_new(double, count);
    double *coefficients = g_new0(double, width);
    for (guint j = 0; j < width && daring > 0; j++)
        coefficients[j] = prior[j] = (float)(daring * ampt_random_normal(random));
    for (guint i = 0; i < count; i++)
        surprises[i] =
            samples[i].value - (daring > 0 ? dot(samples[i].features, prior, width) +
                                                 daring * samples[i].noise * ampt_random_normal(random)
                                           : 0);
    solve_forward(regression, surprises);
    for (guint i = count; i-- > 0;) {
        surprises[i] /= samples[i].factor[i];
        for (guint j = 0; j < i; j++) surprises[j] -= samples[i].factor[j] * surprises[i];
        for (guint j = 0; j < width; j++) coefficients[j] += surprises[i] * samples[i].features[j];
    }
    return coefficients;
}
