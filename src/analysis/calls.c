/* Calls of the project's own functions, direct and through pointers. */
#include "analysis/flow.h"

/* A const reference to a double is as good as a copy, unless the function can hand on its address. */
static bool takes_copy(const Function *function, const Decl *parameter)
{
    const Type *type = parameter->type;
    return type_is_value(type, LEAF_DOUBLE) && type->reference && type->constant && !parameter->addressed &&
           !function->constructor && !type_is_shared(function->result->type);
}

/* Binds what stands in angle brackets after the name. Returns whether any argument is left to be deduced. */
static bool bind_template_arguments(Flow *flow, const Expr *call, Instance *callee)
{
    const TokenId open = call->callee ? call->callee->word + 1 : 0;
    bool deduces = false;
    guint index = 0;
    for (GSList *at = callee->function->type_parameters; at; at = at->next, index++) {
        const TypeParameter *parameter = at->data;
        TokenId first = 0, end = 0;
        if (parameter->position < 0 || (!parameter->type->lowers && !parameter->pack)) continue;
        if (text_is(flow->text, open, "<") &&
            text_item(flow->text, open, parameter->position, &first, &end)) {
            Spelling spelling = (type_is_single(parameter->type) ? spelling_of_singles : spelling_of_tokens)(
                flow, first, end, call->first);
            if (spelling_is_empty(&spelling) && !parameter->pack)
                spelling.problem = "its template argument is written where it cannot be edited";
            words_bind(flow, &spelling, callee->arguments[index]);
            if (parameter->pack)
                instance_pin_signature(flow, callee, callee->function,
                                       "it is part of a parameter pack that is written out", first);
            continue;
        }
        deduces = true;
        if (!(callee->anchored & 1U << MIN(index, 31)) || !callee->function->parameter_count)
            slot_pin(flow, callee->arguments[index], "it is a template's default argument", call->first);
    }
    return deduces;
}

static void pass_arguments(Flow *flow, const Expr *call, Instance *callee, bool exact)
{
    const Function *function = call->function;
    guint index = 0;
    for (Expr *argument = call->child; argument; argument = argument->next, index++) {
        if (index >= function->parameter_count) {
            walk_escaping(flow, argument, "it is passed to a function with a variable number of arguments");
            continue;
        }
        const Decl *parameter = function->parameters[index];
        const AmptSlot slot = instance_slot(flow, callee, parameter);
        Type type = *parameter->type;
        type.reference &= !takes_copy(function, parameter);
        const Expr *untyped = memory_untyped(argument);
        if (type.leaf == LEAF_VOID && untyped->type->record && memory_is_allocator(function))
            walk_for_effect(flow, (Expr *)untyped);
        else
            walk_into(flow, argument, &type, slot, exact);
    }
}

static void find_dynamic_shared(Expr *expr, void *found)
{
    if (expr->decl && expr->decl->dynamic_shared) g_hash_table_add(found, expr->decl);
}

/* The third value in <<< >>> is the size of the kernel's `extern __shared__` array. Too large is harmless. */
static void walk_launch(Flow *flow, const Expr *call)
{
    g_autoptr(GHashTable) arrays = g_hash_table_new(NULL, NULL);
    for (GSList *body = call->function ? call->function->bodies : NULL; body; body = body->next)
        expr_walk(body->data, find_dynamic_shared, arrays);
    g_autofree const Decl **array = (const Decl **)g_hash_table_get_keys_as_array(arrays, NULL);
    guint index = 0;
    for (Expr *value = call->launch->child; value; value = value->next, index++) {
        const bool fits = index == 2 && g_hash_table_size(arrays) == 1 && array[0]->type->lowers &&
                          !array[0]->type->pointers;
        if (!fits || !size_fit_factor(flow, value, slot_of(flow, array[0]))) walk_for_effect(flow, value);
    }
}

/* In a class template, the object decides the level of the members. */
static void pass_object(Flow *flow, const Expr *call, const Instance *callee)
{
    const Function *function = call->function;
    const AmptSlot self = callee ? callee->self : 0;
    if (function->constructor) {
        const Spelling spelling = self && call->named_type ? spelling_of_expr(flow, call) : (Spelling){0};
        words_bind(flow, &spelling, self);
    } else if (call->object) {
        const AmptSlot object = walk(flow, call->object);
        if (self) slot_tie(flow, self, object, call->first);
    } else if (self && call->callee && text_is(flow->text, call->callee->word - 1, "::")) {
        const Spelling spelling =
            spelling_of_tokens(flow, call->callee->spelt, call->callee->word, call->first);
        words_bind(flow, &spelling, self);
        if (spelling_is_empty(&spelling)) slot_tie(flow, self, flow->instance->self, call->first);
    } else if (self) {
        slot_tie(flow, self, flow->instance->self, call->first);
    }
}

