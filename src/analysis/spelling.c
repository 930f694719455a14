/* Finds the words that make a written type double. They have no cursors, so this reads tokens. */
#include "analysis/flow.h"

/* How many aliases and macros are looked into for one type. */
enum { MOST_EXPANSIONS = 64 };

/* Library templates that do nothing with a double but hold it. */
static const char containers[] = "vector array deque list stack queue map unordered_map  initializer_list "
                                 "unique_ptr shared_ptr span allocator function "
                                 "device_vector host_vector universal_vector device_ptr";

typedef struct {
    Flow *flow;
    const Text *text;
    Spelling *spelling;
    TokenId use; /* of the macro whose text is being read */
    guint depth, *expansions;
    bool single; /* it looks for float */
} Reader;

static void read_tokens(Reader reader, TokenId first, TokenId end);

static const char *lowered_name(const Reader *reader, const char *name)
{
    if (reader->single) return g_str_equal(name, "float") ? name : NULL;
    if (!word_among(name, "double double1 double2 double3 double4 double4_16a double4_32a")) return NULL;
    return syntax_string(reader->flow->syntax, "float%.1s", name + strlen("double"));
}

static void add_word(const Reader *reader, TokenId id, const char *high, AmptSlot written)
{
    const Text *text = reader->text;
    Word word = {id, id, high, lowered_name(reader, high), .written = written, .single = reader->single};
    while (text_is(text, word.first - 1, "::") && text_token(text, word.first - 2)->identifier)
        word.first -= 2;
    if (text_is(text, word.first - 1, "::") && text_is(text, word.first - 2, ">"))
        reader->spelling->problem = "its type is a member of a template";
    word.first -= text_is(text, word.first - 1, "::");
    word.first -= text_is(text, word.first - 1, "typename");
    if (reader->spelling->count == MOST_WORDS)
        reader->spelling->problem = "its type names double too many times";
    else
        reader->spelling->words[reader->spelling->count++] = word;
}

static bool is_sought(const Reader *reader, const Type *type)
{
    return reader->single ? type->leaf == LEAF_FLOAT : type_has_doubles(type);
}

/* The name of the type, if it is no more than one word that is sought. */
static const char *plain_name(const Reader *reader, const Type *type)
{
    if (!reader->single) return type_plain_name(type);
    return type_is_value(type, LEAF_FLOAT) && !type->reference && !type->constant ? "float" : NULL;
}

static bool read_type_parameter(const Reader *reader, TokenId id)
{
    const Instance *instance = reader->flow->instance;
    /* Within a class template, its bare name stands for the object's own type. */
    if (instance->self && !reader->single && text_is(reader->text, id, instance->function->record->name)) {
        reader->spelling->follows = instance->self;
        return true;
    }
    guint index = 0;
    for (GSList *at = instance->function ? instance->function->type_parameters : NULL; at;
         at = at->next, index++) {
        const TypeParameter *parameter = at->data;
        if (!text_is(reader->text, id, parameter->name)) continue;
        reader->spelling->deduced |= parameter->pack;
        if (!is_sought(reader, parameter->type)) return true;
        reader->spelling->parameters |= 1U << MIN(index, 31);
        if (plain_name(reader, parameter->type) && !text_is(reader->text, id + 1, "::") &&
            reader->depth == 0) {
            add_word(reader, id, plain_name(reader, parameter->type), instance->arguments[index]);
        } else {
            if (reader->spelling->follows)
                slot_tie(reader->flow, reader->spelling->follows, instance->arguments[index], id);
            reader->spelling->follows = instance->arguments[index];
            g_hash_table_add(instance->words, GUINT_TO_POINTER(id));
        }
        return true;
    }
    return false;
}

static Spelling read_apart(Reader reader, TokenId first, TokenId end)
{
    Spelling inner = {0};
    reader.spelling = &inner;
    reader.depth++;
    if (++*reader.expansions <= MOST_EXPANSIONS) read_tokens(reader, first, end);
    return inner;
}

/* A name for plain double is replaced where it is used. A name for more, unless it has a twin,
 * changes for all its users.
 */
