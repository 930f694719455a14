#include <stddef.h>

void *checked_malloc(size_t bytes);
void copy_bytes(void *to, const void *from, size_t bytes);
void ramp(double *values, int count, double start);
double sum(const double *, int);
