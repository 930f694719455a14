/* Calls of functions from outside the project. Those that only hold or move values work at any level;
 * the rest get exactly what they got before. */
#include "analysis/flow.h"

static const char algorithms[] =
    "swap move forward addressof ref cref begin end data size distance advance next prev fill fill_n copy "
    "copy_n "
    "copy_backward reverse rotate sort stable_sort shuffle min_element max_element nth_element "
    "accumulate reduce inner_product iota sequence generate generate_n transform for_each count equal "
    "make_unique make_shared raw_pointer_cast device_pointer_cast";

/* Overloaded for every floating type, and chosen by their pointer. */
static const char device_functions[] = "atomicAdd atomicAdd_block atomicAdd_system __ldg __ldca __ldcg "
                                       "__ldcs __ldlu __ldcv __stcg __stcs __stwb __stwt";

/* These give the same answer for a float as for that float widened. */
static const char indifferent[] =
    "isnan isinf isfinite signbit __builtin_isnan __builtin_isinf __builtin_isinf_sign __builtin_isfinite "
    "__builtin_signbit lround llround lrint llrint __double2int_rn __double2int_rd __double2int_ru "
    "__double2int_rz";

static const Type *parameter_type(const Function *function, guint index)
{
    return index < function->parameter_count ? function->parameters[index]->type : NULL;
}

static bool is_written_to(const Type *parameter)
{
    return parameter && parameter->reference && !parameter->constant;
}

static AmptSlot call_unknown(Flow *flow, const Expr *call)
{
    const Function *function = call->function;
    const char *reason =
        syntax_string(flow->syntax, "it is passed to %s, which is not part of the project", call->name);
    const bool reads_stream = g_str_equal(call->name, "operator>>") && g_str_equal(function->space, "std");
    if (call->object) walk_escaping(flow, call->object, reason);
    guint index = 0;
    for (Expr *argument = call->child; argument; argument = argument->next, index++) {
        const Type *parameter = parameter_type(function, index);
        const bool scalar = type_is_value(argument->type, LEAF_DOUBLE);
        if (!function->is_template && !function->record && !*function->space)
            record_pin(flow, argument->type->record, reason, argument->first);
        if (scalar && (!parameter || word_among(call->name, indifferent)))
            walk_for_effect(flow, argument);
        else if (scalar && reads_stream)
            walk(flow, argument);
        else if (scalar && is_written_to(parameter))
            slot_pin(flow, walk(flow, argument), reason, argument->first);
        else
            walk_escaping(flow, argument, reason);
    }
    if (!type_is_shared(call->type)) return 0;
    const AmptSlot result = slot_for_type(flow, call->type);
    slot_pin(flow, result,
             syntax_string(flow->syntax, "it comes from %s, which is not part of the project", call->name),
             call->first);
    return result;
}

static AmptSlot make_vector(Flow *flow, const Expr *call)
{
    const AmptSlot slot = slot_new(flow);
    const TokenId name = call->callee->word;
    const char *lowered = syntax_string(flow->syntax, "make_float%c", call->name[strlen("make_double")]);
    if (!text_is(flow->text, name, call->name))
        slot_pin(flow, slot, "it is made by a function whose name cannot be edited", call->first);
    words_add(flow,
              (AmptWord){.span = flow_span(flow, name, name), .text = {call->name, lowered}, .slot = slot},
              name);
    for (Expr *argument = call->child; argument; argument = argument->next)
        walk_into(flow, argument, argument->type, slot, false);
    return slot;
}

/* An algorithm hands the elements to a function object, whose references cannot change. */
static bool takes_references(const Record *functor)
{
    for (GSList *at = functor ? functor->methods : NULL; at; at = at->next) {
        const Function *method = at->data;
        for (guint i = 0; g_str_equal(method->name, "operator()") && i < method->parameter_count; i++) {
            const Type *type = method->parameters[i]->type;
            if (type_is_shared(type) && !(type->constant && type_is_value(type, LEAF_DOUBLE))) return true;
        }
    }
    return false;
}

/* A copy of a range converts its elements, and so does one between Thrust's vectors. */
static bool is_converted(const Expr *call, guint index)
{
    const Expr *second = call->child->next;
    if (word_among(call->name, "copy copy_n"))
        return index < 2 && expr_child(call, 2) && !expr_child(call, 3);
    if (g_str_equal(call->name, "assign")) return second && type_is_shared(call->child->type);
    if (!g_str_equal(call->function->space, "thrust")) return false;
    const Type *object = call->object ? expr_plain(call->object)->type : call->type,
               *given = expr_plain(expr_child(call, index))->type;
    return (call->function->constructor || g_str_equal(call->name, "operator=")) &&
           object->leaf == LEAF_LIBRARY && given->leaf == LEAF_LIBRARY && !given->pointers &&
           g_str_has_suffix(object->name, "_vector") && g_str_has_suffix(given->name, "vector");
}

