/* Byte counts. A sizeof keeps its value unless all that it is used for is the size of one array; any other
 * count is scaled where a memory function takes it. */
#include "analysis/flow.h"

/* How far a count is followed back through variables. */
enum { DEEPEST_COUNT = 6 };

typedef struct {
    AmptSlot level;   /* at which it measures */
    AmptSlot operand; /* of an expression that it measures */
    guint uses;       /* of its value that are not known to size an array */
    GSList *arrays;   /* the slots of those that it sizes */
    TokenId at;
} Measure;

static bool names_type(const Expr *size)
{
    return !size->child || size->child->type->leaf == LEAF_INTEGER;
}

static void add_scale(Flow *flow, const Expr *count, AmptSlot from, AmptSlot to, bool operand)
{
    const Expr *top = count;
    while (top->kind == EXPR_IMPLICIT) top = top->child;
    const bool compound = top->kind == EXPR_BINARY
                              ? !word_among(top->name, "* /")
                              : top->kind == EXPR_CHOICE || top->kind == EXPR_ASSIGN ||
                                    top->kind == EXPR_COMPOUND || top->kind == EXPR_OTHER;
    const AmptScale scale = {flow_span(flow, count->first, count->last),
                             from,
                             to,
                             flow_owner(flow, count->first),
                             operand,
                             compound,
                             slot_is_single(flow, from) || slot_is_single(flow, to)};
    g_array_append_val(flow->program->scales, scale);
    if (!text_file_of(flow->text, count->first)->beyond_cuda) return;
    slot_mark(flow, from, SLOT_WIDE);
    slot_mark(flow, to, SLOT_WIDE);
}

/* Returns the slot of the type in sizeof(TYPE), or 0 if its size cannot change. *own: it has its own word. */
static AmptSlot read_type(Flow *flow, const Expr *size, bool *own)
{
    const Text *text = flow->text;
    const TokenId open = size->spelt + 1, close = text_is(text, open, "(") ? text_closer(text, open) : 0;
    Spelling spelling = spelling_of_tokens(flow, open + 1, close, size->first);
    if (spelling_is_empty(&spelling) && flow->request->levels & AMPT_NARROW_LEVELS)
        spelling = spelling_of_singles(flow, open + 1, close, size->first);
    if (!close || (!spelling.count && !spelling.follows)) return 0;
    bool constant = text_among(text, close - 1, "* >") || (size->named_type && size->named_type->pointers);
    const AmptSlot slot = slot_new(flow);
    const Word *word = &spelling.words[0];
    if (constant) {
        for (TokenId id = open; id < close; id++)
            g_hash_table_add(flow->instance->words, GUINT_TO_POINTER(id));
        return 0;
    }
    *own = spelling.count == 1 && !spelling.follows && open < word->first && word->last < close;
    words_bind(flow, &spelling, slot);
    return slot;
}

static AmptSlot read_operand(Flow *flow, const Expr *size)
{
    const Type *type = size->child->type;
    const bool timed = flow->timed;
    flow->timed = false; /* it is not evaluated */
    const AmptSlot slot = walk_place(flow, size->child);
    flow->timed = timed;
    if (type->leaf == LEAF_RECORD || type->leaf == LEAF_LIBRARY) return 0;
    return type->pointers ? 0 : slot;
}

/* NULL if the size is the same in every candidate. */
static Measure *measure_of(Flow *flow, Expr *size)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(flow->instance->measures, size, NULL, &known)) return known;
    bool own = false;
    const AmptSlot operand = size->kind == EXPR_CALL ? walk_size_call(flow, size)
                             : names_type(size)      ? read_type(flow, size, &own)
                                                     : read_operand(flow, size);
    if (size->kind == EXPR_SIZEOF && size->child && names_type(size)) walk_for_effect(flow, size->child);
    Measure *measure = NULL;
    if (operand) {
        measure = syntax_alloc(flow->syntax, sizeof *measure);
        *measure = (Measure){.level = operand, .operand = operand, .uses = 1, .at = size->first};
        if (!own && flow_can_wrap(flow, size)) {
            add_scale(flow, size, operand, measure->level = slot_new(flow), true);
            if (slot_is_single(flow, operand)) slot_mark(flow, measure->level, SLOT_SINGLE);
        }
        g_ptr_array_add(flow->measures, measure);
    }
    g_hash_table_insert(flow->instance->measures, (void *)size, measure);
    return measure;
}

/* NULL also if it is a size of floats for doubles, or the reverse. */
static Measure *measure_for(Flow *flow, Expr *size, AmptSlot array)
{
    Measure *measure = measure_of(flow, size);
    return measure && slot_is_single(flow, measure->operand) == slot_is_single(flow, array) ? measure : NULL;
}

void size_walk(Flow *flow, Expr *size)
{
    measure_of(flow, size);
}

static void claim(Flow *flow, Measure *measure, AmptSlot slot)
{
    measure->uses--;
    syntax_prepend(flow->syntax, &measure->arrays, GUINT_TO_POINTER(slot));
}

/* The first factor of a product that `accepts` takes, or NULL. */
static Expr *find_factor(Expr *count, bool (*accepts)(const Expr *))
{
    count = expr_bare(count);
    if (accepts(count)) return count;
    if (count->kind != EXPR_BINARY || !g_str_equal(count->name, "*")) return NULL;
    Expr *left = find_factor(count->child, accepts);
    return left ? left : find_factor(count->child->next, accepts);
}

