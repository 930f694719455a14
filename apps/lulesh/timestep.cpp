#include <math.h>

#include "lulesh.h"

constexpr double MIN_GROWTH = 1.1;
constexpr double MAX_GROWTH = 1.2;
constexpr double MAX_STEP = 1.0e-2;

double next_step(double previous, double courant_limit, double volume_limit)
{
    double wanted = 0.5 * courant_limit;
    if (volume_limit < wanted) wanted = volume_limit * 2.0 / 3.0;

    // A step shrinks at once, but grows only when that is worthwhile, and then gradually.
    const double growth = wanted / previous;
    if (growth >= 1.0 && growth < MIN_GROWTH) wanted = previous;
    if (growth > MAX_GROWTH) wanted = MAX_GROWTH * previous;
    return fmin(wanted, MAX_STEP);
}

double fit_step_to_end(double step, double time)
{
    const double left = STOP_TIME - time;
    if (left > step && left < 4.0 * step / 3.0) return 2.0 * step / 3.0;
    return fmin(step, left);
}
