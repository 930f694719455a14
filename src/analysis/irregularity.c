/* Points out what keeps a kernel from gaining by cheaper arithmetic: gathers, strides, and branches on data.
 * Integer variables are followed to what they are assigned, and into the functions that they are passed to.
 */
#include "analysis/flow.h"

typedef enum { LOADED = 1, REAL = 2, BY_THREAD = 4, STRIDED = 8 } Origin;
typedef enum { GATHER, STRIDE, BRANCH, TRAIT_COUNT } Trait;

typedef struct {
    Flow *flow;
    GHashTable *origins; /* Decl -> Origin */
    GHashTable *met;     /* trait and token */
    guint counts[TRAIT_COUNT];
    TokenId firsts[TRAIT_COUNT];
} Census;

static Origin origin_of(Census *census, Expr *expr);

static Origin origin_of_variable(Census *census, Decl *decl)
{
    if (decl->kind != DECL_LOCAL) return GPOINTER_TO_UINT(g_hash_table_lookup(census->origins, decl));
    if (type_is_floating(decl->type)) return REAL;
    if (!g_hash_table_contains(census->origins, decl)) {
        Origin origin = 0;
        g_hash_table_insert(census->origins, decl, NULL);
        for (GSList *value = decl->values; value; value = value->next)
            origin |= value->data ? origin_of(census, value->data) : 0;
        g_hash_table_insert(census->origins, decl, GUINT_TO_POINTER(origin));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(census->origins, decl));
}

static Origin origin_of(Census *census, Expr *expr)
{
    const Text *text = census->flow->text;
    if (expr->last == expr->first + 2 && text_is(text, expr->first, "threadIdx"))
        return text_is(text, expr->last, "x") ? BY_THREAD : 0;
    if (expr->kind == EXPR_INDEX) return LOADED;
    if (expr->kind == EXPR_NAME) return expr->decl ? origin_of_variable(census, expr->decl) : 0;
    Origin origin = 0;
    for (Expr *child = expr->child; child; child = child->next) origin |= origin_of(census, child);
    return origin & BY_THREAD && expr->kind == EXPR_BINARY && word_among(expr->name, "* <<")
               ? origin | STRIDED
               : origin;
}

static void count(Census *census, Trait trait, TokenId token)
{
    if (g_hash_table_add(census->met, flow_key(trait, token)) && !census->counts[trait]++)
        census->firsts[trait] = token;
}

static void look_at(Expr *expr, void *data);

static void follow_call(Census *census, const Expr *call)
{
    bool news = false;
    Expr *argument = call->child;
    for (guint i = 0; argument && i < call->function->parameter_count; i++, argument = argument->next) {
        Decl *parameter = call->function->parameters[i];
        if (!type_is_value(parameter->type, LEAF_INTEGER)) continue;
        const Origin known = origin_of_variable(census, parameter),
                     origin = known | origin_of(census, argument);
        g_hash_table_insert(census->origins, parameter, GUINT_TO_POINTER(origin));
        news |= origin != known;
    }
    for (GSList *body = news ? call->function->bodies : NULL; body; body = body->next)
        expr_walk(body->data, look_at, census);
}

/* Only pointers count, since a kernel's own arrays lie in registers or shared memory. */
static void look_at(Expr *expr, void *data)
{
    Census *census = data;
    if (expr->kind == EXPR_INDEX && expr->child->next && !expr_plain(expr->child)->type->decays) {
        const Origin origin = origin_of(census, expr->child->next);
        if (origin & (LOADED | STRIDED)) count(census, origin & LOADED ? GATHER : STRIDE, expr->first);
    }
    if (expr->kind == EXPR_CALL && expr->function && expr->function->source) follow_call(census, expr);
    if (expr->kind == EXPR_STATEMENT && expr->child && text_is(census->flow->text, expr->first, "if") &&
        origin_of(census, expr->child) & (LOADED | REAL))
        count(census, BRANCH, expr->first);
}

void flow_note_irregularity(Flow *flow, const Function *function, GHashTable *met)
{
    static const char *const remarks[] = {
        [GATHER] = "an index comes from memory, so the order of the data decides whether accesses coalesce",
        [STRIDE] = "neighbouring threads access memory with a stride, which may waste bandwidth",
        [BRANCH] = "a branch depends on data, so a warp's threads may diverge"};
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
    Census census = {flow, origins, .met = met};
    for (GSList *body = function->bodies; body; body = body->next) expr_walk(body->data, look_at, &census);
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        if (census.counts[trait])
            flow_add_remark(
                flow, flow->program->notes, function->source->qualified_name, census.firsts[trait],
                syntax_string(flow->syntax, "%s (%u in all)", remarks[trait], census.counts[trait]));
}
