/* Makes words of a type's tokens, so that the rewriter spells them at their slot's level. */
#include "analysis/flow.h"

static AmptWord *word_at(const Flow *flow, guint index)
{
    return &g_array_index(flow->program->words, AmptWord, index);
}

/* Only a plain type can be spelled in 16 bits, and only where CUDA's headers can be had. */
static void offer_narrow_types(Flow *flow, AmptWord *word, TokenId token)
{
    const Text *text = flow->text;
    if (!word->text[AMPT_FLOAT]) return;
    if (!g_str_equal(word->text[AMPT_FLOAT], "float"))
        slot_mark(flow, word->slot, SLOT_WIDE);
    else if (text_file_of(text, token)->beyond_cuda)
        slot_keep_wide(flow, word->slot,
                       "its type is written in a file that is not only compiled as CUDA C++14 or later",
                       token);
    else if (text_is(text, token - 1, "volatile") || text_is(text, token - 2, "volatile") ||
             text_is(text, token + 1, "volatile"))
        slot_keep_wide(flow, word->slot, "it is volatile", token);
    for (AmptLevel level = AMPT_HALF; level <= AMPT_BFLOAT16; level++)
        word->text[level] = ampt_type_name(level);
}

/* Returns the word's index. One piece of text has one slot, however many expressions reach it. */
static int add_keyed(Flow *flow, AmptWord word, TokenId token, guint offset)
{
    word.instance = flow_owner(flow, token);
    g_hash_table_add(flow->instance->words, GUINT_TO_POINTER(token));
    if (word.single) slot_mark(flow, word.slot, SLOT_SINGLE);
    offer_narrow_types(flow, &word, token);
    if (word.written && (!word.instance || !flow_can_edit(flow, token))) {
        slot_tie(flow, word.slot, word.written, token);
        return -1;
    }
    if (!flow_can_edit(flow, token)) {
        slot_pin(flow, word.slot, "it is written in code that is not to be edited", token);
        return -1;
    }
    void *key = flow_key(2 * word.instance + word.single, offset);
    const guint known = GPOINTER_TO_UINT(g_hash_table_lookup(flow->word_at, key));
    if (known) {
        slot_tie(flow, word.slot, word_at(flow, known - 1)->slot, token);
        return (int)known - 1;
    }
    g_array_append_val(flow->program->words, word);
    g_hash_table_insert(flow->word_at, key, GUINT_TO_POINTER(flow->program->words->len));
    return (int)flow->program->words->len - 1;
}

void words_add(Flow *flow, AmptWord word, TokenId token)
{
    word.previous = -1;
    add_keyed(flow, word, token, word.span.begin);
}

static AmptWord describe(const Flow *flow, const Word *word, AmptSlot slot)
{
    return (AmptWord){.span = flow_span(flow, word->first, word->last),
                      .text = {word->high, word->low},
                      .slot = slot,
                      .written = word->written,
                      .twin = word->twin,
                      .previous = -1,
                      .single = word->single};
}

static void bind_rest(Flow *flow, const Spelling *spelling, AmptSlot slot)
{
    if (spelling->follows) slot_tie(flow, slot, spelling->follows, spelling->first);
    if (!spelling->problem) return;
    slot_pin(flow, slot, spelling->problem, spelling->first);
    /* A type that could not be read may come from any of a template's arguments. */
    const Instance *instance = flow->instance;
    for (guint i = 0; spelling_is_empty(spelling) && instance->function &&
                      i < g_slist_length(instance->function->type_parameters);
         i++)
        if (slot_is_single(flow, instance->arguments[i]) == slot_is_single(flow, slot))
            slot_pin(flow, instance->arguments[i], spelling->problem, spelling->first);
}

void words_bind(Flow *flow, const Spelling *spelling, AmptSlot slot)
{
    for (guint i = 0; i < spelling->count; i++)
        words_add(flow, describe(flow, &spelling->words[i], slot), spelling->words[i].last);
    bind_rest(flow, spelling, slot);
}

void words_follow(Flow *flow, const Spelling *spelling, AmptSlot slot)
{
    words_bind(flow, spelling, slot);
    for (guint i = 0; i < spelling->count; i++)
        if (spelling->words[i].written) slot_tie(flow, slot, spelling->words[i].written, spelling->first);
}

/* The first token of the declarator whose name is `name`. */
static TokenId declarator_start(const Text *text, TokenId name)
{
    TokenId start = name;
    for (TokenId id = name - 1;
         text_among(text, id, "* & && ( const volatile restrict __restrict __restrict__"); id--)
        if (!text_token(text, id)->identifier) start = id;
    return start;
}

/* A statement can be cut in two only where a semicolon could stand. */
static bool can_split(const Flow *flow, const Spelling *spelling, const Written *written)
{
    const Text *text = flow->text;
    const Word *word = &spelling->words[0];
    return spelling->count == 1 && spelling->first == written->first && spelling->first <= word->first &&
           word->last < written->name && !text_token(text, written->name)->directive &&
           text_among(text, text_previous(text, written->first), "; { } :") &&
           (!word->written || flow_owner(flow, word->last));
}