static void merge(const Reader *reader, TokenId id, const Spelling *inner, const char *plain)
{
    Spelling *spelling = reader->spelling;
    if (plain && !inner->follows) {
        if (!spelling->count || spelling->words[spelling->count - 1].last != id)
            add_word(reader, id, plain, 0);
        return;
    }
    for (guint i = 0; i < inner->count && spelling->count < MOST_WORDS; i++)
        spelling->words[spelling->count++] = inner->words[i];
    if (inner->follows && spelling->follows) slot_tie(reader->flow, inner->follows, spelling->follows, id);
    if (inner->follows) spelling->follows = inner->follows;
    if (inner->problem) spelling->problem = inner->problem;
    spelling->parameters |= inner->parameters;
}

static void read_macro(const Reader *reader, TokenId id)
{
    for (GSList *at = text_macros_named(reader->text, id); at; at = at->next) {
        const TokenId macro = GPOINTER_TO_UINT(at->data);
        TokenId first = 0, end = 0;
        if (text_macro_has_parameters(reader->text, macro)) continue;
        text_macro_body(reader->text, macro, &first, &end);
        const Spelling inner = read_apart(*reader, first, end);
        if (inner.count || inner.follows)
            merge(reader, id, &inner,
                  end == first + 1 && inner.words[0].last == first && !inner.words[0].twin
                      ? inner.words[0].high
                      : NULL);
    }
}

static bool is_in_scope(const Reader *reader, const Alias *alias, TokenId id)
{
    const Function *function = reader->flow->instance->function;
    if (alias->first <= id && id < alias->end) return false;
    if (!alias->scope || (alias->scope <= id && id <= alias->scope_end) ||
        text_token(reader->text, id)->directive)
        return true;
    return alias->class &&
           (text_is(reader->text, id - 1, "::") ||
            (function && function->record && g_str_equal(function->record->name, alias->class)));
}

/* Whether the alias can have a twin for float beside it, so that each of its users can choose. */
static bool can_have_twin(const Reader *reader, const Alias *alias, const Spelling *inner)
{
    for (guint i = 0; i < inner->count; i++)
        if (inner->words[i].twin || inner->words[i].first < alias->first || inner->words[i].last > alias->end)
            return false;
    return alias->alone && inner->count && !inner->follows && !inner->problem &&
           text_file_of(reader->text, alias->name)->editable;
}

static void add_twin_word(const Reader *reader, TokenId id, Alias *alias, const Spelling *inner)
{
    Flow *flow = reader->flow;
    const char *name = text_token(reader->text, alias->name)->text,
               *lowered = syntax_string(flow->syntax, "%s_float", name);
    if (!alias->twin) {
        g_autoptr(GString) twin = g_string_new(" ");
        guint done = text_token(reader->text, alias->first)->begin;
        for (TokenId at = alias->first, next = 0; at <= alias->end; at++) {
            const Word *word =
                next < inner->count && inner->words[next].first == at ? &inner->words[next++] : NULL;
            if (!word && at != alias->name && at != alias->end) continue;
            g_string_append_len(twin, reader->text->bytes->str + done,
                                text_token(reader->text, at)->begin - done);
            g_string_append(twin, word ? word->low : at == alias->name ? lowered : ";");
            done = text_token(reader->text, word ? word->last : at)->end;
        }
        const AmptDefinition definition = {done, g_string_chunk_insert(flow->program->strings, twin->str)};
        alias->twin = g_array_append_val(flow->program->definitions, definition)->len;
    }
    if (reader->spelling->count < MOST_WORDS)
        reader->spelling->words[reader->spelling->count++] =
            (Word){id, id, name, lowered, .twin = alias->twin};
}

static void read_alias(const Reader *reader, TokenId id)
{
    const Syntax *syntax = reader->flow->syntax;
    const char *name = text_token(reader->text, id)->text,
               *outside = g_hash_table_lookup(syntax->outside_types, name);
    if (outside && lowered_name(reader, outside)) add_word(reader, id, outside, 0);
    const GSList *all = g_hash_table_lookup(syntax->aliases, outside ? outside : name);
    for (const GSList *at = all; at; at = at->next) {
        Alias *alias = at->data;
        const bool may_depend_on_template = alias->type->leaf == LEAF_OTHER;
        if ((!is_sought(reader, alias->type) && !may_depend_on_template) || !is_in_scope(reader, alias, id))
            continue;
        const Spelling inner = read_apart(*reader, alias->first, alias->end);
        if (!type_plain_name(alias->type) && type_has_doubles(alias->type) && !all->next && !outside &&
            can_have_twin(reader, alias, &inner))
            add_twin_word(reader, id, alias, &inner);
        else if (reader->single && !plain_name(reader, alias->type))
            reader->spelling->problem = "its type is an alias for more than float";
        else if (is_sought(reader, alias->type) || inner.follows)
            merge(reader, id, &inner, plain_name(reader, alias->type));
    }
}

