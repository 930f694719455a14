/* Walks statements, and the expressions that name or point to doubles. */
#include "analysis/flow.h"

void walk_for_effect(Flow *flow, Expr *expr)
{
    if (!expr) return;
    if (expr->kind == EXPR_COMPOUND || expr->kind == EXPR_ASSIGN || !expr_is_double(expr))
        walk(flow, expr);
    else
        value_use(flow, value_of(flow, expr), 0);
}

void walk_escaping(Flow *flow, Expr *expr, const char *reason)
{
    if (!expr_is_double(expr) || expr->kind == EXPR_LIST) {
        slot_pin(flow, walk(flow, expr), reason, expr->first);
        return;
    }
    const guint node = value_of(flow, expr);
    value_hold(flow, node, 0, expr->first);
    value_use(flow, node, 0);
}

static bool is_bare_constant(Expr *expr)
{
    expr = expr_plain(expr);
    return expr->kind == EXPR_NUMBER || expr->is_number ||
           ((expr->kind == EXPR_UNARY || expr->kind == EXPR_CAST) && is_bare_constant(expr->child));
}

void walk_into(Flow *flow, Expr *expr, const Type *type, AmptSlot slot, bool exact)
{
    if (expr->kind == EXPR_LIST) {
        walk_list(flow, expr, type, slot);
    } else if (!type_carries(type)) {
        if (type_is_shared(expr->type) && type->leaf != LEAF_BOOL)
            walk_escaping(flow, expr, "it is converted to another type");
        else
            walk_for_effect(flow, expr);
    } else if (type_is_shared(type)) {
        const AmptSlot given = walk(flow, expr);
        if (type_carries(expr->type) || !expr_is_null(flow, expr)) slot_tie(flow, slot, given, expr->first);
    } else if (!expr_is_double(expr)) {
        walk_for_effect(flow, expr);
    } else {
        /* The compiler converts a constant, so the line need not change. */
        const guint node = value_of(flow, expr);
        if (exact) value_hold(flow, node, slot, expr->first);
        value_use(flow, node, is_bare_constant(expr) ? 0 : slot);
    }
}

/* A field of a class template that is written with the template's parameter has the object's level. */
static bool follows_object(Flow *flow, const Decl *field)
{
    if (!field->record->parameters || !type_has_doubles(field->type)) return false;
    const Written *written = field->written->data;
    if (text_holds(flow->text, written->first, written->name, "double")) return false;
    Instance *walked = flow->instance;
    Function pattern = {.type_parameters = field->record->parameters};
    g_autofree AmptSlot *arguments = g_new(AmptSlot, g_slist_length(pattern.type_parameters));
    for (guint i = 0; i < g_slist_length(pattern.type_parameters); i++) arguments[i] = slot_new(flow);
    g_autoptr(GHashTable) words = g_hash_table_new(NULL, NULL);
    flow->instance = &(Instance){.function = &pattern, .arguments = arguments, .words = words};
    const bool follows = spelling_of_declaration(flow, written, field->type).parameters != 0;
    flow->instance = walked;
    return follows;
}

AmptSlot walk_field(Flow *flow, const Decl *field, AmptSlot object)
{
    return follows_object(flow, field) ? object : slot_of(flow, field);
}

static AmptSlot walk_member(Flow *flow, Expr *member)
{
    const AmptSlot object = member->child ? walk(flow, member->child) : flow->instance->self;
    if (!member->decl) return type_carries(member->type) ? object : 0;
    return member->decl->kind == DECL_FIELD ? walk_field(flow, member->decl, object)
                                            : slot_of(flow, member->decl);
}

static void walk_children(Flow *flow, const Expr *expr)
{
    for (Expr *child = expr->child; child; child = child->next) {
        /* In a constructor, a call that stands outside the body constructs a base class. */
        if (!expr->first && child->kind == EXPR_CALL && child->type->lowers)
            slot_tie(flow, flow->instance->self, walk(flow, child), child->first);
        else
            walk_for_effect(flow, child);
    }
}

static void walk_declaration(Flow *flow, const Expr *declare)
{
    const Decl *decl = declare->decl;
    walk_for_effect(flow, declare->object);
    if (!decl) return;
    const bool deduced = decl->kind == DECL_LOCAL && words_declare(flow, decl);
    if (declare->child) walk_into(flow, declare->child, decl->type, slot_of(flow, decl), deduced);
}

