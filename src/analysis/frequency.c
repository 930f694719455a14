/* A loop that counts up to a constant runs that often, and any other a few times. Calls multiply that out. */
#include "analysis/flow.h"

#include <math.h>

enum { UNKNOWN_ROUNDS = 8, MOST_ROUNDS = 128 };
static const double most_rounds_in_all = 1e6;

static double rounds_of(const Expr *loop)
{
    const Expr *test = loop->kind == EXPR_LOOP && loop->child ? loop->child->next : NULL;
    if (!test || !test->next || test->kind != EXPR_BINARY || !word_among(test->name, "< <=") ||
        test->next->kind != EXPR_UNARY || !g_str_equal(test->next->name, "++"))
        return UNKNOWN_ROUNDS;
    const Expr *limit = test->child->next->is_number ? test->child->next : expr_bare(test->child->next);
    return limit->is_number ? CLAMP(limit->number + (test->name[1] == '='), 1, MOST_ROUNDS) : UNKNOWN_ROUNDS;
}

void frequency_walk_loop(Flow *flow, const Expr *loop, Expr *first_part)
{
    const double outside = flow->rounds;
    flow->rounds = fmin(outside * rounds_of(loop), most_rounds_in_all);
    for (Expr *part = first_part; part; part = part->next) walk_for_effect(flow, part);
    flow->rounds = outside;
}

void frequency_note_call(Flow *flow, const Instance *callee)
{
    const Call call = {callee, flow->rounds};
    flow->instance->calls = g_slist_prepend(flow->instance->calls, g_memdup2(&call, sizeof call));
}

/* Callees come before their callers, except in a recursion. */
static void list_after_callees(const Instance *instance, guint *places, GPtrArray *order)
{
    if (places[instance->body]) return;
    places[instance->body] = G_MAXUINT;
    for (const GSList *at = instance->calls; at; at = at->next)
        list_after_callees(((const Call *)at->data)->callee, places, order);
    g_ptr_array_add(order, (gpointer)instance);
    places[instance->body] = order->len;
}

static void add_visits(GArray *all, guint part, double times)
{
    guint i = 0;
    while (i < all->len && g_array_index(all, AmptVisits, i).part != part) i++;
    if (i == all->len) g_array_append_vals(all, &(AmptVisits){part, 0}, 1);
    g_array_index(all, AmptVisits, i).times += times;
}

/* A kernel's calls count for it, and all others for their caller's part. */
static guint part_of(const AmptProgram *program, const Function *function, guint callers)
{
    for (guint i = 0; program->times_kernels && function && function->kernel && i < program->kernels->len;
         i++)
        if (g_str_equal(g_array_index(program->kernels, const char *, i), function->source->name)) return i;
    return callers;
}

static void mark_memory(const Flow *flow)
{
    for (guint id = 1; id < flow->program->nodes->len; id++) {
        AmptNode *node = value_node(flow, id);
        if (node->kind == AMPT_NODE_VALUE && node->slot && slot_root(flow, node->slot)->flags & SLOT_MEMORY)
            node->work = AMPT_ACCESS;
    }
    for (guint i = 0; i < flow->program->roots->len; i++) {
        AmptRoot *root = &g_array_index(flow->program->roots, AmptRoot, i);
        root->stored = root->kept && slot_root(flow, root->kept)->flags & SLOT_MEMORY;
    }
}

void frequency_finish(Flow *flow)
{
    AmptProgram *program = flow->program;
    const guint rest = program->times_kernels ? program->kernels->len : 0;
    g_autofree guint *places = g_new0(guint, flow->instances->len);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = 0; i < flow->instances->len; i++) {
        list_after_callees(flow->instances->pdata[i], places, order);
        g_ptr_array_add(program->visits, g_array_new(FALSE, FALSE, sizeof(AmptVisits)));
    }
    for (guint place = order->len; place > 0; place--) {
        const Instance *caller = order->pdata[place - 1];
        GArray *own = program->visits->pdata[caller->body];
        if (!own->len) add_visits(own, part_of(program, caller->function, rest), 1);
        for (const GSList *at = caller->calls; at; at = at->next) {
            const Call *call = at->data;
            for (guint i = 0; i < own->len && places[call->callee->body] < place; i++) {
                const AmptVisits visits = g_array_index(own, AmptVisits, i);
                add_visits(program->visits->pdata[call->callee->body],
                           part_of(program, call->callee->function, visits.part),
                           visits.times * call->rounds);
            }
        }
    }
    mark_memory(flow);
}
