#include "rewrite/edits.h"

GArray *editor_edits(Editor *editor, AmptInstance instance)
{
    if (!editor->edits[instance]) editor->edits[instance] = g_array_new(FALSE, FALSE, sizeof(Edit));
    return editor->edits[instance];
}

void editor_add(Editor *editor, AmptInstance instance, AmptSpan span, EditRole role, const char *text)
{
    const guint at = role == EDIT_CLOSE ? span.end : span.begin;
    const Edit edit = {role == EDIT_REPLACE ? span : (AmptSpan){at, at}, text, role, span.end - span.begin};
    g_array_append_val(editor_edits(editor, instance), edit);
}

const char *editor_string(Editor *editor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *string = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(editor->strings, string);
}

const AmptFile *editor_file_at(const Editor *editor, guint offset)
{
    const AmptFile *file = (const AmptFile *)editor->program->files->data;
    while (file->span.end < offset) file++;
    return file;
}

const char *editor_line_end(const Editor *editor, guint offset)
{
    const AmptSpan file = editor_file_at(editor, offset)->span;
    const char *end = memchr(editor->program->text->str + file.begin, '\n', file.end - file.begin);
    return end && end[-1] == '\r' ? "\r\n" : "\n";
}

void editor_define(Editor *editor, const AmptFile *file, guint top, GString *code, bool first)
{
    if (top > file->span.begin) g_string_prepend_c(code, '\n');
    if (editor->program->text->str[top] != '\n' && editor->program->text->str[top] != '\r')
        g_string_append_c(code, '\n');
    g_string_replace(code, "\n", editor_line_end(editor, top), 0);
    editor_add(editor, 0, (AmptSpan){top, top + first}, EDIT_INSERT,
               g_string_chunk_insert(editor->strings, code->str));
}

static int compare_edits(gconstpointer first, gconstpointer second)
{
    const Edit *a = first, *b = second;
    if (a->span.begin != b->span.begin) return a->span.begin < b->span.begin ? -1 : 1;
    if (a->role != b->role) return a->role < b->role ? -1 : 1;
    if (a->width != b->width) return (a->width < b->width) == (a->role == EDIT_CLOSE) ? -1 : 1;
    return strcmp(a->text, b->text);
}

void edits_normalise(GArray *edits)
{
    g_array_sort(edits, compare_edits);
    Edit *all = (Edit *)edits->data;
    guint kept = 0;
    for (guint i = 0; i < edits->len; i++) {
        const Edit *last = kept ? &all[kept - 1] : NULL;
        const bool same_place = last && last->span.begin == all[i].span.begin && last->role == all[i].role &&
                                last->width == all[i].width;
        if (!same_place || (all[i].role == EDIT_INSERT && !g_str_equal(last->text, all[i].text)))
            all[kept++] = all[i];
    }
    g_array_set_size(edits, kept);
}

void edits_apply(GString *out, const char *text, AmptSpan span, const Edit *edits, guint count)
{
    guint done = span.begin;
    for (const Edit *edit = edits; edit < edits + count; edit++) {
        if (edit->span.begin < done || edit->span.end > span.end) continue;
        g_string_append_len(out, text + done, edit->span.begin - done);
        g_string_append(out, edit->text);
        done = edit->span.end;
    }
    g_string_append_len(out, text + done, span.end - done);
}
