#include "ampt/rewrite.h"

#include "rewrite/edits.h"

/* What an edit replaces in its file, and how much longer it makes that. */
typedef struct {
    AmptSpan span;
    int growth;
} Extent;

static GArray *list_extents(AmptSpan file, const Edit *edits, guint count)
{
    GArray *extents = g_array_new(FALSE, FALSE, sizeof(Extent));
    for (guint i = 0, done = file.begin; i < count; i++) {
        const AmptSpan span = edits[i].span;
        if (span.begin < done) continue;
        const Extent extent = {{span.begin - file.begin, span.end - file.begin},
                               (int)(strlen(edits[i].text) - (span.end - span.begin))};
        g_array_append_val(extents, extent);
        done = span.end;
    }
    return extents;
}

static void clear_splice(AmptSplice *splice)
{
    g_free(splice->text);
}

GArray *ampt_splices_new(void)
{
    GArray *splices = g_array_new(FALSE, FALSE, sizeof(AmptSplice));
    g_array_set_clear_func(splices, (GDestroyNotify)clear_splice);
    return splices;
}

GString *ampt_edited_file_splice(const AmptEditedFile *file, const GArray *splices)
{
    g_autoptr(GString) text = g_string_new_len(file->text->str, (gssize)file->text->len);
    const Extent *edit = &g_array_index(file->edits, Extent, 0), *last = edit + file->edits->len;
    gssize shift = 0;
    for (guint i = 0; splices && i < splices->len; i++) {
        const AmptSplice *splice = &g_array_index(splices, AmptSplice, i);
        for (; edit < last && edit->span.begin < splice->begin && edit->span.end <= splice->begin; edit++)
            shift += edit->growth;
        if (edit < last && edit->span.begin < splice->end) return NULL;
        g_string_insert(g_string_erase(text, splice->begin + shift, splice->end - splice->begin),
                        splice->begin + shift, splice->text);
        shift += (gssize)strlen(splice->text) - (splice->end - splice->begin);
    }
    return g_steal_pointer(&text);
}

static void clear_file(void *file)
{
    g_string_free(((AmptEditedFile *)file)->text, TRUE);
    g_array_unref(((AmptEditedFile *)file)->edits);
}

static void write_files(AmptRewrite *rewrite, const AmptProgram *program, const GArray *edits)
{
    guint first = 0, end = 0;
    for (guint i = 0; i < program->files->len; i++, first = end) {
        const AmptFile *file = &g_array_index(program->files, AmptFile, i);
        while (end < edits->len && g_array_index(edits, Edit, end).span.begin <= file->span.end) end++;
        if (end == first) continue;
        const AmptEditedFile edited = {
            file->path, g_string_sized_new(file->span.end - file->span.begin),
            list_extents(file->span, &g_array_index(edits, Edit, first), end - first)};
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
    g_autofree guint *support = g_new0(guint, program->files->len);
    Editor editor = {program, retyped, edits, strings, support};
    edit_levels(&editor);
    edit_crossings(&editor);
    edit_approximations(&editor);
    edit_loops(&editor);
    edit_helpers(&editor);
    edit_support(&editor);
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
