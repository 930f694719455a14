/* A gene at the level `fast` calls a small function in the patch, or multiplies by a reciprocal. The host
 * gets the exact function, so a source that also builds for the CPU still does. */
#include "ampt/files.h"
#include "rewrite/edits.h"

/* The brackets are made one wider than the divisor, so that they go around any cast of it. */
static void edit_division(Editor *editor, const AmptApproximation *use)
{
    const AmptSpan divisor = use->divisor;
    const bool brackets = use->compound && (use->integer || !use->formula);
    const char *reciprocal =
        use->formula   ? editor_string(editor, "%s(%s", use->formula->name, use->integer ? "(float)" : "")
        : use->integer ? "(1.0f / "
                       : "(1 / ";
    editor_add(editor, 0, use->token, EDIT_REPLACE, use->token.end - use->token.begin > 1 ? "*=" : "*");
    editor_add(editor, 0, (AmptSpan){divisor.begin, divisor.end + 1}, EDIT_OPEN,
               editor_string(editor, "%s%s", reciprocal, brackets ? "(" : ""));
    editor_add(editor, 0, (AmptSpan){divisor.begin - 1, divisor.end}, EDIT_CLOSE, brackets ? "))" : ")");
}

/* The macro of its own name guards against a second definition, from another file or an earlier patch. */
static void append_definition(GString *code, const AmptFormula *formula)
{
    g_string_append_printf(code, "#if !defined(__CUDA_ARCH__)\n#define %s%s%s\n", formula->name,
                           formula->exact ? " " : "",
                           formula->exact ? formula->exact : "(...) (1 / (__VA_ARGS__))");
    g_string_append_printf(code, "#elif !defined(%s)\n#define %s %s\n", formula->name, formula->name,
                           formula->name);
    for (const char *const *text = WORDS(formula->definition, formula->overload); *text; text++)
        g_string_append_printf(code, "__device__ __forceinline__ %s\n", *text);
    g_string_append(code, "#endif\n");
}

static void define_in_file(Editor *editor, const GPtrArray *uses, const AmptFile *file)
{
    g_autoptr(GString) code =
        g_string_new("/* The GPU's fast approximations. They take subnormal values for zero. */\n");
    g_autoptr(GHashTable) defined = g_hash_table_new(NULL, NULL);
    guint top = G_MAXUINT;
    for (guint i = 0; i < uses->len; i++) {
        const AmptApproximation *use = uses->pdata[i];
        if (use->top < file->span.begin || use->top > file->span.end) continue;
        top = MIN(top, use->top);
        if (g_hash_table_add(defined, (gpointer)use->formula)) append_definition(code, use->formula);
    }
    if (top != G_MAXUINT) editor_define(editor, file, top, code, false);
}

void edit_approximations(Editor *editor)
{
    const AmptProgram *program = editor->program;
    g_autoptr(GPtrArray) called = g_ptr_array_new();
    for (guint i = 0; i < program->approximations->len; i++) {
        AmptApproximation *use = &g_array_index(program->approximations, AmptApproximation, i);
        if (ampt_retyped_choice(editor->retyped, use->slot) != AMPT_FAST) continue;
        if (use->divisor.begin)
            edit_division(editor, use);
        else if (use->token.begin)
            editor_add(editor, 0, use->token, EDIT_REPLACE, use->formula->name);
        if (use->formula) g_ptr_array_add(called, use);
    }
    for (guint i = 0; called->len && i < program->files->len; i++)
        define_in_file(editor, called, &g_array_index(program->files, AmptFile, i));
}
