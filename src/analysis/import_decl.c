/* Variables, fields and type aliases. */
#include "analysis/import.h"

static void add_written(Import *import, Decl *decl, Written written)
{
    for (GSList *known = decl->written; known; known = known->next)
        if (((Written *)known->data)->name == written.name) return;
    Written *kept = syntax_alloc(import->syntax, sizeof *kept);
    *kept = written;
    syntax_append(import->syntax, &decl->written, kept);
}

static bool has_attribute(CXCursor cursor, enum CXCursorKind kind)
{
    if (!clang_Cursor_hasAttrs(cursor)) return false;
    g_autoptr(GArray) children = import_children(cursor);
    for (guint i = 0; i < children->len; i++)
        if (g_array_index(children, CXCursor, i).kind == kind) return true;
    return false;
}

/* Returns NULL for a variable that no other unit or function can name. */
static const char *key_of(Import *import, CXCursor cursor, const Decl *decl)
{
    /* The same name may stand for another type in another of the project's programs. */
    const int leaf = type_has_doubles(decl->type);
    if (decl->kind == DECL_FIELD)
        return syntax_string(import->syntax, "%p %s %d", (void *)decl->record,
                             *decl->name ? decl->name : import_key(import, cursor), leaf);
    if (decl->dynamic_shared) return syntax_string(import->syntax, "shared %s %d", decl->name, leaf);
    if (decl->kind == DECL_GLOBAL)
        return syntax_string(import->syntax, "%s %d", import_key(import, cursor), leaf);
    return NULL;
}

static Decl describe(Import *import, CXCursor cursor)
{
    Decl decl = {.name = import_name(import, cursor),
                 .type = import_type(import, clang_getCursorType(cursor)),
                 .token = import_written(import, cursor).name};
    const bool external = clang_Cursor_getStorageClass(cursor) == CX_SC_Extern;
    const CXCursor parent = clang_getCursorSemanticParent(cursor);
    if (cursor.kind == CXCursor_FieldDecl) {
        decl.kind = DECL_FIELD;
        decl.record = import_record(import, parent);
    } else if (!external && (import_is_function(parent) || cursor.kind == CXCursor_ParmDecl)) {
        decl.kind = DECL_LOCAL;
        decl.function = import->function;
    } else {
        decl.kind = DECL_GLOBAL;
        decl.dynamic_shared = external && has_attribute(cursor, CXCursor_CUDASharedAttr);
    }
    const bool may_be_number = type_is_value(decl.type, LEAF_INTEGER) ||
                               (decl.kind == DECL_GLOBAL && type_is_value(decl.type, LEAF_DOUBLE));
    decl.is_number = may_be_number && decl.kind != DECL_FIELD && decl.type->constant &&
                     !decl.type->reference && import_number(cursor, &decl.number);
    return decl;
}

Decl *import_variable(Import *import, CXCursor cursor)
{
    Decl *decl = import_recall(import, cursor);
    if (decl || !import_is_ours(import, cursor)) return decl;

    const Decl described = describe(import, cursor);
    const char *key = key_of(import, cursor, &described);
    decl = key ? g_hash_table_lookup(import->entities, key) : NULL;
    if (!decl) {
        decl = syntax_alloc(import->syntax, sizeof *decl);
        *decl = described;
        if (key) g_hash_table_insert(import->entities, (char *)key, decl);
        if (key) g_ptr_array_add(import->syntax->globals, decl);
        if (decl->record) syntax_append(import->syntax, &decl->record->fields, decl);
        if (decl->function) syntax_prepend(import->syntax, &decl->function->source->locals, decl);
    }
    import_remember(import, cursor, decl);
    import_claim(import, cursor);
    add_written(import, decl, import_written(import, cursor));
    const bool defines = decl->dynamic_shared || clang_Cursor_getStorageClass(cursor) != CX_SC_Extern ||
                         clang_isCursorDefinition(cursor);
    decl->defined |= defines && import_is_ours(import, clang_getCanonicalCursor(cursor));
    return decl;
}

void import_global(Import *import, CXCursor cursor)
{
    const Decl *decl = import_variable(import, cursor);
    const char *key =
        syntax_string(import->syntax, "%p %u", (void *)decl, import_written(import, cursor).name);
    if (!decl || !g_hash_table_add(import->imported, (char *)key)) return;
    Expr *initialiser = import_initialiser(import, cursor);
    import_find_extents(import->text, initialiser);
    g_ptr_array_add(import->syntax->initialisers, initialiser);
}

void import_alias(Import *import, CXCursor cursor)
{
    const Text *text = import->text;
    const Written written = import_written(import, cursor);
    const Type *type = import_type(import, clang_getTypedefDeclUnderlyingType(cursor));
    const char *key = syntax_string(import->syntax, "alias %u %d", written.name, type_has_doubles(type));
    if (!written.name || !g_hash_table_add(import->imported, (char *)key)) return;

    Alias *alias = syntax_alloc(import->syntax, sizeof *alias);
    *alias = (Alias){.type = type, .first = written.first, .name = written.name, .end = written.name};
    for (; !text_is(text, alias->end, ";"); alias->end++) continue;
    for (TokenId id = alias->first; id < alias->end; id++) text_token(text, id)->in_alias = true;
    alias->alone = import_claim(import, cursor) == written.name && written.first == written.spelt &&
                   text_among(text, written.first, "typedef using") &&
                   import_last_token(import, clang_getCursorExtent(cursor)) + 1 == alias->end &&
                   !text_among(text, written.name - 1, ", }") && !text_is(text, written.name - 2, ",");

    const CXCursor parent = clang_getCursorSemanticParent(cursor);
    if (import_is_function(parent) || import_is_class(parent)) {
        alias->scope = import_written(import, parent).first;
        alias->scope_end = import_last_token(import, clang_getCursorExtent(parent));
        alias->class = import_is_class(parent) ? import_name(import, parent) : NULL;
    }
    syntax_index(import->syntax, import->syntax->aliases, import_name(import, cursor), alias);
}
