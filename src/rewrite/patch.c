/* Writes edits as a unified diff. They say which lines change, so no comparison of texts is needed. */
#include "rewrite/edits.h"

enum { CONTEXT_LINES = 3 };

/* Whole lines of the old text, and what they become. */
typedef struct {
    AmptSpan lines;
    GString *text;
} Change;

static void clear_change(void *change)
{
    g_string_free(((Change *)change)->text, TRUE);
}

static guint line_start(const char *text, guint first, guint offset)
{
    while (offset > first && text[offset - 1] != '\n') offset--;
    return offset;
}

static guint line_end(const char *text, guint last, guint offset)
{
    const char *end = memchr(text + offset, '\n', last - offset);
    return end ? (guint)(end - text) + 1 : last;
}

/* An insertion leaves the line at one of its ends as it was. */
static void trim_unchanged_lines(const char *text, Change *change)
{
    AmptSpan *lines = &change->lines;
    GString *now = change->text;
    for (guint length; (length = line_end(text, lines->end, lines->begin) - lines->begin) > 0;
         lines->begin += length) {
        if (length > now->len || text[lines->begin + length - 1] != '\n' ||
            memcmp(text + lines->begin, now->str, length) != 0)
            break;
        g_string_erase(now, 0, length);
    }
    while (lines->end > lines->begin) {
        const guint length = lines->end - line_start(text, lines->begin, lines->end - 1);
        if (length > now->len || (length < now->len && now->str[now->len - length - 1] != '\n') ||
            memcmp(text + lines->end - length, now->str + now->len - length, length) != 0)
            break;
        g_string_truncate(now, now->len - length);
        lines->end -= length;
    }
}

static GArray *find_changes(const char *text, AmptSpan file, const Edit *edits, guint count)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_array_set_clear_func(changes, clear_change);
    for (guint first = 0, end = 0; first < count; first = end) {
        Change change = {{line_start(text, file.begin, edits[first].span.begin), 0}, g_string_new(NULL)};
        do {
            if (edits[end].span.end >= change.lines.end)
                change.lines.end = line_end(text, file.end, edits[end].span.end);
        } while (++end < count &&
                 line_start(text, change.lines.end, edits[end].span.begin) <= change.lines.end);
        edits_apply(change.text, text, change.lines, edits + first, end - first);
        trim_unchanged_lines(text, &change);
        g_array_append_val(changes, change);
    }
    return changes;
}

/* Returns the number of lines. With no `out`, it only counts them. */
static guint append_lines(GString *out, char sign, const char *text, AmptSpan span)
{
    guint count = 0;
    for (guint end; span.begin < span.end; span.begin = end, count++) {
        end = line_end(text, span.end, span.begin);
        if (!out) continue;
        g_string_append_len(g_string_append_c(out, sign), text + span.begin, end - span.begin);
        if (text[end - 1] != '\n') g_string_append(out, "\n\\ No newline at end of file\n");
    }
    return count;
}

static AmptSpan with_context(const char *text, AmptSpan file, AmptSpan lines)
{
    for (int i = 0; i < CONTEXT_LINES; i++) {
        if (lines.begin > file.begin) lines.begin = line_start(text, file.begin, lines.begin - 1);
        lines.end = line_end(text, file.end, lines.end);
    }
    return lines;
}

/* patch reads a name in quotes as a C string. */
static void append_header(GString *patch, const char *mark, const char *path)
{
    g_autofree char *escaped = g_strescape(path, NULL);
    const char *quote = g_str_equal(escaped, path) && !strchr(path, ' ') ? "" : "\"";
    g_string_append_printf(patch, "%s %s%c/%s%s\n", mark, quote, *mark == '-' ? 'a' : 'b', escaped, quote);
}

void patch_append_file(GString *patch, const char *text, const AmptFile *file, const Edit *edits, guint count)
{
    g_autoptr(GArray) changes = find_changes(text, file->span, edits, count);
    const Change *change = (const Change *)changes->data, *last = change + changes->len;
    append_header(patch, "---", file->path);
    append_header(patch, "+++", file->path);
    g_autoptr(GString) hunk = g_string_new(NULL);
    guint done = file->span.begin, old_line = 1, new_line = 1;
    while (change < last) {
        AmptSpan reach = with_context(text, file->span, change->lines);
        const guint skipped = append_lines(NULL, 0, text, (AmptSpan){done, reach.begin});
        guint same = 0, removed = 0, added = 0;
        for (done = reach.begin;
             change < last && with_context(text, file->span, change->lines).begin <= reach.end; change++) {
            same += append_lines(hunk, ' ', text, (AmptSpan){done, change->lines.begin});
            removed += append_lines(hunk, '-', text, change->lines);
            added += append_lines(hunk, '+', change->text->str, (AmptSpan){0, change->text->len});
            done = change->lines.end;
            reach.end = with_context(text, file->span, change->lines).end;
        }
        same += append_lines(hunk, ' ', text, (AmptSpan){done, reach.end});
        done = reach.end;
        g_string_append_printf(patch, "@@ -%u,%u +%u,%u @@\n", old_line + skipped, same + removed,
                               new_line + skipped, same + added);
        g_string_append_len(patch, hunk->str, (gssize)hunk->len);
        g_string_truncate(hunk, 0);
        old_line += skipped + same + removed;
        new_line += skipped + same + added;
    }
}
