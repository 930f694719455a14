/* Works in blocks that fit the cache, and in lanes that the compiler can vectorise. */
#include "evaluate/metrics.h"

#include "evaluate/distributions.h"

#include <float.h>
#include <math.h>

enum { BLOCK = 4096, LANES = 32 };
/* A sum of squares between these has lost nothing to overflow or underflow. */
static const double least_square = 1e-250, greatest_square = 1e250;

typedef struct {
    double values[BLOCK], expected[BLOCK];
    double deviations[BLOCK]; /* signed, and in the metric's unit */
} Block;

typedef struct {
    long double squared_error, squared_size; /* wide enough for any square */
    double largest;
    gsize compared;
    bool not_finite;
} Totals;

static double unit_in_last_place(double value, AmptFormat format)
{
    const int digits = format == AMPT_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    const int least_exponent = (format == AMPT_F32 ? FLT_MIN_EXP : DBL_MIN_EXP) - 1;
    return ldexp(1, (value == 0 ? least_exponent : MAX(ilogb(value), least_exponent)) - digits + 1);
}

static void find_deviations(const AmptOutput *output, Block *block)
{
    for (guint i = 0; i < BLOCK; i++) block->deviations[i] = block->values[i] - block->expected[i];
    for (guint i = 0; i < BLOCK && output->metric == AMPT_VALUE; i++)
        block->deviations[i] =
            fmax(0, fmax(block->values[i] - output->greatest, output->least - block->values[i]));
    if (output->metric != AMPT_RELATIVE_MAX && output->metric != AMPT_ULP) return;
    for (guint i = 0; i < BLOCK; i++) {
        const double size = MAX(fabs(block->expected[i]), output->floor);
        if (block->deviations[i] != 0 && isfinite(block->expected[i]))
            block->deviations[i] /=
                output->metric == AMPT_ULP ? unit_in_last_place(size, output->format) : size;
    }
}

/* One value at a time, for blocks with values that are huge, tiny or not finite. */
static void add_carefully(const AmptOutput *output, const Block *block, gsize count, Totals *totals)
{
    for (guint i = 0; i < count; i++) {
        const double value = block->values[i], expected = block->expected[i],
                     deviation = block->deviations[i];
        if (!isfinite(value) || !isfinite(expected)) {
            totals->not_finite |=
                output->metric == AMPT_VALUE || !(value == expected || (isnan(value) && isnan(expected)));
            continue;
        }
        totals->largest = fmax(totals->largest, fabs(deviation));
        totals->squared_error += (long double)deviation * deviation;
        totals->squared_size += (long double)expected * expected;
        totals->compared++;
    }
}

static bool is_all_zero(const Block *block)
{
    static const double zeros[BLOCK];
    return memcmp((const char *)block->expected, (const char *)zeros, sizeof zeros) == 0;
}

static bool add_quickly(const Block *block, gsize count, Totals *totals)
{
    double errors[LANES] = {0}, sizes[LANES] = {0}, peaks[LANES] = {0};
    for (gsize row = 0; row < BLOCK; row += LANES)
        for (gsize lane = 0; lane < LANES; lane++) {
            const double deviation = block->deviations[row + lane], expected = block->expected[row + lane];
            errors[lane] += deviation * deviation;
            sizes[lane] += expected * expected;
            peaks[lane] = MAX(fabs(deviation), peaks[lane]);
        }
    double error = 0, size = 0, peak = 0;
    for (guint lane = 0; lane < LANES; lane++) {
        error += errors[lane];
        size += sizes[lane];
        peak = fmax(peak, peaks[lane]);
    }
    if (!(error + size < greatest_square) || (size < least_square && !is_all_zero(block)) ||
        (peak > 0 && error < least_square))
        return false;
    totals->squared_error += error;
    totals->squared_size += size;
    totals->largest = fmax(totals->largest, peak);
    totals->compared += count;
    return true;
}

bool ampt_compare(const AmptOutput *output, const AmptValues *values, const AmptValues *reference,
                  double *deviation, GError **error)
{
    if (ampt_metric_is_statistic(output->metric))
        return ampt_compare_distributions(output, values, reference, deviation, error);
    g_autofree Block *block = g_new(Block, 1);
    Totals totals = {0};
    for (gsize first = 0; first < values->count && !totals.not_finite; first += BLOCK) {
        const gsize count = MIN(BLOCK, values->count - first);
        if (count < BLOCK) memset(block, 0, sizeof *block);
        if (!ampt_values_read(values, first, count, block->values, error) ||
            !ampt_values_read(reference, first, count, block->expected, error))
            return false;
        find_deviations(output, block);
        if (output->metric == AMPT_VALUE || !add_quickly(block, count, &totals))
            add_carefully(output, block, count, &totals);
    }
    if (reference->norm > 0) totals.squared_size = (long double)reference->norm * reference->norm;
    totals.squared_size =
        fmaxl(totals.squared_size, (long double)output->floor * output->floor * totals.compared);
    const bool by_norm = output->metric == AMPT_RELATIVE_L2 && totals.largest > 0;
    *deviation = by_norm ? (double)sqrtl(totals.squared_error / totals.squared_size) : totals.largest;
    if (totals.not_finite || !totals.compared) *deviation = NAN;
    return true;
}