static bool read_macro_argument(const Reader *reader, TokenId id)
{
    const int parameter = text_macro_parameter(reader->text, id);
    TokenId first = 0, end = 0;
    if (parameter < 0) return false;
    const bool used_here = text_is(reader->text, reader->use,
                                   text_token(reader->text, text_token(reader->text, id)->macro)->text);
    if (used_here && text_item(reader->text, reader->use + 1, parameter, &first, &end))
        read_tokens(*reader, first, end);
    return true;
}

static void read_template_name(const Reader *reader, const char *name)
{
    const Syntax *syntax = reader->flow->syntax;
    if (g_hash_table_contains(syntax->specialised, name))
        reader->spelling->problem = "its type is a template that has a version for one type";
    else if (!word_among(name, containers) && !g_hash_table_contains(syntax->templates, name))
        reader->spelling->problem =
            syntax_string(reader->flow->syntax, "its type is the library template %s", name);
}

static void read_tokens(Reader reader, TokenId first, TokenId end)
{
    const Text *text = reader.text;
    for (TokenId id = first; id < end; id++) {
        const Token *token = text_token(text, id);
        if (text_is(text, id, "[") ||
            (text_is(text, id, "(") &&
             text_among(text, id - 1, "sizeof alignas __align__ __launch_bounds__")))
            id = MAX(id, text_closer(text, id));
        if (!token->identifier || token->directive != text_token(text, first)->directive) continue;
        if (text_is(text, id, "auto"))
            reader.spelling->deduced = true;
        else if (text_among(text, id, "decltype typeof __typeof__ __typeof"))
            reader.spelling->problem = "its type is that of an expression";
        else if (text_is(text, id + 1, "<"))
            read_template_name(&reader, token->text);
        else if (read_macro_argument(&reader, id) || read_type_parameter(&reader, id))
            continue;
        else if (lowered_name(&reader, token->text) && !text_is(text, id - 1, "long"))
            add_word(&reader, id, token->text, 0);
        else if (text_macros_named(text, id))
            read_macro(&reader, id);
        else
            read_alias(&reader, id);
    }
}

static Spelling read_range(Flow *flow, TokenId first, TokenId end, TokenId use, bool single)
{
    Spelling spelling = {.first = first, .end = end};
    guint expansions = 0;
    if (first) read_tokens((Reader){flow, flow->text, &spelling, use, 0, &expansions, single}, first, end);
    if (expansions > MOST_EXPANSIONS) spelling.problem = "its type goes through too many aliases";
    return spelling;
}

Spelling spelling_of_tokens(Flow *flow, TokenId first, TokenId end, TokenId use)
{
    return read_range(flow, first, end, use, false);
}

Spelling spelling_of_singles(Flow *flow, TokenId first, TokenId end, TokenId use)
{
    return read_range(flow, first, end, use, true);
}

bool spelling_is_empty(const Spelling *spelling)
{
    return !spelling->count && !spelling->follows && !spelling->deduced;
}

static bool is_attribute(const Text *text, TokenId id, TokenId name)
{
    if (text_is(text, id, "[")) return text_is(text, id + 1, "[");
    const bool named = g_str_has_prefix(text_token(text, id - 1)->text, "__") ||
                       text_among(text, id - 1, "alignas decltype typeof") || text_macros_named(text, id - 1);
    return text_is(text, id, "(") && named && !text_among(text, id + 1, "* &") &&
           text_closer(text, id) < name;
}

