#include "ampt/rewrite.h"

#include "rewrite/edits.h"

static void clear_file(void *file)
{
    g_string_free(((AmptEditedFile *)file)->text, TRUE);
}

static void write_files(AmptRewrite *rewrite, const AmptProgram *program, const GArray *edits)
{
    guint first = 0, end = 0;
    for (guint i = 0; i < program->files->len; i++, first = end) {
        const AmptFile *file = &g_array_index(program->files, AmptFile, i);
        while (end < edits->len && g_array_index(edits, Edit, end).span.begin <= file->span.end) end++;
        if (end == first) continue;
        const AmptEditedFile edited = {file->path, g_string_sized_new(file->span.end - file->span.begin)};
        edits_apply(edited.text, program->text->str, file->span, &g_array_index(edits, Edit, first),
                    end - first);
        g_array_append_val(rewrite->files, edited);
        patch_append_file(rewrite->patch, program->text->str, file, &g_array_index(edits, Edit, first),
                          end - first);
    }
}

AmptRewrite *ampt_rewrite(const AmptProgram *program, const guint8 *vector)
{
    g_autoptr(AmptRetyped) retyped = ampt_retype(program, vector);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 12);
    g_autofree GArray **edits = g_new0(GArray *, program->instance_count);
    Editor editor = {program, retyped, edits, strings};
    edit_levels(&editor);
    edit_crossings(&editor);
    edit_helpers(&editor);
    edits_normalise(edits[0]);

    AmptRewrite *rewrite = g_new(AmptRewrite, 1);
    *rewrite = (AmptRewrite){g_array_new(FALSE, FALSE, sizeof(AmptEditedFile)), g_string_new(NULL)};
    g_array_set_clear_func(rewrite->files, clear_file);
    write_files(rewrite, program, edits[0]);
    for (guint i = 0; i < program->instance_count; i++)
        if (edits[i]) g_array_unref(edits[i]);
    return rewrite;
}

void ampt_rewrite_free(AmptRewrite *rewrite)
{
    if (!rewrite) return;
    g_array_unref(rewrite->files);
    g_string_free(rewrite->patch, TRUE);
    g_free(rewrite);
}
