/* Gives every expression its type under a precision vector, and finds the casts that this needs.
 *
 * Levels go up the tree: an operation is double if any operand is, and else float if any is. Then they come
 * down to the constants and casts, which take the level of what they meet. */
#include "program/description.h"

/* Beside the levels. A type is unsure where overloading may or may not have picked a float function. */
enum { FLEXIBLE = AMPT_LEVEL_COUNT, UNSURE };

enum {
    WANTED_DOUBLE = 1 << AMPT_DOUBLE,
    WANTED_FLOAT = 1 << AMPT_FLOAT,
    KEPT_DOUBLE = 1 << AMPT_LEVEL_COUNT
};

typedef struct {
    AmptRetyped *retyped;
    const AmptNode *nodes;
    guint8 *levels; /* at which each node computes, before it meets its parent */
    guint8 *sites;  /* what the nodes of each shared token want */
} Pass;

static AmptLevel level_of(const Pass *pass, AmptSlot slot)
{
    return ampt_retyped_level(pass->retyped, slot);
}

static bool is_neutral(const AmptNode *node)
{
    return node->kind == AMPT_NODE_SINGLE || node->kind == AMPT_NODE_INTEGER;
}

static int own_level(const Pass *pass, const AmptNode *node)
{
    if (node->kind == AMPT_NODE_VALUE) return level_of(pass, node->load);
    if (node->kind == AMPT_NODE_CALL) return level_of(pass, node->slot);
    if (pass->sites[node->site] & KEPT_DOUBLE) return AMPT_DOUBLE;
    int level = node->kind == AMPT_NODE_OPERATION && node->slot ? (int)level_of(pass, node->slot) : FLEXIBLE;
    for (guint id = node->child; id; id = pass->nodes[id].next) {
        const AmptNode *child = &pass->nodes[id];
        level = MIN(level, child->held ? (int)level_of(pass, child->target) : pass->levels[id]);
    }
    return level;
}

static int cast_to(const Pass *pass, guint id, int type, int level)
{
    if (type == level || !pass->nodes[id].span.begin) return type;
    pass->retyped->cast[id] = level;
    return level;
}

static void spell(const Pass *pass, guint id, int level, int written)
{
    pass->sites[pass->nodes[id].site] |= pass->nodes[id].site ? 1 << level : 0;
    if (level != written) pass->retyped->token[id] = level;
}

static int settle(const Pass *pass, guint id, int wanted);

static int combine(int a, int b)
{
    if (a == AMPT_DOUBLE || b == AMPT_DOUBLE) return AMPT_DOUBLE;
    return a == UNSURE || b == UNSURE ? UNSURE : AMPT_FLOAT;
}

/* Returns the type of the operands taken together. */
static int settle_operands(const Pass *pass, const AmptNode *node, int level)
{
    const bool renamed = node->kind == AMPT_NODE_CALL || node->lowered;
    int type = AMPT_FLOAT;
    guint widened = 0;
    for (guint id = node->child; id; id = pass->nodes[id].next) {
        const AmptNode *child = &pass->nodes[id];
        int own = settle(pass, id, level);
        if (is_neutral(child)) {
            if (node->uniform && child->kind == AMPT_NODE_INTEGER && level == AMPT_FLOAT)
                cast_to(pass, id, FLEXIBLE, level);
            continue;
        }
        /* A renamed function converts its arguments, but a double one may have a float overload. */
        if (node->uniform || (level == AMPT_FLOAT) != renamed) own = cast_to(pass, id, own, level);
        if (!widened && child->span.begin) widened = id;
        type = combine(type, own);
    }
    if (level == AMPT_DOUBLE && type != AMPT_DOUBLE && widened)
        return cast_to(pass, widened, type, AMPT_DOUBLE);
    if (!renamed || level == AMPT_FLOAT) return renamed ? AMPT_FLOAT : type;
    return type == AMPT_DOUBLE ? AMPT_DOUBLE : UNSURE;
}

static int settle(const Pass *pass, guint id, int wanted)
{
    const AmptNode *node = &pass->nodes[id];
    if (node->held) wanted = level_of(pass, node->target);
    const int level = pass->levels[id] == FLEXIBLE ? wanted : pass->levels[id];
    int type = level;
    switch (node->kind) {
    case AMPT_NODE_VALUE: type = level_of(pass, node->slot); break;
    case AMPT_NODE_SINGLE:
    case AMPT_NODE_INTEGER: return AMPT_FLOAT;
    case AMPT_NODE_CONSTANT:
        if (node->token.begin)
            spell(pass, id, level, AMPT_DOUBLE);
        else
            cast_to(pass, id, AMPT_DOUBLE, level);
        break;
    case AMPT_NODE_CAST:
        spell(pass, id, level, level_of(pass, node->slot));
        if (node->child)
            settle(pass, node->child,
                   pass->nodes[node->child].kind == AMPT_NODE_CONSTANT ? AMPT_DOUBLE : level);
        break;
    case AMPT_NODE_OPERATION:
    case AMPT_NODE_CALL:
        if (node->lowered) spell(pass, id, level, AMPT_DOUBLE);
        type = settle_operands(pass, node, level);
        break;
    }
    return node->held ? cast_to(pass, id, type, wanted) : type;
}

/* Returns whether every shared token is wanted at one level. Those that are not stay double from now on. */
static bool run_pass(const Pass *pass)
{
    const AmptProgram *program = pass->retyped->program;
    for (guint id = 0; id < program->nodes->len; id++) {
        pass->retyped->token[id] = pass->retyped->cast[id] = AMPT_UNCHANGED;
        pass->levels[id] = own_level(pass, &pass->nodes[id]);
    }
    for (guint i = 0; i < program->roots->len; i++) {
        const AmptRoot *root = &g_array_index(program->roots, AmptRoot, i);
        settle(pass, root->node, level_of(pass, root->wanted));
    }
    bool agreed = true;
    for (guint site = 1; site < program->site_count; site++) {
        const bool disputed = pass->sites[site] == (WANTED_DOUBLE | WANTED_FLOAT);
        pass->sites[site] = disputed ? KEPT_DOUBLE : pass->sites[site] & KEPT_DOUBLE;
        agreed &= !disputed;
    }
    return agreed;
}

AmptRetyped *ampt_retype(const AmptProgram *program, const guint8 *vector)
{
    AmptRetyped *retyped = g_new(AmptRetyped, 1);
    *retyped = (AmptRetyped){program, vector, g_malloc(program->nodes->len), g_malloc(program->nodes->len)};
    g_autofree guint8 *levels = g_malloc(program->nodes->len), *sites = g_malloc0(program->site_count);
    const Pass pass = {retyped, (const AmptNode *)program->nodes->data, levels, sites};
    while (!run_pass(&pass)) continue;
    return retyped;
}

void ampt_retyped_free(AmptRetyped *retyped)
{
    g_free(retyped->token);
    g_free(retyped->cast);
    g_free(retyped);
}