static void walk_range_for(Flow *flow, const Expr *loop)
{
    Expr *range = loop->child;
    for (; range && range->next && range->next->next; range = range->next) walk_for_effect(flow, range);
    if (!range || !range->next || !loop->decl) return;
    const AmptSlot items = walk(flow, range), item = slot_of(flow, loop->decl);
    const bool deduced = words_declare(flow, loop->decl);
    slot_keep_wide(flow, items, "a loop takes its elements by their type", loop->first);
    if (flow->timed) slot_mark(flow, items, SLOT_TIMED);
    if (item && (deduced || type_is_shared(loop->decl->type))) slot_tie(flow, item, items, loop->first);
    frequency_walk_loop(flow, loop, range->next);
}

static void walk_return(Flow *flow, const Expr *statement)
{
    const Function *function = flow->function;
    if (!statement->child || !function) return;
    if (size_is_returned(function)) {
        size_fit(flow, statement->child, flow->instance->size, true);
        return;
    }
    const Declaration *declaration = function->lambda ? function->lambda : function->source->definition;
    const bool deduced = function->result->type->lowers &&
                         spelling_of_result(flow, declaration, function->result->type).deduced;
    walk_into(flow, statement->child, function->result->type, slot_of(flow, function->result), deduced);
}

static AmptSlot walk_binary(Flow *flow, Expr *expr)
{
    Expr *left = expr->child, *right = left->next;
    if (word_among(expr->name, ", .* ->*")) {
        walk_for_effect(flow, left);
        return walk(flow, right);
    }
    if (expr_is_double(left) && expr_is_double(right)) {
        value_compare(flow, expr);
        return 0;
    }
    if (size_cancels(flow, expr)) return 0;
    if (expr_is_double(left) || expr_is_double(right) || word_among(expr->name, "&& ||")) {
        walk_children(flow, expr);
        return 0;
    }
    const AmptSlot first = walk(flow, left), second = walk(flow, right);
    if (type_carries(left->type) && type_carries(right->type)) slot_tie(flow, first, second, expr->first);
    /* Arithmetic on a `void *` counts bytes. */
    if (expr->type->leaf == LEAF_VOID)
        slot_pin(flow, MAX(first, second), "its bytes are counted through a void pointer", expr->first);
    return type_carries(expr->type) ? MAX(first, second) : 0;
}

static AmptSlot walk_choice(Flow *flow, const Expr *choice)
{
    walk_for_effect(flow, choice->child);
    const AmptSlot first = walk(flow, choice->child->next), second = walk(flow, choice->child->next->next);
    if (type_carries(choice->type)) slot_tie(flow, first, second, choice->first);
    return MAX(first, second);
}

static AmptSlot walk_new(Flow *flow, const Expr *expr)
{
    const AmptSlot slot = slot_for_type(flow, expr->type);
    if (expr->type->lowers) {
        const Spelling spelling = spelling_of_expr(flow, expr);
        words_bind(flow, &spelling, slot);
        slot_mark(flow, slot, SLOT_MEMORY);
    }
    for (Expr *child = expr->child; child; child = child->next) {
        if (child->kind == EXPR_LIST)
            walk_list(flow, child, child->type, slot);
        else if (type_is_shared(child->type) && child->first) /* with no token, it is only zeros */
            slot_tie(flow, slot, walk(flow, child), child->first);
        else
            walk_for_effect(flow, child);
    }
    return slot;
}

static AmptSlot walk_unknown(Flow *flow, const Expr *expr)
{
    static const char reason[] = "it is used in a construct that cannot be followed";
    for (Expr *child = expr->child; child; child = child->next) {
        record_pin(flow, child->type->record, reason, child->first);
        if (child->kind == EXPR_STATEMENT) { /* a statement expression has the value of its last statement */
            for (Expr *statement = child->child; statement; statement = statement->next)
                statement->next ? walk_for_effect(flow, statement) : walk_escaping(flow, statement, reason);
        } else if (expr_is_double(child) && child->kind != EXPR_IMPLICIT) { /* asm may write to it */
            slot_pin(flow, walk(flow, child), reason, child->first);
        } else {
            walk_escaping(flow, child, reason);
        }
    }
    return 0;
}

/* A value that is bound to a reference is first stored in a temporary. */
static AmptSlot walk_temporary(Flow *flow, Expr *expr)
{
    const AmptSlot slot = slot_new(flow);
    const guint node = value_of(flow, expr);
    value_hold(flow, node, slot, expr->first);
    value_use(flow, node, slot);
    return slot;
}

