#include "evaluate/outputs.h"

#include "ampt/archive.h"
#include "ampt/error.h"

#include <float.h>
#include <math.h>

enum { LONGEST_NUMBER = 400 };

/* Reads the number that `text` starts with, and returns its length, or 0. */
static gsize scan_number(const char *text, gsize length, double *number)
{
    char word[LONGEST_NUMBER + 1], *end;
    gsize size = 0;
    for (; size < MIN(length, LONGEST_NUMBER) &&
           (g_ascii_isalnum(text[size]) || (text[size] && strchr("+-.", text[size])));
         size++)
        word[size] = text[size];
    word[size] = 0;
    *number = g_ascii_strtod(word, &end);
    if (end > word && g_ascii_tolower(*end) == 'd') {
        *end = 'e'; /* Fortran's exponent */
        *number = g_ascii_strtod(word, &end);
    }
    /* "inf" and "nan" also start ordinary words. */
    return !isfinite(*number) && g_ascii_isalpha(*end) ? 0 : (gsize)(end - word);
}

static void scan_text(const char *text, gsize length, GArray *values)
{
    for (gsize at = 0; at < length;) {
        double number;
        const gsize size = scan_number(text + at, length - at, &number);
        if (size) g_array_append_val(values, number);
        at += size;
        if (size) continue;
        /* A digit within a name, as in "L2", is no value. */
        const gsize start = at;
        while (at < length && (g_ascii_isalnum(text[at]) || text[at] == '_')) at++;
        at += at == start;
    }
}

static bool scan_matches(const GRegex *pattern, const char *text, gsize length, GArray *values,
                         GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(pattern, text, (gssize)length, 0, 0, &match, NULL))
        return ampt_fail(error, AMPT_ERROR_OUTPUT, "matches nothing");
    const int groups = g_regex_get_capture_count(pattern);
    do {
        for (int group = MIN(1, groups), start, end; group <= groups; group++)
            if (g_match_info_fetch_pos(match, group, &start, &end) && start >= 0)
                scan_text(text + start, end - start, values);
    } while (g_match_info_next(match, NULL));
    return true;
}

static bool read_values(const AmptOutput *output, const char *path, GArray *values, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return ampt_fail(error, AMPT_ERROR_OUTPUT, "was not written");
    if (output->format == AMPT_HDF5) return ampt_hdf5_read_values(path, output->dataset, values, error);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file) return false;
    const gsize size = g_mapped_file_get_length(file);
    const void *bytes = size ? g_mapped_file_get_contents(file) : "";
    if (output->pattern) return scan_matches(output->pattern, bytes, size, values, error);
    if (output->format == AMPT_TEXT) {
        scan_text(bytes, size, values);
        return true;
    }
    const gsize width = output->format == AMPT_F64 ? sizeof(double) : sizeof(float);
    if (size % width || size / width > G_MAXINT)
        return ampt_fail(error, AMPT_ERROR_OUTPUT,
                         "has %zu bytes, which is not up to 2^31 values of %zu bytes", size, width);
    g_array_set_size(values, size / width);
    for (guint i = 0; i < values->len; i++)
        g_array_index(values, double, i) =
            output->format == AMPT_F64 ? ((const double *)bytes)[i] : ((const float *)bytes)[i];
    return true;
}

GArray *ampt_output_read(const AmptOutput *output, const char *path, GError **error)
{
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    if (!read_values(output, path, values, error)) return NULL;
    if (values->len) return g_steal_pointer(&values);
    g_set_error_literal(error, AMPT_ERROR, AMPT_ERROR_OUTPUT, "holds no number");
    return NULL;
}

static double unit_in_last_place(double value, AmptFormat format)
{
    const int digits = format == AMPT_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    const int least_exponent = (format == AMPT_F32 ? FLT_MIN_EXP : DBL_MIN_EXP) - 1;
    return ldexp(1, (value == 0 ? least_exponent : MAX(ilogb(value), least_exponent)) - digits + 1);
}

static double deviation(const AmptOutput *output, double value, double expected)
{
    const double difference = fabs(value - expected);
    if (output->metric == AMPT_VALUE) return fabs(value);
    if (difference == 0) return 0;
    if (output->metric == AMPT_RELATIVE_MAX) return difference / fabs(expected);
    return output->metric == AMPT_ULP ? difference / unit_in_last_place(expected, output->format)
                                      : difference;
}

double ampt_output_error(const AmptOutput *output, const GArray *values, const GArray *reference)
{
    /* Wide enough that no square overflows or vanishes. */
    long double squared_error = 0, squared_size = 0;
    double largest = 0;
    guint compared = 0;
    for (guint i = 0; i < values->len; i++) {
        const double value = g_array_index(values, double, i), expected = g_array_index(reference, double, i);
        if (!isfinite(value) || !isfinite(expected)) {
            if (output->metric != AMPT_VALUE && (value == expected || (isnan(value) && isnan(expected))))
                continue;
            return NAN;
        }
        const double error = deviation(output, value, expected);
        largest = MAX(largest, error);
        squared_error += (long double)error * error;
        squared_size += (long double)expected * expected;
        compared++;
    }
    if (!compared) return NAN;
    return output->metric == AMPT_RELATIVE_L2 && largest > 0 ? (double)sqrtl(squared_error / squared_size)
                                                             : largest;
}
