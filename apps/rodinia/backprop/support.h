// Host-side helpers: errors, arguments, memory, random numbers and raw output.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_SEED = INT32_MAX;

[[noreturn]] __attribute__((format(printf, 1, 2))) inline void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

inline int parse_integer(const char *option, const char *text, int low, int high)
{
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < low || value > high)
        fail("%s needs a whole number from %d to %d, not '%s'", option, low, high, text);
    return (int)value;
}

// Zeroed memory, to be released with free().
inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) fail("out of memory for %zu bytes", count * size);
    return memory;
}

// SplitMix64, so that a seed means the same input with every C library.
inline uint64_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

inline double random_uniform(uint64_t *state, double low, double high)
{
    return low + (high - low) * ((random_bits(state) >> 11) * 0x1p-53);
}

inline FILE *create_file(const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file) fail("cannot write %s: %s", path, strerror(errno));
    return file;
}

// Also reports any earlier write that failed.
inline void close_file(FILE *file, const char *path)
{
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed) fail("cannot write %s: %s", path, strerror(errno));
}

inline void write_doubles(FILE *file, const double *values, size_t count)
{
    fwrite(values, sizeof(double), count, file);
}
