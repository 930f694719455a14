/* Points out timed code that is slow as written, whatever its precision. */
#include "analysis/flow.h"

#include <math.h>

typedef struct {
    Flow *flow;
    const Function *function;
    GHashTable *noted; /* remark and token */
} Notes;

static void note(const Notes *notes, const Expr *expr, const char *remark)
{
    if (g_hash_table_add(notes->noted,
                         (char *)syntax_string(notes->flow->syntax, "%u %s", expr->first, remark)))
        flow_add_remark(notes->flow, notes->flow->program->notes, notes->function->source->qualified_name,
                        expr->first, remark);
}

/* Whether the value is made of integers and whole constants alone, by +, - and *. */
static bool is_whole(Expr *expr)
{
    expr = expr_bare(expr);
    if (!type_is_floating(expr->type)) return true;
    if (expr->kind == EXPR_NUMBER) return expr->number == floor(expr->number);
    return expr->kind == EXPR_BINARY && word_among(expr->name, "+ - *") && is_whole(expr->child) &&
           is_whole(expr->child->next);
}

static void look_at(Expr *expr, void *data)
{
    const Notes *notes = data;
    if ((expr->kind == EXPR_IMPLICIT || expr->kind == EXPR_CAST) && type_is_value(expr->type, LEAF_INTEGER) &&
        type_is_floating(expr->child->type) && expr_plain(expr->child)->kind == EXPR_BINARY &&
        is_whole(expr->child))
        note(notes, expr, "an index is computed in floating point; integer arithmetic is faster and exact");
    if ((expr->kind != EXPR_BINARY && expr->kind != EXPR_COMPOUND) || !type_is_floating(expr->type)) return;

    const Expr *left = expr_plain(expr->child), *right = expr_plain(expr->child->next);
    int exponent = 0;
    if (expr->name[0] == '/' && right->is_number && !left->is_number &&
        frexp(right->number, &exponent) != 0.5)
        note(notes, right, "a division by a constant; multiplying by its reciprocal is faster");
    const Expr *constant = left->is_number ? left : right, *other = left->is_number ? right : left;
    if (constant->is_number && type_is_value(constant->type, LEAF_DOUBLE) &&
        type_is_value(other->type, LEAF_FLOAT))
        note(notes, constant, "a double literal promotes a float expression to double");
}

void flow_make_notes(Flow *flow)
{
    g_autoptr(GHashTable) noted = g_hash_table_new(g_str_hash, g_str_equal),
                          met = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < flow->syntax->functions->len; i++) {
        Notes notes = {flow, flow->syntax->functions->pdata[i], noted};
        if (!notes.function->reached || !flow_selects(flow, notes.function)) continue;
        for (GSList *body = notes.function->bodies; body; body = body->next)
            expr_walk(body->data, look_at, &notes);
        if (notes.function->device) flow_note_irregularity(flow, notes.function, met);
    }
}
