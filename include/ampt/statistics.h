#pragma once

#include <glib.h>

/* An estimate, and the range that holds the truth with at least 98% confidence. */
typedef struct {
    double median, low, high;
} AmptInterval;

/* Of an array of double, which it sorts; all NaN if that is empty. The range comes from the sign test, so
 * outliers do not move it and it assumes no distribution. It needs 7 values for its confidence. */
AmptInterval ampt_median(GArray *values);

/* On a clock that only runs forward. */
double ampt_now_seconds(void);
