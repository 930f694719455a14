/* Finds the names in code that has no syntax tree: what the preprocessor skips, what clang rejects,
 * templates that only a library instantiates, and the operands of decltype. Edits cannot be checked
 * against such code, so what it names has to stay as it is. */
#include "analysis/syntax.h"

enum { DEEPEST_MACRO = 8 };

typedef struct {
    Syntax *syntax;
    const Text *text;
    GHashTable *decls, *sources; /* by name */
    GHashTable *records;
    Source *within;
    bool
        counts_bytes; /* clang rejects it and it has a sizeof, so it may depend on the layout of any struct */
    TokenId place;
} Search;

static void mark_record(const Search *search, const Record *record)
{
    for (GSList *at = record->fields; at; at = at->next)
        if (!((Decl *)at->data)->unseen) ((Decl *)at->data)->unseen = search->place;
}

static bool mark_locals(const Search *search, const char *name)
{
    bool found = false;
    for (GSList *at = search->within ? search->within->locals : NULL; at; at = at->next) {
        Decl *local = at->data;
        if (local->kind == DECL_RESULT || !g_str_equal(local->name, name)) continue;
        if (!local->unseen) local->unseen = search->place;
        if (search->counts_bytes && local->type->record) mark_record(search, local->type->record);
        found = true;
    }
    return found;
}

/* Whether the method being searched can name the field without an object. */
static bool may_be_own(const Search *search, const Decl *field)
{
    const char *method = search->within->qualified_name, *class = field->record->name;
    return field->record->is_base || (g_str_has_prefix(method, class) && method[strlen(class)] == ':');
}

static void mark_name(const Search *search, TokenId id, guint depth)
{
    const Text *text = search->text;
    const char *name = text_token(text, id)->text;
    const bool member = text_among(text, id - 1, ". ->");
    const TokenId before = id > 3 ? id - 2 - text_is(text, id - 1, "struct") : 0;
    const bool measured = search->counts_bytes ||
                          (text_among(text, before, "sizeof offsetof") && !text_token(text, before)->seen);
    const bool in_method = search->within && search->within->is_method;
    if (member ? text_among(text, id - 2, "threadIdx blockIdx blockDim gridDim") : mark_locals(search, name))
        return;

    for (GSList *at = g_hash_table_lookup(search->decls, name); at; at = at->next) {
        Decl *decl = at->data;
        if (search->counts_bytes && decl->type->record) mark_record(search, decl->type->record);
        if (!decl->unseen &&
            (decl->kind == DECL_FIELD ? member || (in_method && may_be_own(search, decl)) : !member))
            decl->unseen = search->place;
    }
    for (GSList *at = g_hash_table_lookup(search->sources, name); at; at = at->next) {
        Source *source = at->data;
        const bool callable =
            source->is_method ? (member || in_method) && text_is(text, id + 1, "(") : !member;
        if (!source->unseen && callable) source->unseen = search->place;
    }
    for (GSList *at = measured ? g_hash_table_lookup(search->records, name) : NULL; at; at = at->next)
        mark_record(search, at->data);

    for (GSList *at = depth < DEEPEST_MACRO ? text_macros_named(text, id) : NULL; at; at = at->next) {
        TokenId first = 0, end = 0;
        text_macro_body(text, GPOINTER_TO_UINT(at->data), &first, &end);
        for (; first < end; first++)
            if (text_token(text, first)->identifier && text_macro_parameter(text, first) < 0 &&
                !text_is(text, first, name))
                mark_name(search, first, depth + 1);
    }
}

/* The operand of decltype has a tree, but the type that it gives has no token to edit. */
static void forget_operand(const Text *text, TokenId open)
{
    for (TokenId id = open, close = text_closer(text, open); id < close; id++)
        text_token(text, id)->seen = false;
}

/* A variable or field that is only printed may have either precision. */
static void excuse_printed(const Text *text, TokenId open)
{
    TokenId first, end;
    for (guint i = 1; text_is(text, open, "(") && text_item(text, open, i, &first, &end); i++) {
        bool plain = end == first + 1 || text_among(text, end - 2, ". ->");
        for (TokenId id = first; id < end; id++)
            plain &= !text_among(text, id, "( & * sizeof =") && !text_macros_named(text, id);
        if (plain) text_token(text, end - 1)->seen = true;
    }
}

void syntax_mark_unseen(Syntax *syntax)
{
    const Text *text = &syntax->text;
    g_autoptr(GHashTable) decls = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) records = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < syntax->globals->len; i++)
        syntax_index(syntax, decls, ((Decl *)syntax->globals->pdata[i])->name, syntax->globals->pdata[i]);
    for (guint i = 0; i < syntax->records->len; i++)
        syntax_index(syntax, records, ((Record *)syntax->records->pdata[i])->name, syntax->records->pdata[i]);
    for (guint i = 0; i < syntax->sources->len; i++) {
        Source *source = syntax->sources->pdata[i];
        syntax_index(syntax, sources, source->name, source);
        if (source->definition)
            g_hash_table_insert(starts, GUINT_TO_POINTER(source->definition->first), source);
    }

    Search search = {.syntax = syntax, .text = text, .decls = decls, .sources = sources, .records = records};
    for (TokenId id = 1; id < text->tokens->len; id++) {
        if (search.within && id > search.within->definition->last) search.within = NULL;
        if (!search.within) {
            search.within = g_hash_table_lookup(starts, GUINT_TO_POINTER(id));
            search.counts_bytes =
                search.within && search.within->rejected &&
                text_holds(text, search.within->definition->first, search.within->definition->last, "sizeof");
        }
        const Token *token = text_token(text, id);
        if (!token->identifier || token->directive) continue;
        if (text_among(text, id, "decltype typeof __typeof__ __typeof _Generic"))
            forget_operand(text, id + 1);
        if (!token->seen && text_among(text, id, "printf fprintf")) excuse_printed(text, id + 1);
        search.place = id;
        if (!token->seen) mark_name(&search, id, 0);
    }
}