/* The first token after the specifiers that begin at `first`: `name`, or the first that is not a word. */
static TokenId specifiers_end(const Text *text, TokenId first, TokenId name)
{
    TokenId id = first;
    for (; id != name; id++) {
        const Token *token = text_token(text, id);
        if (token->directive != text_token(text, first)->directive) {
            if (!token->directive) break;
        } else if (text_is(text, id, "<") || is_attribute(text, id, name)) {
            if (!text_closer(text, id)) break;
            id = text_closer(text, id);
        } else if (!token->identifier && token->text[0] != '"' && !text_is(text, id, "::")) {
            break;
        }
    }
    return id;
}

static Spelling read_specifiers(Flow *flow, TokenId first, TokenId name, const Type *type, TokenId use)
{
    const Text *text = flow->text;
    while (text_is(text, first, "template") && text_closer(text, first + 1))
        first = text_closer(text, first + 1) + 1;
    TokenId end = specifiers_end(text, first, name);
    if (type->leaf == LEAF_FUNCTION) {
        while (text_among(text, end, "* &") || (end == name && name)) end++;
        while (text_is(text, end, "(") && text_closer(text, end)) end = text_closer(text, end) + 1;
    }
    return read_range(flow, first, end, use, type->leaf == LEAF_FLOAT);
}

/* The type is written where the declaration stands, or else in the macro that brings the declaration. */
static Spelling read_in_place_or_macro(Flow *flow, const Written *written, guint skip, const Type *type)
{
    const Text *text = flow->text;
    const bool literal = written->first == written->spelt;
    Spelling spelling = {.first = written->first};
    if (written->first && (literal || !skip))
        spelling = read_specifiers(flow, written->first + skip, written->name, type, 0);
    if (spelling_is_empty(&spelling) && !literal &&
        (skip || text_macro_has_parameters(text, text_token(text, written->spelt)->macro)))
        spelling = read_specifiers(flow, written->spelt + skip, 0, type, written->first);
    if (spelling_is_empty(&spelling) && !spelling.problem)
        spelling.problem = "its type is written where it cannot be edited";
    if (type->leaf <= LEAF_VECTOR && spelling.count && text_among(text, spelling.words[0].first - 1, "< ,") &&
        text_among(text, spelling.words[0].last + 1, "> >>"))
        spelling.problem = "its type is a member of a template";
    return spelling;
}

Spelling spelling_of_declaration(Flow *flow, const Written *written, const Type *type)
{
    return read_in_place_or_macro(flow, written, 0, type);
}

/* The token after `->` in a declaration whose parameters begin at or after `id`, or 0. */
static TokenId trailing_result(const Text *text, TokenId id)
{
    for (; id && !text_among(text, id, "{ ;"); id++) {
        if (text_is(text, id, "->")) return id + 1;
        if (text_among(text, id, "( [") && !(id = text_closer(text, id))) break;
    }
    return 0;
}

Spelling spelling_of_result(Flow *flow, const Declaration *declaration, const Type *type)
{
    const Text *text = flow->text;
    const TokenId trailing = trailing_result(text, declaration->name);
    if (trailing) return read_in_place_or_macro(flow, &(Written){trailing, trailing, 0}, 0, type);
    if (text_is(text, declaration->first, "[")) return (Spelling){.deduced = true};

    Written written = declaration->result;
    for (int depth = 0; written.name > written.first && (depth || text_is(text, written.name - 1, "::"));) {
        written.name -= depth ? 1 : 2; /* back over the class that qualifies the name */
        depth += text_is(text, written.name, ">") - text_is(text, written.name, "<");
        written.name -= !depth && text_is(text, written.name, "<");
    }
    return read_in_place_or_macro(flow, &written, 0, type);
}

Spelling spelling_of_expr(Flow *flow, const Expr *expr)
{
    const Text *text = flow->text;
    TokenId start = expr->spelt + (text_is(text, expr->spelt, "::") && expr->kind == EXPR_NEW);
    if (g_str_has_suffix(text_token(text, start)->text, "_cast"))
        start += 2;
    else if (text_is(text, start, "new") && text_is(text, start + 1, "("))
        start = text_closer(text, start + 1) + 1;
    else if (text_among(text, start, "( new"))
        start++;
    return read_in_place_or_macro(flow, &(Written){expr->first, expr->spelt, 0},
                                  start > expr->spelt ? start - expr->spelt : 0, expr->type);
}
