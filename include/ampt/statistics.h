#pragma once

#include <glib.h>

/* An estimate, and the range that holds the truth with some confidence. */
typedef struct {
    double median, low, high;
} AmptInterval;

/* Of an array of double, which it sorts; all NaN if that is empty. The range comes from the sign test, so
 * outliers do not move it and it assumes no distribution. From 7 values on, its confidence is 98%. */
AmptInterval ampt_median(GArray *values);

/* The share of `hits`, and Clopper and Pearson's two-sided range for it. */
AmptInterval ampt_proportion(guint hits, guint count, double confidence);

/* Of an array of double, which it sorts: the least value that so great a share does not exceed. */
double ampt_quantile(GArray *values, double share);

/* On a clock that only runs forward. */
double ampt_now_seconds(void);
