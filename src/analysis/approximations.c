/* Finds what device code can compute by the GPU's approximations: math calls, roots and divisions. These need
 * no double, so a program that is all float has them too. */
#include "analysis/flow.h"

#include <math.h>

static bool is_division(const Expr *expr)
{
    return (expr->kind == EXPR_BINARY || expr->kind == EXPR_COMPOUND) && *expr->name == '/';
}

static bool is_constant(Expr *expr)
{
    expr = expr_bare(expr);
    if (expr->is_number) return true;
    const bool arithmetic =
        (expr->kind == EXPR_BINARY || expr->kind == EXPR_UNARY) && word_among(expr->name, "+ - * /");
    return arithmetic && is_constant(expr->child) && (!expr->child->next || is_constant(expr->child->next));
}

static bool says_constexpr(const Text *text, TokenId before)
{
    for (TokenId id = before; id > text_file_of(text, before)->first && !text_among(text, id, "; { }"); id--)
        if (text_among(text, id, "constexpr static_assert")) return true;
    return false;
}

/* The prefix marks the functions that a merged patch has left in the source. */
static bool may_approximate(const Flow *flow, TokenId token)
{
    const Source *source = flow->function && flow->function->device ? flow->function->source : NULL;
    return source && source->definition && flow_can_edit(flow, token) &&
           !text_token(flow->text, token)->directive && source->definition->first <= token &&
           token <= source->definition->last && !g_str_has_prefix(source->name, AMPT_APPROXIMATE) &&
           !says_constexpr(flow->text, token) && !says_constexpr(flow->text, source->definition->name);
}

static void add_use(Flow *flow, AmptApproximation use)
{
    use.top = flow_top(flow);
    use.body = flow->instance->body;
    use.rounds = flow->rounds;
    g_array_append_val(flow->program->approximations, use);
}

/* All instances of a function share the gene, so any that it does not suit refuses it. */
static void refuse(Flow *flow, TokenId token)
{
    if (flow->function && flow->function->device) slot_mark(flow, slot_at_token(flow, token), SLOT_EXACT);
}

static void refuse_division(Expr *expr, void *flow)
{
    if (is_division(expr)) refuse(flow, expr->child->next->first - 1);
}

/* An approximate 6 / 3 may round down to 1, and as an index that is a fault which few inputs show. */
static void keep_rounded_quotients(Flow *flow, const Expr *expr)
{
    const bool converts = (expr->kind == EXPR_IMPLICIT || expr->kind == EXPR_CAST) &&
                          type_is_value(expr->type, LEAF_INTEGER) && expr->child &&
                          type_is_floating(expr->child->type);
    const bool rounds =
        expr->kind == EXPR_CALL && expr->child &&
        (word_among(expr->name, "floor floorf ceil ceilf trunc truncf") || strstr(expr->name, "2int_r"));
    if (converts || rounds) expr_walk(expr->child, refuse_division, flow);
}

static AmptSlot make_gene(Flow *flow, const Expr *expr, const char *name, TokenId token)
{
    const AmptSlot slot = slot_at_token(flow, token);
    slot_name(flow, slot, RANK_HELPER, AMPT_CALL, name, token);
    slot_mark(flow, slot, SLOT_APPROXIMATED | (type_is_value(expr->type, LEAF_FLOAT) ? SLOT_SINGLE : 0));
    return slot;
}

/* The approximate power goes by the logarithm, so it fails for the negative bases that a whole exponent
 * allows. */
static const AmptFormula *formula_for(const Flow *flow, const Expr *call)
{
    const AmptFormula *formula = ampt_formula_named(call->name);
    if (!formula || !flow->timed || !may_approximate(flow, call->callee->word)) return NULL;
    if (formula->work != AMPT_POWER) return formula;
    const Expr *exponent = expr_bare(call->child->next);
    return type_is_floating(exponent->type) &&
                   !(exponent->is_number && exponent->number == floor(exponent->number))
               ? formula
               : NULL;
}

const char *approximate_double_call(Flow *flow, const Expr *call, AmptSlot slot)
{
    refuse(flow, call->callee->word);
    keep_rounded_quotients(flow, call);
    const AmptFormula *formula = slot ? formula_for(flow, call) : NULL;
    if (!formula) return NULL;
    add_use(flow, (AmptApproximation){formula, slot, .work = formula->work});
    slot_mark(flow, slot, SLOT_FAST);
    return formula->name;
}

static void approximate_float_call(Flow *flow, const Expr *call)
{
    const Type *given = call->child ? call->child->type : NULL;
    if (!call->callee || !given || !ampt_formula_named(call->name)) return;
    const TokenId first = math_is_library(call) ? math_name_start(flow, call) : 0, last = call->callee->word;
    if (!first || !type_is_value(given, LEAF_FLOAT) || call->type->lowers) {
        refuse(flow, last);
        return;
    }
    const AmptFormula *formula = formula_for(flow, call);
    if (!formula || (is_constant(call->child) && !call->child->next)) return;
    add_use(flow, (AmptApproximation){formula, make_gene(flow, call->child, call->name, last), formula->work,
                                      .token = flow_span(flow, first, last)});
}

/* A compiler multiplies by the reciprocal of a power of two anyway. */
static bool is_worth_a_reciprocal(Expr *left, Expr *right)
{
    int exponent;
    return !(is_constant(left) && is_constant(right)) &&
           !(expr_bare(right)->is_number && frexp(expr_bare(right)->number, &exponent) == 0.5);
}

static void approximate_division(Flow *flow, const Expr *division)
{
    Expr *left = division->child, *right = left->next;
    const TokenId sign = right->first - 1;
    if (!right->first || !text_is(flow->text, sign, division->name)) return;
    const bool integer = type_is_value(expr_plain(right)->type, LEAF_INTEGER);
    /* Host code that shares the function may be the program's own check. */
    if (!right->whole || !type_is_floating(division->type) ||
        !(integer || type_is_floating(expr_plain(right)->type)) || !may_approximate(flow, sign) ||
        flow->function->reached_untimed) {
        refuse(flow, sign);
        return;
    }
    const AmptSlot slot = slot_at_token(flow, sign);
    slot_mark(flow, slot, integer ? SLOT_BY_INTEGER : SLOT_BY_REAL);
    if (!flow->timed || !is_worth_a_reciprocal(left, right)) return;
    const Expr *plain = right->kind == EXPR_IMPLICIT ? right->child : right;
    add_use(flow, (AmptApproximation){
                      is_constant(right) ? NULL : ampt_reciprocal, make_gene(flow, division, "div", sign),
                      AMPT_DIVISION, flow_span(flow, sign, sign), flow_span(flow, right->first, right->last),
                      integer,
                      .compound = plain->kind != EXPR_PAREN && division->kind == EXPR_COMPOUND &&
                                  right->first != right->last});
}

void approximate(Flow *flow, const Expr *expr)
{
    if (!flow->function || !flow->function->device) return;
    keep_rounded_quotients(flow, expr);
    if (expr->kind == EXPR_CALL && g_str_has_prefix(expr->name, "operator/") && expr->callee)
        refuse(flow, expr->callee->word);
    if (expr->kind == EXPR_CALL && !math_knows(expr)) approximate_float_call(flow, expr);
    if (is_division(expr)) approximate_division(flow, expr);
}