static bool is_computed(const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_NUMBER:
    case EXPR_CAST: return true;
    case EXPR_IMPLICIT: return !expr_is_double(expr->child);
    case EXPR_UNARY: return word_among(expr->name, "+ -");
    case EXPR_BINARY: return word_among(expr->name, "+ - * /");
    case EXPR_CALL: return math_knows(expr);
    default: return false;
    }
}

static bool is_element(const Expr *expr)
{
    return type_is_floating(expr->type) &&
           (expr->kind == EXPR_INDEX || (expr->kind == EXPR_UNARY && g_str_equal(expr->name, "*")));
}

static AmptSlot walk_element(Flow *flow, const Expr *expr)
{
    AmptSlot slot = 0;
    for (Expr *child = expr->child; child; child = child->next) {
        if (expr_is_double(child) && word_among(expr->name, "! + -")) {
            walk_for_effect(flow, child);
            continue;
        }
        const AmptSlot operand = g_str_equal(expr->name, "&") ? walk_place(flow, child) : walk(flow, child);
        slot = MAX(slot, operand);
    }
    if (expr->type->leaf == LEAF_VOID && word_among(expr->name, "++ --"))
        slot_pin(flow, slot, "its bytes are counted through a void pointer", expr->first);
    if (slot && is_element(expr)) element_note(flow, expr, slot);
    return slot;
}

AmptSlot walk_place(Flow *flow, Expr *expr)
{
    while (expr->kind == EXPR_PAREN) expr = expr->child;
    return is_element(expr) && !expr_is_double(expr) ? walk_element(flow, expr) : walk(flow, expr);
}

static AmptSlot walk_expression(Flow *flow, Expr *expr)
{
    approximate(flow, expr);
    switch (expr->kind) {
    case EXPR_NAME: return slot_of(flow, expr->decl);
    case EXPR_MEMBER: return walk_member(flow, expr);
    case EXPR_THIS: return flow->instance->self;
    case EXPR_FUNCTION: return walk_function_address(flow, expr);
    case EXPR_PAREN: return walk(flow, expr->child);
    case EXPR_IMPLICIT:
    case EXPR_CAST: return walk_conversion(flow, expr);
    case EXPR_UNARY:
    case EXPR_INDEX: {
        const AmptSlot slot = walk_element(flow, expr);
        return type_carries(expr->type) ? slot : 0;
    }
    case EXPR_BINARY: return walk_binary(flow, expr);
    case EXPR_COMPOUND: return value_update(flow, expr);
    case EXPR_CHOICE: return walk_choice(flow, expr);
    case EXPR_CALL: return walk_call(flow, expr);
    case EXPR_NEW: return walk_new(flow, expr);
    case EXPR_ASSIGN: {
        const AmptSlot slot = walk(flow, expr->child);
        walk_into(flow, expr->child->next, expr->child->type, slot, false);
        return slot;
    }
    case EXPR_LIST: {
        const AmptSlot slot = slot_for_type(flow, expr->type);
        walk_list(flow, expr, expr->type, slot);
        return slot;
    }
    default: return walk_unknown(flow, expr);
    }
}

AmptSlot walk(Flow *flow, Expr *expr)
{
    switch (expr->kind) {
    case EXPR_LOOP: frequency_walk_loop(flow, expr, expr->child); return 0;
    case EXPR_STATEMENT:
    case EXPR_DELETE: walk_children(flow, expr); return 0;
    case EXPR_RANGE_FOR: walk_range_for(flow, expr); return 0;
    case EXPR_RETURN: walk_return(flow, expr); return 0;
    case EXPR_DECLARE: walk_declaration(flow, expr); return 0;
    case EXPR_SIZEOF: size_walk(flow, expr); return 0;
    case EXPR_LAMBDA: walk_lambda(flow, expr); return 0;
    case EXPR_DESIGNATED:
        if (expr->decl && expr->child)
            walk_into(flow, expr->child, expr->decl->type, walk_field(flow, expr->decl, flow->instance->self),
                      false);
        return 0;
    default: break;
    }
    if (expr_is_double(expr) && is_computed(expr)) return walk_temporary(flow, expr);
    const AmptSlot slot = walk_expression(flow, expr);
    /* Data counts as timed where timed code touches its values, not where it only passes them on. */
    if (flow->timed && (expr_is_double(expr) || type_is_value(expr->type, LEAF_VECTOR)))
        slot_mark(flow, slot, SLOT_TIMED);
    return slot;
}