static void bind_declarator(Flow *flow, const Spelling *spelling, const Written *written, AmptSlot slot)
{
    const Text *text = flow->text;
    if (!can_split(flow, spelling, written)) {
        words_bind(flow, spelling, slot);
        return;
    }
    AmptWord word = describe(flow, &spelling->words[0], slot);
    const TokenId token = spelling->words[0].last, start = declarator_start(text, written->name),
                  comma = text_previous(text, start);
    void *group = flow_key(flow_owner(flow, token), written->first);
    const guint previous = GPOINTER_TO_UINT(g_hash_table_lookup(flow->last_word, group));
    const bool later = previous && text_is(text, comma, ",") && comma + 1 == start;
    if (later) {
        const bool ends_with_name =
            !text_among(text, spelling->end, "* & &&") &&
            !(text_is(text, spelling->end, "(") && text_among(text, spelling->end + 1, "* &"));
        word.previous = (int)previous - 1;
        word.specifiers = flow_span(flow, spelling->first, spelling->end - 1 - ends_with_name);
        word.comma = flow_span(flow, comma, comma);
        word.declarator = text_token(text, start)->begin;
    }
    const guint count = flow->program->words->len;
    const int index = add_keyed(flow, word, token, later ? word.declarator : word.span.begin);
    if (index == (int)count) g_hash_table_insert(flow->last_word, group, GUINT_TO_POINTER(index + 1));
    if (previous && !later && text_is(text, comma, ","))
        slot_tie(flow, slot, word_at(flow, previous - 1)->slot, token);
    bind_rest(flow, spelling, slot);
}

bool words_declare(Flow *flow, const Decl *decl)
{
    const AmptSlot slot = slot_of(flow, decl);
    bool deduced = false;
    /* A float keeps its type, also where it is declared together with an array that does not. */
    const bool kept =
        !decl->type->lowers && decl->type->leaf == LEAF_FLOAT && flow->request->levels & AMPT_NARROW_LEVELS;
    for (GSList *at = decl->written; at && (decl->type->lowers || kept); at = at->next) {
        const Written *written = at->data;
        const Spelling spelling = spelling_of_declaration(flow, written, decl->type);
        if (kept && (spelling.problem || spelling.deduced)) continue;
        bind_declarator(flow, &spelling, written, slot);
        deduced |= spelling.deduced;
        /* All that one `auto` declares has one type. */
        const AmptWord same = {.span = flow_span(flow, written->first, written->first),
                               .slot = slot,
                               .single = type_is_single(decl->type)};
        if (spelling.deduced && flow_can_edit(flow, written->first)) words_add(flow, same, written->first);
    }
    return deduced;
}

static void keep_parameter(Flow *flow, guint index, const TypeParameter *parameter, TokenId first,
                           TokenId end)
{
    static const char reason[] = "the template uses its type in a way that cannot be followed";
    const bool single = type_is_single(parameter->type);
    for (TokenId id = first; id < end; id++) {
        const Token *token = text_token(flow->text, id);
        if (!g_str_equal(parameter->name, token->text) ||
            g_hash_table_contains(flow->instance->words, GUINT_TO_POINTER(id)))
            continue;
        if (token->in_alias || token->directive) {
            if (single) slot_pin(flow, flow->instance->arguments[index], reason, id);
            continue;
        }
        const Spelling spelling = (single ? spelling_of_singles : spelling_of_tokens)(flow, id, id + 1, 0);
        const AmptSlot kept = slot_new(flow);
        slot_pin(flow, kept, reason, id);
        words_bind(flow, &spelling, kept);
    }
}

void words_keep_unmet_parameters(Flow *flow)
{
    const Function *function = flow->instance->function;
    const Declaration *definition = function->source->definition;
    if (!function->type_parameters || !definition || !function->bodies) return;
    /* A constructor names its base classes before its body, and they follow the object. */
    TokenId start = definition->name + 1;
    while (function->constructor && start < definition->last && !text_is(flow->text, start, "{")) start++;
    guint index = 0;
    for (GSList *at = function->type_parameters; at; at = at->next, index++) {
        const TypeParameter *parameter = at->data;
        if (!type_is_single(parameter->type)) keep_parameter(flow, index, parameter, start, definition->last);
        /* The walk meets no plain float, not even in the signature. */
        for (GSList *all = function->source->declarations; all && type_is_single(parameter->type);
             all = all->next) {
            const Declaration *declaration = all->data;
            const TokenId header = text_closer(flow->text, declaration->first + 1);
            keep_parameter(flow, index, parameter, MAX(header, declaration->first), declaration->last);
        }
    }
}

static bool is_decided_by_caller(const Flow *flow, const Owned *owned)
{
    const Function *function = owned->instance->function;
    if (!function || function->source->sharing == SHARING_SINGLE) return false;
    const AmptSlot root = slot_find(flow, owned->slot);
    for (guint i = 0; i <= function->parameter_count; i++) {
        const Decl *decl = function_part(function, i);
        if (type_is_shared(decl->type) &&
            slot_find(flow, GPOINTER_TO_UINT(g_hash_table_lookup(owned->instance->slots, decl))) == root)
            return true;
    }
    return instance_follows_argument(flow, owned->instance, root);
}

void words_share(Flow *flow)
{
    g_autoptr(GHashTable) first_slots = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < flow->owners->len; i++) {
        const Owned *owned = &g_array_index(flow->owners, Owned, i);
        if (!owned->instance->function || is_decided_by_caller(flow, owned)) continue;
        /* One macro may declare several variables at one token. */
        const Token *token = text_token(flow->text, owned->token);
        if (text_macros_named(flow->text, owned->token) || !token->file) continue;
        void *key = flow_key(2 * owned->timed + slot_is_single(flow, owned->slot), owned->token);
        const AmptSlot first = GPOINTER_TO_UINT(g_hash_table_lookup(first_slots, key));
        if (first)
            slot_tie(flow, first, owned->slot, owned->token);
        else
            g_hash_table_insert(first_slots, key, GUINT_TO_POINTER(owned->slot));
    }
}
