#include "shapes.h"

#include <algorithm>
#include <cmath>

double scale = 1.5, offset = 0.25;

units::Length perimeter(units::Length height, FLOAT_TYPE width)
{
    return 2 * (height + width) * scale + offset;
}

void extremes(const Series &series, double &low, double *high)
{
    low = *std::min_element(series.begin(), series.end());
    *high = low;
    for (Series::const_iterator at = series.begin(); at != series.end(); ++at) *high = std::max(*high, *at);
}

double length_of(const Triple sides)
{
    return std::sqrt(sides[0] * sides[0] + std::pow(sides[1], 2) + pow(sides[2], 2.0));
}

Point &Point::operator+=(const Point &other)
{
    x += other.x;
    y += other.y;
    return *this;
}

Point operator*(double factor, const Point &point)
{
    return {factor * point.x, factor * point.y};
}

double Disc::area() const
{
    return M_PI * (radius_ + rim_) * (radius_ + rim_) * weight_;
}
