/* A loop's body becomes a function, which packed::for_each calls for eight elements at a time. */
#include "rewrite/edits.h"

static bool is_packed(const Editor *editor, const AmptLoop *loop)
{
    for (guint i = 0; i < loop->arrays->len; i++)
        if (ampt_retyped_choice(editor->retyped, g_array_index(loop->arrays, AmptSlot, i)) >= AMPT_HALF)
            return true;
    return false;
}

/* The text goes outside any bracket that another edit closes there. */
static void add_after(Editor *editor, AmptInstance instance, guint offset, const char *text)
{
    g_autoptr(GString) lines = g_string_new(text);
    g_string_replace(lines, "\r\n", "\n", 0);
    g_string_replace(lines, "\n", editor_line_end(editor, offset), 0);
    editor_add(editor, instance, (AmptSpan){offset, offset}, EDIT_INSERT,
               editor_string(editor, "%s", lines->str));
}

static void edit_launches(Editor *editor, const AmptLoop *loop)
{
    const AmptProgram *program = editor->program;
    for (guint i = 0; i < loop->signatures->len; i++) {
        const guint end = g_array_index(loop->signatures, guint, i);
        add_after(editor, loop->instance, end, ", unsigned " AMPT_BLOCKS);
    }
    for (guint i = 0; i < program->launches->len; i++) {
        const AmptLaunch *launch = &g_array_index(program->launches, AmptLaunch, i);
        if (launch->body != loop->body) continue;
        const AmptSpan grid = launch->grid;
        editor_need(editor, grid.begin, SUPPORT_PACKED);
        editor_add(editor, launch->instance, (AmptSpan){grid.begin, grid.end + 1}, EDIT_OPEN,
                   "packed::fewer(");
        editor_add(editor, launch->instance, (AmptSpan){grid.begin - 1, grid.end}, EDIT_CLOSE, ")");
        if (loop->signatures->len)
            add_after(editor, launch->instance, launch->end,
                      editor_string(editor, ", packed::across(%.*s)", (int)(grid.end - grid.begin),
                                    program->text->str + grid.begin));
    }
}

void edit_loops(Editor *editor)
{
    for (guint i = 0; i < editor->program->loops->len; i++) {
        const AmptLoop *loop = &g_array_index(editor->program->loops, AmptLoop, i);
        if (!is_packed(editor, loop)) continue;
        const AmptLevel level = ampt_retyped_choice(editor->retyped, loop->arithmetic);
        const bool pairs = level >= AMPT_HALF;
        editor_need(editor, loop->end, SUPPORT_PACKED | (pairs ? SUPPORT_PAIRS : 0));
        const char *name =
            pairs ? editor_string(editor, "for_each_pair<%s>", editor_type(editor, loop->end, level))
                  : "for_each";
        const char *head = editor_string(editor, "%spacked::%s(%s",
                                         loop->head.begin == loop->head.end ? " " : "", name, loop->opening);
        editor_add(editor, loop->instance, loop->head,
                   loop->head.begin == loop->head.end ? EDIT_INSERT : EDIT_REPLACE, head);
        add_after(
            editor, loop->instance, loop->end,
            editor_string(editor, "%s%s%s);", loop->closing, pairs ? loop->pairs : "", loop->arguments));
        if (loop->spread) edit_launches(editor, loop);
    }
}
