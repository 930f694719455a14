#include "analysis/syntax.h"

Syntax *syntax_new(void)
{
    Syntax *syntax = g_new0(Syntax, 1);
    text_init(&syntax->text);
    syntax->functions = g_ptr_array_new();
    syntax->sources = g_ptr_array_new();
    syntax->records = g_ptr_array_new();
    syntax->globals = g_ptr_array_new();
    syntax->initialisers = g_ptr_array_new();
    syntax->aliases = g_hash_table_new(g_str_hash, g_str_equal);
    syntax->outside_types = g_hash_table_new(g_str_hash, g_str_equal);
    syntax->templates = g_hash_table_new(g_str_hash, g_str_equal);
    syntax->specialised = g_hash_table_new(g_str_hash, g_str_equal);
    syntax->listed = g_hash_table_new(g_str_hash, g_str_equal);
    syntax->library_names = g_hash_table_new(g_str_hash, g_str_equal);
    syntax->memory = g_ptr_array_new_with_free_func(g_free);
    return syntax;
}

void syntax_free(Syntax *syntax)
{
    g_ptr_array_unref(syntax->functions);
    g_ptr_array_unref(syntax->sources);
    g_ptr_array_unref(syntax->records);
    g_ptr_array_unref(syntax->globals);
    g_ptr_array_unref(syntax->initialisers);
    g_hash_table_unref(syntax->aliases);
    g_hash_table_unref(syntax->outside_types);
    g_hash_table_unref(syntax->templates);
    g_hash_table_unref(syntax->specialised);
    g_hash_table_unref(syntax->listed);
    g_hash_table_unref(syntax->library_names);
    g_ptr_array_unref(syntax->memory);
    text_clear(&syntax->text);
    g_free(syntax);
}

void *syntax_alloc(Syntax *syntax, size_t size)
{
    void *block = g_malloc0(size);
    g_ptr_array_add(syntax->memory, block);
    return block;
}

void syntax_prepend(Syntax *syntax, GSList **list, void *item)
{
    GSList *cell = syntax_alloc(syntax, sizeof *cell);
    *cell = (GSList){item, *list};
    *list = cell;
}

void syntax_append(Syntax *syntax, GSList **list, void *item)
{
    while (*list) list = &(*list)->next;
    syntax_prepend(syntax, list, item);
}

void syntax_index(Syntax *syntax, GHashTable *table, const char *name, void *item)
{
    GSList *list = g_hash_table_lookup(table, name);
    syntax_prepend(syntax, &list, item);
    g_hash_table_insert(table, (char *)name, list);
}

const char *syntax_string(Syntax *syntax, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *string = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(syntax->text.strings, string);
}

Expr *expr_plain(Expr *expr)
{
    while (expr->kind == EXPR_PAREN || expr->kind == EXPR_IMPLICIT) expr = expr->child;
    return expr;
}

Expr *expr_bare(Expr *expr)
{
    for (expr = expr_plain(expr); expr->kind == EXPR_CAST;) expr = expr_plain(expr->child);
    return expr;
}

Expr *expr_child(const Expr *expr, guint index)
{
    Expr *child = expr->child;
    while (child && index-- > 0) child = child->next;
    return child;
}

void expr_walk(Expr *expr, void (*visit)(Expr *, void *), void *data)
{
    if (!expr) return;
    expr_walk(expr->callee, visit, data);
    expr_walk(expr->object, visit, data);
    expr_walk(expr->launch, visit, data);
    for (Expr *child = expr->child; child; child = child->next) expr_walk(child, visit, data);
    visit(expr, data);
}

bool name_matches(char **patterns, const char *name)
{
    for (char **pattern = patterns; pattern && *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, name)) return true;
    return false;
}
