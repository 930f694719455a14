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

enum { SPILL_VALUES = 1 << 16, INSPECTED_VALUES = 4096 };

/* Values on their way to a file, so that memory holds few of them. */
typedef struct {
    const AmptOutput *output;
    GArray *pending;
    AmptValues *values;
    long double squares;
    int failure; /* the errno of a failed write */
} Spill;

static void flush(Spill *spill)
{
    if (!ampt_write_all(spill->values->file, spill->pending->data, spill->pending->len * sizeof(double)))
        spill->failure = errno;
    spill->values->count += spill->pending->len;
    g_array_set_size(spill->pending, 0);
}

static void add(Spill *spill, double number)
{
    if (g_array_append_val(spill->pending, number)->len == SPILL_VALUES) flush(spill);
}

static void add_printed(gpointer context, double number, const char *word, gsize length)
{
    Spill *spill = context;
    const bool inspected = spill->values->count + spill->pending->len < INSPECTED_VALUES,
               whole = number == floor(number);
    add(spill, number);
    if (!isfinite(number)) return;
    const AmptPrinting printing = inspected || whole ? ampt_printing_of(word, length) : (AmptPrinting){0};
    if (!whole || printing.last_place > 1) spill->squares += (long double)number * number;
    if (!printing.digits) return;
    AmptPrinting *finest = &spill->values->printing;
    finest->last_place = finest->digits ? fmin(finest->last_place, printing.last_place) : printing.last_place;
    finest->digits = MAX(finest->digits, printing.digits);
}

static bool is_taken_as_bytes(const AmptOutput *output)
{
    return output->metric == AMPT_COMMAND ||
           (output->metric == AMPT_EXACT && !output->columns && output->format != AMPT_HDF5);
}

static void add_text(Spill *spill, const char *text, gsize length)
{
    if (spill->output->columns)
        ampt_scan_columns(text, length, spill->output->columns, add_printed, spill);
    else if (!is_taken_as_bytes(spill->output))
        ampt_scan_numbers(text, length, add_printed, spill);
    else
        for (gsize i = 0; i < length; i++) add(spill, (guint8)text[i]);
}

static bool add_matches(Spill *spill, const char *text, gsize length, GError **error)
{
    const AmptOutput *output = spill->output;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(output->pattern, text, (gssize)length, 0, 0, &match, NULL))
        return ampt_fail(error, AMPT_ERROR_OUTPUT, "matches nothing");
    const int groups = g_regex_get_capture_count(output->pattern);
    g_autofree int *starts = g_new(int, groups + 1), *ends = g_new(int, groups + 1);
    for (bool more = true; more;) {
        for (int group = 0; group <= groups; group++)
            if (!g_match_info_fetch_pos(match, group, &starts[group], &ends[group])) starts[group] = -1;
        more = output->matches != AMPT_FIRST_MATCH && g_match_info_next(match, NULL);
        for (int group = MIN(1, groups); group <= groups && !(more && output->matches == AMPT_LAST_MATCH);
             group++)
            if (starts[group] >= 0) add_text(spill, text + starts[group], ends[group] - starts[group]);
    }
    return true;
}

static double raw_value(const char *bytes, gsize width)
{
    float narrow;
    double wide;
    if (width == 1) return (guint8)*bytes;
    memcpy(width == sizeof narrow ? (void *)&narrow : (void *)&wide, bytes, width);
    return width == sizeof narrow ? narrow : wide;
}

static gsize raw_width(const AmptOutput *output)
{
    return is_taken_as_bytes(output) ? 1 : output->format == AMPT_F32 ? sizeof(float) : sizeof(double);
}

static bool check_raw_size(const AmptOutput *output, gsize size, GError **error)
{
    const gsize row = raw_width(output) * MAX(output->width, 1);
    return size % row == 0 ||
           ampt_fail(error, AMPT_ERROR_OUTPUT, "has %zu bytes, which is no whole number of %zu-byte %s", size,
                     row, output->width ? "rows" : "values");
}

static bool add_raw(Spill *spill, const char *bytes, gsize size, GError **error)
{
    const AmptOutput *output = spill->output;
    const gsize width = raw_width(output);
    if (!check_raw_size(output, size, error)) return false;
    for (gsize row = 0; row < size; row += width * MAX(output->width, 1))
        for (guint i = 0; i < (output->columns ? output->columns->len : 1); i++)
            add(spill,
                raw_value(bytes + row +
                              (output->columns ? (g_array_index(output->columns, guint, i) - 1) * width : 0),
                          width));
    return true;
}

/* What spreadsheets write, and what would otherwise be read as other numbers. NULL if the text's start has
 * none. */