static bool is_sizeof(const Expr *expr)
{
    return expr->kind == EXPR_SIZEOF;
}

bool size_is_returned(const Function *function)
{
    if (!function || !function->type_parameters || !function->bodies) return false;
    const Expr *only = function->bodies->data;
    while (only && only->kind == EXPR_STATEMENT)
        only = only->child && !only->child->next ? only->child : NULL;
    return only && only->kind == EXPR_RETURN && only->child && function->result->type->leaf == LEAF_INTEGER &&
           find_factor(only->child, is_sizeof);
}

static bool is_size(const Expr *expr)
{
    return is_sizeof(expr) || (expr->kind == EXPR_CALL && size_is_returned(expr->function));
}

bool size_cancels(Flow *flow, Expr *operation)
{
    Expr *left = expr_plain(operation->child), *right = expr_plain(operation->child->next);
    const bool ratio = g_str_equal(operation->name, "/") && is_size(right);
    const bool test = word_among(operation->name, "> == !=") && right->is_number && right->number == 0;
    if (!is_size(left) || !(ratio || test)) return false;
    Measure *first = measure_of(flow, left),
            *second = ratio ? measure_for(flow, right, first ? first->operand : 0) : NULL;
    if (!first || !first->uses || (ratio && (!second || !second->uses))) return true;
    claim(flow, first, first->operand);
    if (second) claim(flow, second, first->operand);
    return true;
}

static Expr *sizeof_in_variable(const Expr *name)
{
    const Decl *decl = name->kind == EXPR_NAME ? name->decl : NULL;
    return decl && decl->kind == DECL_LOCAL && decl->values && !decl->values->next
               ? find_factor(decl->values->data, is_size)
               : NULL;
}

static bool holds_sizeof(const Expr *name)
{
    return sizeof_in_variable(name) != NULL;
}

bool size_fit_factor(Flow *flow, Expr *count, AmptSlot slot)
{
    Expr *size = find_factor(count, is_size);
    /* A sizeof in a macro may also size other arrays, so it is left if the count can be scaled instead. */
    if (!size || (size->spelt != size->first && flow_can_wrap(flow, count) &&
                  text_macro_parameter(flow->text, size->spelt + 2) < 0))
        return false;
    Measure *measure = measure_for(flow, size, slot);
    if (!measure) return false;
    if (measure->uses) claim(flow, measure, slot);
    walk_for_effect(flow, count);
    return true;
}

void size_fit(Flow *flow, Expr *count, AmptSlot slot, bool exact)
{
    if (size_fit_factor(flow, count, slot)) return;
    walk_for_effect(flow, count);
    const Expr *variable = find_factor(count, holds_sizeof);
    Measure *measure = variable ? measure_for(flow, sizeof_in_variable(variable), slot) : NULL;
    if (measure && !measure->arrays) measure->uses = variable->decl->uses;
    if (measure && measure->uses) claim(flow, measure, slot);
    if (flow_can_wrap(flow, count))
        add_scale(flow, count, measure ? measure->level : 0, slot, false);
    else if (measure)
        slot_tie(flow, measure->level, slot, count->first);
    else if (exact)
        slot_pin(flow, slot, "its bytes are counted where the count cannot be edited", count->first);
}

static bool is_size_of(const Flow *flow, const Expr *size, const Record *record)
{
    const Type *type = names_type(size) ? size->named_type : size->child->type;
    const Function *function = flow->instance->function;
    for (GSList *at = function && !type ? function->type_parameters : NULL; at; at = at->next)
        if (text_is(flow->text, size->spelt + 2, ((TypeParameter *)at->data)->name))
            type = ((TypeParameter *)at->data)->type;
    return type && type->record == record && !type->pointers;
}

static bool counts_records(Flow *flow, Expr *count, const Record *record, guint depth)
{
    count = expr_bare(count);
    if (count->kind == EXPR_SIZEOF) return is_size_of(flow, count, record);
    if (count->kind == EXPR_BINARY && g_str_equal(count->name, "*"))
        return counts_records(flow, count->child, record, depth) ||
               counts_records(flow, count->child->next, record, depth);
    if (!count->decl || !count->decl->values || depth == DEEPEST_COUNT) return false;
    for (GSList *at = count->decl->values; at; at = at->next) {
        const Expr *value = expr_bare(at->data);
        if (!(value->is_number && value->number == 0) && !counts_records(flow, at->data, record, depth + 1))
            return false;
    }
    return true;
}

bool size_counts_records(Flow *flow, Expr *count, const Record *record)
{
    return counts_records(flow, count, record, 0);
}

void size_finish(Flow *flow)
{
    for (guint i = 0; i < flow->measures->len; i++) {
        const Measure *measure = flow->measures->pdata[i];
        const AmptSlot array = measure->arrays ? GPOINTER_TO_UINT(measure->arrays->data) : 0;
        bool sizes_one_array = measure->arrays && measure->uses == 0;
        for (GSList *at = measure->arrays; at; at = at->next)
            sizes_one_array &= slot_find(flow, GPOINTER_TO_UINT(at->data)) == slot_find(flow, array);
        if (sizes_one_array)
            slot_tie(flow, measure->level, array, measure->at);
        else
            slot_pin(flow, measure->level, "its size is taken where that cannot be edited", measure->at);
    }
}
