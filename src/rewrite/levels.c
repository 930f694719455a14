#include "rewrite/edits.h"

static void wrap(Editor *editor, AmptInstance instance, AmptSpan span, const char *before, const char *after)
{
    if (*before) editor_add(editor, instance, span, EDIT_OPEN, before);
    if (*after) editor_add(editor, instance, span, EDIT_CLOSE, after);
}

/* NULL if the word stays as it is written. */
static const char *new_spelling(Editor *editor, const AmptWord *word)
{
    if (ampt_retyped_choice(editor->retyped, word->slot) == AMPT_FAST && word->text[AMPT_FAST])
        return word->text[AMPT_FAST];
    const AmptLevel level = ampt_retyped_storage(editor->retyped, word->slot, word->single);
    if (level == ampt_retyped_storage(editor->retyped, word->written, word->single) || !word->text[level])
        return NULL;
    return level >= AMPT_HALF ? editor_type(editor, word->span.begin, level) : word->text[level];
}

/* `double a, b;` becomes `double a; float b;`. */
static void split_declaration(Editor *editor, const AmptWord *word, const char *spelling)
{
    const char *text = editor->program->text->str;
    const Edit retyped = {.span = word->span, .text = spelling};
    g_autoptr(GString) specifiers = g_string_new(word->declarator == word->comma.end ? " " : "");
    edits_apply(specifiers, text, word->specifiers, &retyped, spelling != NULL);
    editor_add(editor, word->instance, word->comma, EDIT_REPLACE, ";");
    editor_add(editor, word->instance, (AmptSpan){word->declarator, word->declarator}, EDIT_INSERT,
               editor_string(editor, "%s ", specifiers->str));
}

static void edit_words(Editor *editor)
{
    const AmptWord *words = (const AmptWord *)editor->program->words->data;
    for (guint i = 0; i < editor->program->words->len; i++) {
        const AmptWord *word = &words[i];
        const char *spelling = new_spelling(editor, word);
        if (spelling && word->twin) {
            const AmptDefinition *twin =
                &g_array_index(editor->program->definitions, AmptDefinition, word->twin - 1);
            editor_add(editor, 0, (AmptSpan){twin->offset, twin->offset}, EDIT_INSERT, twin->text);
        }
        if (word->previous < 0 && spelling)
            editor_add(editor, word->instance, word->span, EDIT_REPLACE, spelling);
        if (word->previous >= 0 && g_strcmp0(spelling, new_spelling(editor, &words[word->previous])) != 0)
            split_declaration(editor, word, spelling);
    }
}

static void edit_nodes(Editor *editor)
{
    static const char *const casts[][2] = {
        [AMPT_DOUBLE] = {"(double)", "(double)("}, [AMPT_FLOAT] = {"(float)", "(float)("}};
    for (guint id = 1; id < editor->program->nodes->len; id++) {
        const AmptNode *node = &g_array_index(editor->program->nodes, AmptNode, id);
        const guint8 token = editor->retyped->token[id], cast = editor->retyped->cast[id];
        if (token != AMPT_UNCHANGED)
            editor_add(editor, node->token_instance, node->token, EDIT_REPLACE,
                       token == AMPT_FLOAT ? node->lowered : ampt_level_name(token));
        if (cast != AMPT_UNCHANGED)
            wrap(editor, node->instance, node->span, casts[cast][node->compound], node->compound ? ")" : "");
    }
}

static void edit_scales(Editor *editor)
{
    for (guint i = 0; i < editor->program->scales->len; i++) {
        const AmptScale *scale = &g_array_index(editor->program->scales, AmptScale, i);
        const AmptLevel from = ampt_retyped_storage(editor->retyped, scale->from, scale->single),
                        to = ampt_retyped_storage(editor->retyped, scale->to, scale->single);
        if (from == to) continue;
        wrap(editor, scale->instance, scale->span, &"(("[2 - scale->operand - scale->compound],
             editor_string(editor, "%s / sizeof(%s) * sizeof(%s)%s", scale->compound ? ")" : "",
                           editor_type(editor, scale->span.begin, from),
                           editor_type(editor, scale->span.begin, to), scale->operand ? ")" : ""));
    }
}

/* The cast is made narrower than the element, so that any other goes around it. */
static void edit_elements(Editor *editor)
{
    for (guint i = 0; i < editor->program->elements->len; i++) {
        const AmptElement *element = &g_array_index(editor->program->elements, AmptElement, i);
        if (element->cast.begin && ampt_retyped_choice(editor->retyped, element->slot) >= AMPT_HALF)
            wrap(editor, element->instance, (AmptSpan){element->cast.begin, element->cast.end - 1}, "(float)",
                 "");
    }
}

void edit_levels(Editor *editor)
{
    edit_words(editor);
    edit_nodes(editor);
    edit_elements(editor);
    edit_scales(editor);
}
