/* A helper's callers may hold their data at different levels. Those that need the same edits share one
 * text, and each other set of edits gets a copy of the helper under a new name. */
#include "rewrite/edits.h"

typedef struct {
    Editor *editor;
    guint *first_call, *next_call; /* the calls that each instance makes, counted from 1 */
    const char **names;            /* of the copy that each instance uses, or NULL for the helper itself */
    bool *done;                    /* for each helper */
    GArray *shared;                /* the edits that hold for every copy */
} Copier;

static bool same_edits(const GArray *first, const GArray *second)
{
    for (guint i = 0; first->len == second->len && i < first->len; i++) {
        const Edit *a = &g_array_index(first, Edit, i), *b = &g_array_index(second, Edit, i);
        if (a->span.begin != b->span.begin || a->width != b->width || !g_str_equal(a->text, b->text))
            return false;
    }
    return first->len == second->len;
}

/* The index of the first of the sorted edits that begins at or after `offset`. */
static guint first_edit_from(const GArray *edits, guint offset)
{
    guint low = 0, high = edits->len;
    while (low < high) {
        const guint middle = low + (high - low) / 2;
        if (g_array_index(edits, Edit, middle).span.begin < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_copy(const Copier *copier, const AmptDeclaration *declaration, const GArray *own,
                     const char *name)
{
    Editor *editor = copier->editor;
    const AmptSpan whole = declaration->whole;
    const char *text = editor->program->text->str, *line_end = editor_line_end(editor, whole.begin);
    const Edit rename = {declaration->name, name, EDIT_REPLACE, 0};
    g_autoptr(GArray) edits = g_array_copy((GArray *)own);
    g_array_append_val(edits, rename);
    for (guint i = first_edit_from(copier->shared, whole.begin);
         i < first_edit_from(copier->shared, whole.end); i++)
        if (g_array_index(copier->shared, Edit, i).span.begin > whole.begin ||
            g_array_index(copier->shared, Edit, i).role != EDIT_INSERT)
            g_array_append_val(edits, g_array_index(copier->shared, Edit, i));
    edits_normalise(edits);

    g_autoptr(GString) copy = g_string_new(line_end);
    if (text[whole.end - 1] != ';') g_string_append(copy, line_end);
    edits_apply(copy, text, whole, (const Edit *)edits->data, edits->len);
    editor_add(editor, 0, (AmptSpan){whole.end, whole.end}, EDIT_INSERT,
               g_string_chunk_insert_len(editor->strings, copy->str, (gssize)copy->len));
}

static void resolve_helper(Copier *copier, guint index);

static void rename_calls(Copier *copier, AmptInstance caller)
{
    for (guint id = copier->first_call[caller]; id; id = copier->next_call[id]) {
        const AmptHelperCall *call =
            &g_array_index(copier->editor->program->helper_calls, AmptHelperCall, id - 1);
        resolve_helper(copier, call->helper);
        if (copier->names[call->callee])
            editor_add(copier->editor, caller, call->name, EDIT_REPLACE, copier->names[call->callee]);
    }
}

/* The instance with the fewest edits keeps the helper's own text and name. */
static void resolve_helper(Copier *copier, guint index)
{
    if (copier->done[index]) return;
    copier->done[index] = true;
    Editor *editor = copier->editor;
    const AmptHelper *helper = &g_array_index(editor->program->helpers, AmptHelper, index);
    const AmptInstance *instances = (const AmptInstance *)helper->instances->data;
    AmptInstance keeper = instances[0];
    for (guint i = 0; i < helper->instances->len; i++) {
        rename_calls(copier, instances[i]);
        edits_normalise(editor_edits(editor, instances[i]));
        if (editor->edits[instances[i]]->len < editor->edits[keeper]->len) keeper = instances[i];
    }
    g_array_append_vals(editor_edits(editor, 0), editor->edits[keeper]->data, editor->edits[keeper]->len);

    g_autoptr(GArray) distinct = g_array_new(FALSE, FALSE, sizeof(AmptInstance));
    g_array_append_val(distinct, keeper);
    for (guint i = 0; i < helper->instances->len; i++) {
        const GArray *own = editor->edits[instances[i]];
        guint match = 0;
        while (match < distinct->len &&
               !same_edits(own, editor->edits[g_array_index(distinct, AmptInstance, match)]))
            match++;
        if (match < distinct->len) {
            copier->names[instances[i]] = copier->names[g_array_index(distinct, AmptInstance, match)];
            continue;
        }
        g_array_append_val(distinct, instances[i]);
        const char *name = copier->names[instances[i]] =
            editor_string(editor, "%s_mixed%u", helper->name, match);
        for (guint d = 0; d < helper->declarations->len; d++)
            add_copy(copier, &g_array_index(helper->declarations, AmptDeclaration, d), own, name);
    }
}

void edit_helpers(Editor *editor)
{
    const AmptProgram *program = editor->program;
    g_autofree guint *first_call = g_new0(guint, program->instance_count),
                     *next_call = g_new0(guint, program->helper_calls->len + 1);
    g_autofree const char **names = g_new0(const char *, program->instance_count);
    g_autofree bool *done = g_new0(bool, program->helpers->len);
    for (guint id = 1; id <= program->helper_calls->len; id++) {
        const AmptInstance caller = g_array_index(program->helper_calls, AmptHelperCall, id - 1).caller;
        next_call[id] = first_call[caller];
        first_call[caller] = id;
    }
    edits_normalise(editor_edits(editor, 0));
    g_autoptr(GArray) shared = g_array_copy(editor->edits[0]);
    Copier copier = {editor, first_call, next_call, names, done, shared};
    rename_calls(&copier, 0);
    for (guint i = 0; i < program->helpers->len; i++) resolve_helper(&copier, i);
}