/* Returns NULL for a lambda, which has no instances. */
static Instance *call_own(Flow *flow, Expr *call)
{
    Function *function = call->function;
    const TokenId name = call->callee ? call->callee->word : 0;
    Instance *callee = function->lambda ? NULL : instance_for_call(flow, function, name);
    if (callee && callee->id) {
        const AmptHelperCall use = {flow_span(flow, name, name), flow_owner(flow, name), callee->id,
                                    function->source->id - 1};
        g_array_append_val(flow->program->helper_calls, use);
    }
    pass_object(flow, call, callee);
    const bool deduces = callee && bind_template_arguments(flow, call, callee);
    pass_arguments(flow, call, callee, deduces || function->overloaded);
    return callee;
}

AmptSlot walk_size_call(Flow *flow, Expr *call)
{
    return call_own(flow, call)->size;
}

/* All the doubles in a function pointer's type have one slot. */
static AmptSlot call_pointer(Flow *flow, const Expr *call)
{
    const AmptSlot slot = call->callee ? walk(flow, call->callee) : 0;
    slot_mark(flow, slot, SLOT_WIDE);
    for (Expr *argument = call->child; argument; argument = argument->next) {
        if (type_is_single(argument->type))
            walk_escaping(flow, argument, "it is passed through a function pointer");
        else if (argument->type->lowers && argument->kind == EXPR_IMPLICIT)
            walk_into(flow, argument, argument->type, slot, false);
        else if (argument->type->lowers && (argument->kind == EXPR_NAME || argument->kind == EXPR_INDEX ||
                                            argument->kind == EXPR_MEMBER))
            slot_tie(flow, slot, walk(flow, argument), argument->first); /* by reference */
        else if (argument->type->lowers)
            walk_into(flow, argument, argument->type, slot, false);
        else
            walk_escaping(flow, argument, "it is passed through a function pointer without its type");
    }
    return call->type->lowers ? slot : 0;
}

AmptSlot walk_call(Flow *flow, Expr *call)
{
    AmptSlot slot = 0;
    if (call->launch) walk_launch(flow, call);
    if (!call->function) return call_pointer(flow, call);
    if (math_knows(call)) {
        value_use(flow, math_call(flow, call), 0);
        return 0;
    }
    if (memory_call(flow, call, &slot) || boundary_call(flow, call)) return slot;
    if (!call->function->source) return library_call(flow, call);
    if (size_is_returned(call->function)) {
        size_walk(flow, call);
        return 0;
    }
    Instance *callee = call_own(flow, call);
    if (callee) frequency_note_call(flow, callee);
    if (callee && call->launch) loops_note_launch(flow, call, callee);
    return callee && call->function->constructor ? callee->self
                                                 : instance_slot(flow, callee, call->function->result);
}

AmptSlot walk_function_address(Flow *flow, const Expr *name)
{
    Function *function = name->function;
    if (name->child) walk_for_effect(flow, name->child);
    if (!function->source || function->lambda) return 0;
    Instance *instance = instance_for_call(flow, function, name->word);
    const AmptSlot slot = name->type->lowers ? slot_new(flow) : 0;
    slot_mark(flow, slot, SLOT_WIDE);
    for (guint i = 0; i <= function->parameter_count; i++) {
        const Decl *decl = function_part(function, i);
        if (decl->type->lowers)
            slot_tie(flow, type_is_single(decl->type) ? 0 : slot, instance_slot(flow, instance, decl),
                     name->first);
    }
    for (guint i = 0; i < g_slist_length(function->type_parameters); i++)
        slot_pin(flow, instance->arguments[i], "the address of its template is taken", name->first);
    return slot;
}

void walk_lambda(Flow *flow, Expr *lambda)
{
    Function *outer = flow->function, *function = flow->function = lambda->function;
    const bool timed = flow->timed;
    flow->timed = function->reached && flow_selects(flow, function) && (timed || !outer->reached);
    instance_bind_signature(flow, function);
    if (!function->calls)
        instance_pin_signature(flow, NULL, function, "its lambda is called only by a library", lambda->first);
    for (Expr *part = lambda->child; part; part = part->next) {
        if (part->kind == EXPR_STATEMENT || part->kind == EXPR_NAME)
            walk(flow, part);
        else
            walk_escaping(flow, part, "it initialises a lambda's capture");
    }
    flow->function = outer;
    flow->timed = timed;
}
