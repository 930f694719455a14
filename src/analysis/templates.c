/* Finds the templates that are not free to take any type: those with a version for one type, and those
 * that exist only for the types that the program lists. */
#include "analysis/syntax.h"

/* The name that the declaration after `template` or `template <>` declares, or 0. */
static TokenId declared_name(const Text *text, TokenId id)
{
    TokenId name = 0;
    for (; id && !text_among(text, id, "; { ( :"); id++) {
        if (text_token(text, id)->identifier) name = id;
        if (text_is(text, id, "<") && !(id = text_closer(text, id))) return 0;
    }
    return name;
}

static bool is_alias(const Syntax *syntax, TokenId id)
{
    const char *word = text_token(&syntax->text, id)->text;
    return g_hash_table_contains(syntax->aliases, word) ||
           g_hash_table_contains(syntax->outside_types, word) || text_macros_named(&syntax->text, id);
}

/* A version for another type, such as int, is not in the way of float. */
static bool may_name_float_or_double(const Syntax *syntax, TokenId id)
{
    for (; !text_among(&syntax->text, id, "; {"); id++) {
        const char *word = text_token(&syntax->text, id)->text;
        if (g_str_has_prefix(word, "double") || g_str_has_prefix(word, "float") || is_alias(syntax, id))
            return true;
    }
    return false;
}

/* The statement's text, with float for double if `lowered`. NULL if it names a type through an alias. */
static const char *statement_text(Syntax *syntax, TokenId id, bool lowered)
{
    const Text *text = &syntax->text;
    g_autoptr(GString) words = g_string_new(NULL);
    for (; !text_is(text, id, ";"); id++) {
        if (is_alias(syntax, id)) return NULL;
        g_string_append(words, text_token(text, id)->text);
    }
    if (lowered) g_string_replace(words, "double", "float", 0);
    return syntax_string(syntax, "%s", words->str);
}

void syntax_mark_templates(Syntax *syntax)
{
    const Text *text = &syntax->text;
    g_autoptr(GHashTable) statements = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(TokenId));
    for (TokenId id = 1; id < text->tokens->len; id++) {
        if (!text_is(text, id, "template") || text_among(text, id - 1, ". -> ::")) continue;
        if (!text_is(text, id + 1, "<")) {
            g_array_append_val(listed, id);
            g_hash_table_add(statements, (char *)statement_text(syntax, id, false));
        } else if (text_is(text, id + 2, ">")) {
            g_hash_table_add(may_name_float_or_double(syntax, id) ? syntax->specialised : syntax->listed,
                             (char *)text_token(text, declared_name(text, id + 3))->text);
        }
    }
    for (guint i = 0; i < listed->len; i++) {
        const TokenId id = g_array_index(listed, TokenId, i);
        const char *twin = statement_text(syntax, id, true);
        g_hash_table_add(twin && g_hash_table_contains(statements, twin) ? syntax->listed
                                                                         : syntax->specialised,
                         (char *)text_token(text, declared_name(text, id + 1))->text);
    }
    for (guint i = 0; i < syntax->functions->len; i++) {
        Function *function = syntax->functions->pdata[i];
        const char *name = function->record ? function->record->name : function->source->name;
        function->listed =
            function->is_template && !function->bodies && g_hash_table_contains(syntax->listed, name);
    }
}
