#include "evaluate/outputs.h"

#include "ampt/archive.h"
#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NUMBER = 400, EXACT_DIGITS = 15, SPILL_VALUES = 1 << 16, INSPECTED_VALUES = 4096 };

/* Parsed values on their way to a file, so that memory holds few of them. */
typedef struct {
    GArray *pending;
    AmptValues *values;
    int failure; /* the errno of a failed write */
} Spill;

static void flush(Spill *spill)
{
    if (!ampt_write_all(spill->values->file, spill->pending->data, spill->pending->len * sizeof(double)))
        spill->failure = errno;
    spill->values->count += spill->pending->len;
    g_array_set_size(spill->pending, 0);
}

/* Spares strtod for what `%f` prints. One division of two exact values rounds correctly. */
static gsize scan_short_decimal(const char *text, gsize length, double *number)
{
    gsize at = *text == '-', count = 0;
    double digits = 0, scale = 1;
    for (bool fraction = false; at < length && count <= EXACT_DIGITS; at++) {
        if (text[at] == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (!g_ascii_isdigit(text[at])) break;
        digits = 10 * digits + (text[at] - '0');
        scale *= fraction ? 10 : 1;
        count++;
    }
    *number = (*text == '-' ? -digits : digits) / scale;
    return count && count <= EXACT_DIGITS && (at == length || !g_ascii_isalnum(text[at])) ? at : 0;
}

/* Reads the number that `text` starts with, and returns its length, or 0. */
static gsize scan_number(const char *text, gsize length, double *number)
{
    char word[LONGEST_NUMBER + 1], *end;
    gsize size = scan_short_decimal(text, length, number);
    if (size || !(g_ascii_isalnum(*text) || *text == '+' || *text == '-' || *text == '.')) return size;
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

static void note_printing(AmptPrinting *printing, const char *text, gsize length)
{
    g_autofree char *word = g_strndup(text, length);
    const gsize mantissa = strcspn(word, "eEdD"), point = strcspn(word, ".");
    guint digits = 0;
    for (gsize i = strcspn(word, "123456789"); i < mantissa; i++) digits += g_ascii_isdigit(word[i]);
    if (!digits || (point == length && mantissa == length)) return;
    const double exponent = mantissa < length ? g_ascii_strtod(word + mantissa + 1, NULL) : 0;
    const double place = pow(10, exponent - (point < mantissa ? (double)(mantissa - point - 1) : 0));
    printing->last_place = printing->digits ? fmin(printing->last_place, place) : place;
    printing->digits = MAX(printing->digits, digits);
}

static void scan_text(const char *text, gsize length, Spill *spill)
{
    for (gsize at = 0; at < length;) {
        double number;
        const gsize size = scan_number(text + at, length - at, &number);
        if (size) g_array_append_val(spill->pending, number);
        if (size && spill->values->count + spill->pending->len <= INSPECTED_VALUES)
            note_printing(&spill->values->printing, text + at, size);
        if (spill->pending->len == SPILL_VALUES) flush(spill);
        at += size;
        if (size) continue;
        /* A digit within a name, as in "L2", is no value. */
        const gsize start = at;
        while (at < length && (g_ascii_isalnum(text[at]) || text[at] == '_')) at++;
        at += at == start;
    }
}

static bool scan_matches(const GRegex *pattern, const char *text, gsize length, Spill *spill, GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(pattern, text, (gssize)length, 0, 0, &match, NULL))
        return ampt_fail(error, AMPT_ERROR_OUTPUT, "matches nothing");
    const int groups = g_regex_get_capture_count(pattern);
    do {
        for (int group = MIN(1, groups), start, end; group <= groups; group++)
            if (g_match_info_fetch_pos(match, group, &start, &end) && start >= 0)
                scan_text(text + start, end - start, spill);
    } while (g_match_info_next(match, NULL));
    return true;
}

static bool parse_values(const AmptOutput *output, const char *path, Spill *spill, GError **error)
{
    if (output->format == AMPT_HDF5)
        return ampt_hdf5_read_values(path, output->dataset, spill->pending, error);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file) return false;
    const gsize size = g_mapped_file_get_length(file);
    const char *text = size ? g_mapped_file_get_contents(file) : "";
    if (output->pattern) return scan_matches(output->pattern, text, size, spill, error);
    scan_text(text, size, spill);
    return true;
}

static bool convert(const AmptOutput *output, const char *source, AmptValues *values, GError **error)
{
    g_autofree char *path = ampt_process_scratch_path("values");
    values->file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (values->file < 0) return ampt_fail_errno(error, "create", path);
    unlink(path);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(double));
    Spill spill = {pending, values, 0};
    if (!parse_values(output, source, &spill, error)) return false;
    flush(&spill);
    errno = spill.failure;
    return !spill.failure || ampt_fail_errno(error, "write", path);
}

static bool open_values(const AmptOutput *output, const char *path, AmptValues *values, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return ampt_fail(error, AMPT_ERROR_OUTPUT, "was not written");
    if (access(path, R_OK) != 0) return ampt_fail(error, AMPT_ERROR_OUTPUT, "cannot be read");
    if (output->pattern || output->format == AMPT_TEXT || output->format == AMPT_HDF5)
        return convert(output, path, values, error);
    if (output->format == AMPT_F32) values->width = sizeof(float);
    if (status.st_size % values->width)
        return ampt_fail(error, AMPT_ERROR_OUTPUT,
                         "has %zu bytes, which is no whole number of %zu-byte values", (gsize)status.st_size,
                         values->width);
    values->count = status.st_size / values->width;
    values->file = open(path, O_RDONLY | O_CLOEXEC);
    return values->file >= 0 || ampt_fail_errno(error, "read", path);
}

AmptValues *ampt_values_open(const AmptOutput *output, const char *path, GError **error)
{
    g_autoptr(AmptValues) values = g_new(AmptValues, 1);
    *values = (AmptValues){.file = -1, .width = sizeof(double)};
    if (!open_values(output, path, values, error)) return NULL;
    if (values->count) return g_steal_pointer(&values);
    g_set_error_literal(error, AMPT_ERROR, AMPT_ERROR_OUTPUT, "holds no number");
    return NULL;
}

void ampt_values_free(AmptValues *values)
{
    ampt_fd_close(values->file);
    g_free(values);
}

bool ampt_values_read(const AmptValues *values, gsize first, gsize count, double *numbers, GError **error)
{
    const gsize size = count * values->width;
    if (pread(values->file, numbers, size, (off_t)(first * values->width)) != (ssize_t)size)
        return ampt_fail_errno(error, "read", "an output");
    for (gsize i = count; values->width == sizeof(float) && i-- > 0;) {
        float narrow;
        memcpy(&narrow, (char *)numbers + i * sizeof narrow, sizeof narrow);
        numbers[i] = narrow;
    }
    return true;
}
