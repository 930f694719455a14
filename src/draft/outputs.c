#include "draft/outputs.h"

#include "ampt/files.h"

#include <math.h>

enum { MOST_OUTPUTS = 6, INSPECTED_BYTES = 1 << 16, FEWEST_SAMPLES = 32 };
static const char real_number[] = "[-+]?\\d+(\\.\\d+([eEdD][-+]?\\d+)?|[eE][-+]?\\d+)";

char *ampt_draft_quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_regex_match_simple("^[\\w./][\\w./= +&-]*\\z", valid, 0, 0)) return g_steal_pointer(&valid);
    GString *quoted = g_string_new(valid);
    g_string_replace(quoted, "'", "''", 0);
    return g_string_free(g_string_append_c(g_string_prepend_c(quoted, '\''), '\''), FALSE);
}

/* Read as floats, the low halves of doubles are 0 or random, and so often far from any result. Floats are
 * not. */
static bool are_floats(const char *bytes, gsize size)
{
    gsize low_halves = 0, huge = 0;
    for (gsize at = 0; at + sizeof(float) <= size; at += sizeof(double)) {
        float value;
        memcpy(&value, bytes + at, sizeof value);
        low_halves += value != 0;
        huge += !(fabsf(value) < 1e20F);
    }
    return low_halves >= FEWEST_SAMPLES && huge < low_halves / FEWEST_SAMPLES;
}

/* The doubles of a simulation lie within a range that floats, read in pairs, often leave. */
static const char *guess_format(const char *bytes, gsize size)
{
    const gsize seen = MIN(size, INSPECTED_BYTES);
    if (size > 4 && memcmp(bytes, "\211HDF", 4) == 0) return "hdf5";
    g_autofree char *start = g_strndup(bytes, seen);
    if (strlen(start) == seen)
        return g_regex_match_simple(real_number, start, G_REGEX_RAW, 0) ? "text" : NULL;
    bool doubles = size % sizeof(double) == 0 && !are_floats(bytes, size);
    for (gsize at = 0; doubles && at < seen; at += sizeof(double)) {
        double value;
        memcpy(&value, bytes + at, sizeof value);
        doubles = value == 0 || (fabs(value) > 1e-300 && fabs(value) < 1e30);
    }
    return doubles ? "f64" : size % sizeof(float) == 0 ? "f32" : NULL;
}

static guint add_files(GString *text, const char *first, const char *second, const char *pattern)
{
    g_autoptr(GPtrArray) names = ampt_glob(first, pattern);
    guint count = 0;
    for (guint i = 0; i < names->len && count < MOST_OUTPUTS; i++) {
        const char *name = names->pdata[i];
        g_autofree char *one = g_build_filename(first, name, NULL),
                        *other = g_build_filename(second, name, NULL);
        g_autoptr(GMappedFile) a = g_mapped_file_new(one, FALSE, NULL),
                               b = g_mapped_file_new(other, FALSE, NULL);
        const gsize size = a && b && !g_str_equal(name, AMPT_DRAFT_STDOUT) ? g_mapped_file_get_length(a) : 0;
        const char *format = size ? guess_format(g_mapped_file_get_contents(a), size) : NULL;
        if (!format) continue;
        g_autofree char *quoted = ampt_draft_quote(name);
        g_string_append_printf(text, "  - {file: %s, format: %s, metric: relative-l2, tolerance: 1e-5}\n",
                               quoted, format);
        count++;
    }
    return count;
}

/* The line with a group for each real number. NULL if it has none, or tells of time, size or the check's own
 * error. */
static char *pattern_for(const char *line)
{
    static const char measures[] =
        "time|second|elapsed|took|rate|speed|flop|bandwidth|version|memory|size|tolerance|error|diff"
        "|fom|merit|/s\\b|\\d ?\\(?([mun]?s|sec|[kmg]i?b)\\b";
    if (!g_regex_match_simple("^[ -~\\t]*$", line, G_REGEX_RAW, 0) ||
        !g_regex_match_simple(real_number, line, 0, 0) ||
        g_regex_match_simple(measures, line, G_REGEX_CASELESS, 0))
        return NULL;
    g_autofree char *words = g_strdup_printf("(?<real>%s)|(?<whole>\\d+)|(?<blank>\\s+)|.", real_number);
    g_autoptr(GRegex) regex = g_regex_new(words, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *pattern = g_string_new("");
    for (g_regex_match(regex, line, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0), *literal = g_regex_escape_string(word, -1);
        g_string_append(pattern, g_ascii_isspace(*word)                          ? "\\s+"
                                 : g_regex_match_simple(real_number, word, 0, 0) ? "(\\S+)"
                                 : g_ascii_isdigit(*word)                        ? "\\d+"
                                                                                 : literal);
    }
    return g_string_free(pattern, FALSE);
}

static char **read_lines(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, AMPT_DRAFT_STDOUT, NULL), *text = ampt_read_text(path);
    char **lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) g_strstrip(*line);
    return lines;
}

/* Results come at the end, and what comes first mostly repeats the input. */
static guint add_lines(GString *text, const char *first, const char *second)
{
    enum { LAST_LINES = 200 };
    g_auto(GStrv) one = read_lines(first), other = read_lines(second);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const gssize top = (gssize)text->len;
    guint count = 0;
    for (guint all = g_strv_length(one), i = all; i-- > 0 && all - i < LAST_LINES && count < MOST_OUTPUTS;) {
        char *pattern = pattern_for(one[i]);
        if (!pattern || !g_hash_table_add(seen, pattern) ||
            !g_strv_contains((const char *const *)other, one[i]))
            continue;
        g_autofree char *quoted = ampt_draft_quote(pattern);
        g_autofree char *item =
            g_strdup_printf("  - {stdout: %s, metric: relative-l2, tolerance: 1e-5}\n", quoted);
        g_string_insert(text, top, item);
        count++;
    }
    return count;
}

guint ampt_draft_outputs(GString *text, const char *first, const char *second)
{
    guint count = add_files(text, first, second, "*");
    if (!count) count = add_files(text, first, second, "*/*");
    return count ? count : add_lines(text, first, second);
}
