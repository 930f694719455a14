/* The types and functions that a patch brings with it for 16 bits. Their text is in support/. */
#include "rewrite/edits.h"

#define EMBED(name)                                                                                          \
    __asm__(".pushsection .rodata\n" #name "_text: .incbin \"" SUPPORT_FOLDER #name                          \
            ".cuh\"\n.byte 0\n.popsection");                                                                 \
    extern const char name##_text[] G_GNUC_INTERNAL
EMBED(value);
EMBED(packed);
EMBED(pairs);
EMBED(convert);

/* In the order of their bits. */
static const struct {
    const char *guard, *text;
    const char *format, *header, *bits;
} parts[] = {
    {"HAVE_HALF_VALUE", value_text, "half", "cuda_fp16.h", "__half"},
    {"HAVE_BFLOAT16_VALUE", value_text, "bfloat16", "cuda_bf16.h", "__nv_bfloat16"},
    {.guard = "HAVE_PACKED_LOOPS", packed_text},
    {.guard = "HAVE_PACKED_PAIRS", pairs_text},
    {.guard = "HAVE_COPY_CONVERTED", convert_text},
};

void editor_need(Editor *editor, guint offset, Support support)
{
    editor->support[editor_file_at(editor, offset) - (const AmptFile *)editor->program->files->data] |=
        support;
}

const char *editor_type(Editor *editor, guint offset, AmptLevel level)
{
    if (level >= AMPT_HALF) editor_need(editor, offset, level == AMPT_HALF ? SUPPORT_HALF : SUPPORT_BFLOAT16);
    return ampt_type_name(level);
}

void edit_support(Editor *editor)
{
    for (guint i = 0; i < editor->program->files->len; i++) {
        if (!editor->support[i]) continue;
        g_autoptr(GString) code = g_string_new("");
        for (guint bit = 0; bit < G_N_ELEMENTS(parts); bit++) {
            if (!(editor->support[i] & 1U << bit)) continue;
            g_string_append_printf(code, "%s#ifndef %s\n#define %s\n%s#endif\n", code->len ? "\n" : "",
                                   parts[bit].guard, parts[bit].guard, parts[bit].text);
            if (!parts[bit].format) continue;
            g_string_replace(code, "FORMAT_HEADER", parts[bit].header, 0);
            g_string_replace(code, "FORMAT_BITS", parts[bit].bits, 0);
            g_string_replace(code, "FORMAT", parts[bit].format, 0);
        }
        const AmptFile *file = &g_array_index(editor->program->files, AmptFile, i);
        editor_define(editor, file, file->top, code, true);
    }
}
