/* The math library. A function that rounds is a gene; one that is exact follows its arguments. */
#include "analysis/flow.h"

enum { MOST_OPERANDS = 4 };

/* In these two lists, the float version has the suffix f. */
static const char rounding[] =
    "acos acosh asin asinh atan atan2 atanh cbrt cos cosh cospi erf erfc erfcinv erfcx erfinv exp exp10 exp2 "
    "expm1 fma hypot j0 j1 jn lgamma log log10 log1p log2 norm3d norm4d normcdf normcdfinv pow rcbrt "
    "rhypot rnorm3d rnorm4d rsqrt sin sincos sincospi sinh sinpi sqrt tan tanh tgamma y0 y1 yn "
    "cyl_bessel_i0 cyl_bessel_i1 fmod remainder modf";
static const char exact[] =
    "ceil copysign fabs fdim floor fmax fmin frexp ldexp nearbyint rint round scalbn trunc";

/* These are overloaded or templates, and need all their floating arguments to have one type. */
static const char generic[] = "abs min max clamp __shfl __shfl_up __shfl_down __shfl_xor __shfl_sync "
                              "__shfl_up_sync __shfl_down_sync __shfl_xor_sync";

/* __dadd_rn and its kin, whose float versions are __fadd_rn and __fmaf_rn. */
static bool is_intrinsic(const char *name)
{
    return g_str_has_prefix(name, "__") &&
           g_regex_match_simple("^__(d(add|sub|mul|div|rcp|sqrt)|fma)_r[nzud]$", name, 0, 0);
}

static const char *float_name(Flow *flow, const char *name)
{
    if (!is_intrinsic(name)) return syntax_string(flow->syntax, "%sf", name);
    return name[2] == 'd' ? syntax_string(flow->syntax, "__f%s", name + 3)
                          : syntax_string(flow->syntax, "__fmaf%s", strrchr(name, '_'));
}

bool math_is_library(const Expr *call)
{
    const Function *function = call->function;
    return function && !function->source && !function->member && call->child &&
           !word_among(function->space, "std thrust cuda __gnu_cxx") == !*function->space;
}

bool math_knows(const Expr *call)
{
    if (!math_is_library(call)) return false;
    if (!word_among(call->name, rounding) && !word_among(call->name, exact) &&
        !word_among(call->name, generic) && !is_intrinsic(call->name))
        return false;
    const bool writes =
        g_str_has_prefix(call->name, "sincos") && type_is_value(call->child->type, LEAF_DOUBLE);
    guint count = 0;
    for (const Expr *argument = call->child; argument; argument = argument->next, count++)
        if (argument->kind == EXPR_LIST || argument->type->leaf > LEAF_DOUBLE) return false;
    /* With <double> written out, it is the double function whatever it is given. */
    return (writes || type_is_value(call->type, LEAF_DOUBLE)) && count <= MOST_OPERANDS &&
           (call->callee->spelt != call->callee->first || call->callee->last == call->callee->word);
}

AmptWork math_work(const char *name)
{
    if (word_among(name, "sqrt rsqrt hypot") || strstr(name, "sqrt_")) return AMPT_SQUARE_ROOT;
    if (strstr(name, "div_") || strstr(name, "rcp_")) return AMPT_DIVISION;
    if (g_str_equal(name, "fma") || !word_among(name, rounding))
        return word_among(name, "fabs abs") ? AMPT_NO_WORK : AMPT_ARITHMETIC;
    if (g_str_has_prefix(name, "exp") || g_str_has_prefix(name, "log")) return AMPT_EXPONENTIAL;
    return g_str_equal(name, "pow") ? AMPT_POWER : AMPT_OTHER_CALL;
}

TokenId math_name_start(const Flow *flow, const Expr *call)
{
    TokenId first = call->callee->word;
    if (!flow_can_edit(flow, first) || !text_is(flow->text, first, call->name)) return 0;
    while (text_is(flow->text, first - 1, "::"))
        first -= 1 + text_among(flow->text, first - 2, "std thrust cuda");
    return first;
}

/* A template needs one type for all its arguments, and so does CUDA for most functions. Where casts cannot
 * give them that, as in a macro, they are tied. A constant follows them unless it has to stay double. */
static void hold_together(Flow *flow, const Expr *call, const guint *operands, guint count, AmptSlot slot)
{
    const bool is_generic = word_among(call->name, generic);
    bool can_cast = true;
    for (guint i = 0; i < count; i++) {
        const AmptNode *node = value_node(flow, operands[i]);
        const bool stays_double =
            node->kind == AMPT_NODE_CONSTANT || (node->kind == AMPT_NODE_VALUE && !node->slot);
        can_cast &= node->span.begin || (stays_double && !is_generic);
    }
    if (can_cast || count < 2 || word_among(call->name, "pow fma")) return;
    if (!slot) slot = slot_new(flow);
    for (guint i = 0; i < count; i++) {
        value_hold(flow, operands[i], slot, call->first);
        if (value_node(flow, operands[i])->kind == AMPT_NODE_INTEGER)
            slot_pin(flow, slot, "it meets an integer in an overloaded call within a macro", call->first);
    }
}

static bool has_variable(const Expr *call)
{
    for (Expr *argument = call->child; argument; argument = argument->next)
        if (!expr_bare(argument)->is_number) return true;
    return false;
}

guint math_call(Flow *flow, Expr *call)
{
    const bool timed = flow->timed;
    flow->timed = timed && !(call->drawn && !flow->function->device);
    const bool is_generic = word_among(call->name, generic);
    const TokenId first = is_generic ? 0 : math_name_start(flow, call), last = call->callee->word;
    bool points = false;
    for (const Expr *argument = call->child; argument; argument = argument->next)
        points |= argument->type->lowers && argument->type->pointers;
    const bool follows = is_generic || (flow->timed && first && !points &&
                                        (word_among(call->name, exact) || !has_variable(call)));
    const AmptSlot slot =
        !follows && first && flow->timed ? slot_for_token(flow, AMPT_CALL, call->name, last) : 0;

    guint operands[MOST_OPERANDS] = {0}, count = 0;
    for (Expr *argument = call->child; argument; argument = argument->next) {
        if (type_is_value(argument->type, LEAF_DOUBLE))
            operands[count++] = follows ? value_operand(flow, argument) : value_of(flow, argument);
        else if (argument->type->lowers)
            slot_tie(flow, slot, walk(flow, argument), argument->first);
        else if (type_is_value(argument->type, LEAF_FLOAT))
            operands[count++] = value_of(flow, argument);
        else
            walk_for_effect(flow, argument);
    }
    hold_together(flow, call, operands, count, slot);
    const guint id =
        value_combine(flow, follows ? AMPT_NODE_OPERATION : AMPT_NODE_CALL, call, operands, count);
    value_node(flow, id)->uniform = is_generic;
    const char *fast_name = approximate_double_call(flow, call, slot);
    if (slot)
        words_add(flow,
                  (AmptWord){.span = flow_span(flow, first, last),
                             .text = {call->name, float_name(flow, call->name), fast_name},
                             .slot = slot},
                  last);
    if (!follows) value_node(flow, id)->slot = slot;
    if (first && !slot) value_set_token(flow, id, first, last, follows ? float_name(flow, call->name) : NULL);
    if (first && !slot && !follows) words_add(flow, (AmptWord){.span = flow_span(flow, first, last)}, last);
    flow->timed = timed;
    return id;
}