static const char *find_foreign_numbers(const AmptOutput *output, const char *text, gsize size)
{
    enum { SAMPLE_BYTES = 1 << 12 };
    if (is_taken_as_bytes(output) || output->pattern) return NULL;
    g_autofree char *start = g_strndup(text, MIN(size, SAMPLE_BYTES));
    if (strstr(start, "\u2212") && g_regex_match_simple("\u2212\\.?\\d", start, G_REGEX_RAW, 0))
        return "has the minus sign U+2212; write it as -";
    const bool commas = output->columns && strchr(start, ';') && !strchr(start, '.') &&
                        g_regex_match_simple("\\d,\\d+;|;-?\\d+,\\d", start, G_REGEX_RAW, 0);
    return commas ? "has decimal commas between its semicolons; write decimal points" : NULL;
}

static bool add_file(Spill *spill, const char *path, GError **error)
{
    const AmptOutput *output = spill->output;
    if (output->format == AMPT_HDF5) {
        g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(double));
        return ampt_hdf5_read_values(path, output->dataset, all, error) &&
               add_raw(spill, all->data, all->len * sizeof(double), error);
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file) return false;
    const gsize size = g_mapped_file_get_length(file);
    const char *at = size ? g_mapped_file_get_contents(file) : "", *end = at + size;
    if (output->format != AMPT_TEXT)
        return add_raw(spill, at + MIN(output->skip, size), size - MIN(output->skip, size), error);
    if (size > 1 && (memcmp(at, "\xff\xfe", 2) == 0 || memcmp(at, "\xfe\xff", 2) == 0) &&
        !is_taken_as_bytes(output))
        return ampt_fail(error, AMPT_ERROR_OUTPUT, "is UTF-16 text; write it as ASCII or UTF-8");
    for (guint lines = 0; lines < output->skip && at < end; at++)
        lines += *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
    const char *foreign = find_foreign_numbers(output, at, end - at);
    if (foreign) return ampt_fail(error, AMPT_ERROR_OUTPUT, "%s", foreign);
    if (output->pattern) return add_matches(spill, at, end - at, error);
    add_text(spill, at, end - at);
    return true;
}

static bool convert(const AmptOutput *output, const char *const *sources, AmptValues *values, GError **error)
{
    g_autofree char *path = ampt_process_scratch_path("values");
    values->file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (values->file < 0) return ampt_fail_errno(error, "create", path);
    unlink(path);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(double));
    Spill spill = {output, pending, .values = values};
    for (; *sources; sources++)
        if (!add_file(&spill, *sources, error)) return false;
    flush(&spill);
    values->norm = (double)sqrtl(spill.squares);
    errno = spill.failure;
    return !spill.failure || ampt_fail_errno(error, "write", path);
}

static bool open_values(const AmptOutput *output, const char *const *paths, AmptValues *values,
                        GError **error)
{
    struct stat status;
    if (!*paths) return ampt_fail(error, AMPT_ERROR_OUTPUT, "was not written");
    for (const char *const *path = paths; *path; path++) {
        if (stat(*path, &status) != 0 || !S_ISREG(status.st_mode))
            return ampt_fail(error, AMPT_ERROR_OUTPUT, "was not written");
        if (access(*path, R_OK) != 0) return ampt_fail(error, AMPT_ERROR_OUTPUT, "cannot be read");
    }
    const bool raw = is_taken_as_bytes(output) || output->format == AMPT_F64 || output->format == AMPT_F32;
    if (!raw || paths[1] || output->pattern || output->skip || output->columns)
        return convert(output, paths, values, error);
    if (!check_raw_size(output, status.st_size, error)) return false;
    values->width = raw_width(output);
    values->count = status.st_size / values->width;
    values->file = open(*paths, O_RDONLY | O_CLOEXEC);
    return values->file >= 0 || ampt_fail_errno(error, "read", *paths);
}

bool ampt_values_name(AmptValues *values, const AmptOutput *output, GError **error)
{
    g_autofree char *name = g_path_get_basename(*output->file ? output->file : "stdout");
    values->path = ampt_process_scratch_path(name);
    return ampt_copy_content(values->file, values->path, error);
}

AmptValues *ampt_values_open(const AmptOutput *output, const char *const *paths, GError **error)
{
    g_autoptr(AmptValues) values = g_new(AmptValues, 1);
    *values = (AmptValues){.file = -1, .width = sizeof(double)};
    if (!open_values(output, paths, values, error)) return NULL;
    if (values->count && (!output->command || ampt_values_name(values, output, error)))
        return g_steal_pointer(&values);
    if (!values->count) g_set_error_literal(error, AMPT_ERROR, AMPT_ERROR_OUTPUT, "holds no number");
    return NULL;
}

void ampt_values_free(AmptValues *values)
{
    ampt_fd_close(values->file);
    if (values->path) unlink(values->path);
    g_free(values->path);
    g_free(values);
}

bool ampt_values_read(const AmptValues *values, gsize first, gsize count, double *numbers, GError **error)
{
    const gsize size = count * values->width;
    if (pread(values->file, numbers, size, (off_t)(first * values->width)) != (ssize_t)size)
        return ampt_fail_errno(error, "read", "an output");
    for (gsize i = count; values->width != sizeof(double) && i-- > 0;)
        numbers[i] = raw_value((const char *)numbers + i * values->width, values->width);
    return true;
}
