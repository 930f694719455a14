#include "arrays.h"

#include <stdlib.h>
#include <string.h>

void *checked_malloc(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block) abort();
    return block;
}

void copy_bytes(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

void ramp(double *values, int count, double start)
{
    for (double *at = values; at < values + count; at++) *at = start + 0.125 * (at - values);
}

double sum(const double *values, int count)
{
    double total = 0;
    for (int i = 0; i < count; i++) total += values[i];
    return total;
}