static void bind_written_type(Flow *flow, const Expr *call, AmptSlot slot)
{
    const TokenId open = call->callee ? call->callee->word + 1 : 0;
    Spelling spelling = {0};
    if (call->function->constructor && call->named_type && call->type->lowers)
        spelling = spelling_of_expr(flow, call);
    else if (open > 1 && text_is(flow->text, open, "<") && text_is(flow->text, open - 1, call->name))
        spelling = spelling_of_tokens(flow, open + 1, text_closer(flow->text, open), call->first);
    words_bind(flow, &spelling, slot);
}

/* The 16-bit types have these too. */
static bool takes_any_pointer(const Expr *call)
{
    return !call->function->method && call->child && call->child->type->pointers &&
           word_among(call->name, "swap atomicAdd __ldg");
}

static AmptSlot call_generic(Flow *flow, const Expr *call)
{
    const Function *function = call->function;
    const AmptSlot slot = slot_new(flow), source = slot_new(flow);
    /* The type of its first value is the type that such an algorithm computes in. */
    const bool folds = !function->method && word_among(call->name, "accumulate reduce inner_product");
    bool returns_double = false;
    if (!takes_any_pointer(call)) slot_mark(flow, slot, SLOT_WIDE), slot_mark(flow, source, SLOT_WIDE);
    bind_written_type(flow, call, slot);
    if (call->object)
        walk_into(flow, call->object, call->object->type, slot, false);
    else if (function->method && !function->constructor)
        slot_tie(flow, slot, flow->instance->self, call->first);
    guint index = 0;
    for (Expr *argument = call->child; argument; argument = argument->next, index++) {
        const bool scalar = type_is_value(argument->type, LEAF_DOUBLE);
        if (takes_references(argument->type->record))
            slot_pin(flow, slot, "a function object takes its elements by reference", argument->first);
        if (scalar && folds) {
            walk_escaping(flow, argument, "");
            returns_double = true;
        } else if (scalar && ((is_written_to(parameter_type(function, index)) && !function->method) ||
                              word_among(call->name, "move forward cref addressof"))) {
            slot_tie(flow, slot, walk(flow, argument), argument->first);
        } else if (type_is_single(argument->type) && !takes_any_pointer(call)) {
            walk_escaping(flow, argument, syntax_string(flow->syntax, "it is passed to %s", call->name));
        } else if (argument->type->leaf == LEAF_VOID) {
            walk_escaping(flow, argument, "it is passed to a library without its type");
        } else {
            walk_into(flow, argument, argument->type, is_converted(call, index) ? source : slot, false);
        }
    }
    if (g_str_equal(function->space, "thrust") &&
        word_among(call->name, "transform for_each reduce inner_product"))
        slot_mark(flow, slot, SLOT_TIMED);
    if (flow->timed && !function->method && !word_among(call->name, "swap move forward"))
        slot_mark(flow, slot, SLOT_TIMED);
    return returns_double || !type_has_doubles(call->type) ? 0 : slot;
}

static bool has_scalar_argument(const Expr *call)
{
    for (const Expr *argument = call->child; argument; argument = argument->next)
        if (type_is_value(argument->type, LEAF_DOUBLE)) return true;
    return false;
}

static bool is_generic(const Flow *flow, const Expr *call)
{
    const Function *function = call->function;
    if (function->constructor) return call->type->lowers;
    if (function->method) return call->object ? call->object->type->lowers : flow->instance->self != 0;
    if (!*function->space) return word_among(call->name, device_functions);
    if (!word_among(function->space, "std thrust __gnu_cxx cuda")) return false;
    return g_str_has_prefix(call->name, "operator") ? !has_scalar_argument(call)
                                                    : word_among(call->name, algorithms);
}

AmptSlot library_call(Flow *flow, Expr *call)
{
    if (g_str_has_prefix(call->name, "make_double") && call->type->leaf == LEAF_VECTOR)
        return make_vector(flow, call);
    return is_generic(flow, call) ? call_generic(flow, call) : call_unknown(flow, call);
}
