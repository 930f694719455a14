/* A packed loop reads its arrays before the rounds and writes them afterwards, and gives the rounds to other
 * threads. Nothing in the body may be able to tell. */
#include "analysis/lanes.h"

enum { DEEPEST_CALL = 8 };

typedef struct {
    const Body *body;
    GHashTable *locals;
    bool any_thread; /* it must not matter which thread runs it */
    bool sums;       /* it may change the reals from before the loop */
    bool *written;   /* a lane has been; NULL outside the body itself */
    bool stale;      /* that holds for a caller */
    guint depth;     /* of the conditions around it */
    bool looping;
    guint calls;
} Scan;

static bool scan(Scan within, const Expr *expr);

static bool scan_all(Scan within, const Expr *first)
{
    for (; first; first = first->next)
        if (!scan(within, first)) return false;
    return true;
}

const Lane *body_lane(const Body *body, const Decl *decl)
{
    for (guint i = 0; i < body->lanes->len; i++)
        if (g_array_index(body->lanes, Lane, i).decl == decl) return &g_array_index(body->lanes, Lane, i);
    return NULL;
}

static Lane *lane_of(Scan within, const Expr *expr)
{
    const Expr *plain = expr_plain((Expr *)expr);
    return within.written && plain->kind == EXPR_INDEX && expr_plain(plain->child)->kind == EXPR_NAME
               ? (Lane *)body_lane(within.body, expr_plain(plain->child)->decl)
               : NULL;
}

/* Whether a lane has a new value that is not yet in memory. */
static bool is_stale(Scan within)
{
    return within.stale || (within.written && *within.written);
}

static void read_lane(Scan within, Lane *lane)
{
    lane->reads |= !lane->writes;
    lane->depth = MIN(lane->depth, within.depth);
}

static bool scan_write(Scan within, const Expr *change)
{
    const Expr *target = expr_plain(change->child);
    if (!scan_all(within, change->child->next)) return false;
    Lane *lane = lane_of(within, target);
    if (lane) {
        if (change->kind != EXPR_ASSIGN || within.depth) read_lane(within, lane);
        lane->depth = MIN(lane->depth, within.depth);
        lane->writes = *within.written = true;
        return !within.looping && !within.body->serial;
    }
    while ((target->kind == EXPR_MEMBER || target->kind == EXPR_INDEX) && target->child &&
           !expr_plain(target->child)->type->pointers) {
        if (!scan_all(within, target->child->next)) return false;
        target = expr_plain(target->child);
    }
    const Decl *decl = target->kind == EXPR_NAME ? target->decl : NULL;
    return decl && (g_hash_table_contains(within.locals, decl) ||
                    (within.sums && decl->kind == DECL_LOCAL && type_is_floating(decl->type) &&
                     !decl->type->reference));
}

static bool scan_call(Scan within, const Expr *call)
{
    const Function *function = call->function;
    if (!function || function->member || function->lambda || !scan_all(within, call->child)) return false;
    if (!function->source) {
        for (const Expr *argument = call->child; argument; argument = argument->next)
            if (argument->type->pointers) return false;
        return math_is_library(call) && !strstr(call->name, "shfl") &&
               (type_is_floating(call->type) || word_among(call->name, "min max abs"));
    }
    if (!function->bodies || within.calls == DEEPEST_CALL) return false;
    g_autoptr(GHashTable) locals = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < function->parameter_count; i++) {
        if (function->parameters[i]->type->reference) return false;
        g_hash_table_add(locals, function->parameters[i]);
    }
    const Scan callee = {within.body, locals, within.any_thread, .stale = is_stale(within),
                         .calls = within.calls + 1};
    for (const GSList *at = function->bodies; at; at = at->next)
        if (!scan(callee, at->data)) return false;
    return true;
}

/* An element that both branches use is as certain as the `if` itself. */
static bool scan_branches(Scan within, const Expr *first)
{
    const GArray *lanes = within.body->lanes;
    const bool written_before = *within.written;
    g_autofree guint *before = g_new0(guint, lanes->len), *in_first = g_new0(guint, lanes->len);
    for (guint *const *saved = (guint *[]){before, in_first, NULL}; *saved; saved++, first = first->next) {
        for (guint i = 0; i < lanes->len; i++) {
            (*saved)[i] = g_array_index(lanes, Lane, i).depth;
            g_array_index(lanes, Lane, i).depth = G_MAXUINT;
        }
        Scan branch = within;
        branch.written = &(bool){written_before};
        if (!scan(branch, first)) return false;
        *within.written |= *branch.written;
    }
    for (guint i = 0; i < lanes->len; i++) {
        guint *depth = &g_array_index(lanes, Lane, i).depth;
        const bool both = in_first[i] == within.depth && *depth == within.depth;
        *depth = MIN(before[i], both ? within.depth - 1 : MIN(in_first[i], *depth));
    }
    return true;
}

static bool scan_statement(Scan within, const Expr *statement)
{
    const Text *text = within.body->flow->text;
    if (text_among(text, statement->spelt, "break continue")) return within.looping;
    if (text_among(text, statement->spelt, "goto switch")) return false;
    if (!text_is(text, statement->spelt, "if")) return scan_all(within, statement->child);
    if (!scan(within, statement->child)) return false;
    within.depth++;
    return expr_child(statement, 2) && !expr_child(statement, 3) && within.written
               ? scan_branches(within, statement->child->next)
               : scan_all(within, statement->child->next);
}

static bool scan_name(Scan within, const Expr *name)
{
    const Decl *decl = name->decl;
    if (word_among(name->name, "threadIdx blockIdx gridDim") ||
        g_hash_table_contains(within.body->varying, decl))
        return !within.any_thread || (decl && decl == within.body->index && within.written);
    return !decl || !decl->type->reference;
}

/* Memory that is no lane could be a lane's under another name, whose new value is not yet stored. */
static bool scan_access(Scan within, const Expr *access)
{
    const bool in_memory = access->child && expr_plain(access->child)->type->pointers;
    return !(in_memory && is_stale(within)) && scan_all(within, access->child);
}

static bool is_builtin_index(const Text *text, const Expr *expr)
{
    return text_among(text, expr->spelt, "threadIdx blockIdx blockDim gridDim") &&
           expr->last <= expr->first + 2;
}

static bool scan(Scan within, const Expr *expr)
{
    const Text *text = within.body->flow->text;
    if (is_builtin_index(text, expr)) return !within.any_thread;
    Lane *lane = expr->kind == EXPR_INDEX ? lane_of(within, expr) : NULL;
    if (lane) return read_lane(within, lane), true;
    switch (expr->kind) {
    case EXPR_NUMBER:
    case EXPR_SIZEOF: return true;
    case EXPR_NAME: return scan_name(within, expr);
    case EXPR_INDEX:
    case EXPR_MEMBER: return scan_access(within, expr);
    case EXPR_UNARY:
        if (word_among(expr->name, "++ --")) return scan_write(within, expr);
        return !g_str_equal(expr->name, "&") &&
               (*expr->name == '*' ? scan_access(within, expr) : scan(within, expr->child));
    case EXPR_ASSIGN:
    case EXPR_COMPOUND: return scan_write(within, expr);
    case EXPR_CALL: return scan_call(within, expr);
    case EXPR_STATEMENT: return scan_statement(within, expr);
    case EXPR_RETURN: return within.calls && scan_all(within, expr->child);
    case EXPR_DECLARE:
        g_hash_table_add(within.locals, expr->decl);
        return expr->decl && expr->decl->kind == DECL_LOCAL && !expr->decl->type->reference &&
               scan_all(within, expr->child);
    case EXPR_LOOP: within.depth++, within.looping = true; return scan_all(within, expr->child);
    case EXPR_BINARY:
    case EXPR_CHOICE:
        if (!scan(within, expr->child)) return false;
        within.depth += expr->kind == EXPR_CHOICE || word_among(expr->name, "&& ||");
        return scan_all(within, expr->child->next);
    case EXPR_PAREN:
    case EXPR_IMPLICIT:
    case EXPR_CAST:
    case EXPR_LIST: return scan_all(within, expr->child);
    default: return false;
    }
}

static bool scan_outside(const Body *body, const Expr *expr, bool any_thread)
{
    g_autoptr(GHashTable) locals = g_hash_table_new(NULL, NULL);
    return scan((Scan){body, locals, .any_thread = any_thread}, expr);
}

bool body_is_uniform(const Body *body, const Expr *expr)
{
    return scan_outside(body, expr, !body->serial);
}

bool body_is_pure(const Body *body, const Expr *expr)
{
    return scan_outside(body, expr, false);
}

/* It is computed before the loop, also if that has no rounds. */
static bool is_offset(const Body *body, Expr *expr)
{
    expr = expr_bare(expr);
    if (expr->kind == EXPR_BINARY && word_among(expr->name, "+ - *"))
        return is_offset(body, expr->child) && is_offset(body, expr->child->next);
    return expr->kind == EXPR_NUMBER ||
           (expr->kind == EXPR_NAME && type_is_value(expr->type, LEAF_INTEGER) && expr->decl != body->index &&
            !g_hash_table_contains(body->locals, expr->decl) && body_is_uniform(body, expr));
}

static bool is_index(const Body *body, Expr *expr)
{
    return expr_plain(expr)->kind == EXPR_NAME && expr_plain(expr)->decl == body->index;
}

/* NULL unless the array is indexed by the loop's index, or by that and a fixed offset. */
static const char *find_offset(const Body *body, const Expr *name)
{
    const Expr *user = name->parent;
    while (user && user->kind == EXPR_IMPLICIT) user = user->parent;
    if (!user || user->kind != EXPR_INDEX || expr_plain(user->child) != name) return NULL;
    Expr *index = expr_plain(user->child->next);
    if (is_index(body, index)) return "";
    if (index->kind != EXPR_BINARY || *index->name != '+') return NULL;
    Expr *other = is_index(body, index->child)         ? index->child->next
                  : is_index(body, index->child->next) ? index->child
                                                       : NULL;
    return other && other->whole && is_offset(body, other)
               ? flow_source(body->flow, other->first, other->last)
               : NULL;
}

static void note_local(Expr *expr, void *locals)
{
    if (expr->kind == EXPR_DECLARE) g_hash_table_add(locals, expr->decl);
}

static void note_array(Expr *expr, void *data)
{
    Body *body = data;
    const Decl *decl = expr->kind == EXPR_NAME ? expr->decl : NULL;
    if (!decl || decl->kind > DECL_PARAMETER || decl->type->pointers != 1 || decl->type->array ||
        decl->type->leaf < LEAF_INTEGER || decl->type->leaf > LEAF_DOUBLE ||
        g_hash_table_contains(body->locals, decl))
        return;
    const char *offset = find_offset(body, expr);
    if (!body_lane(body, decl)) g_array_append_vals(body->lanes, &(Lane){decl, .offset = offset}, 1);
    Lane *lane = (Lane *)body_lane(body, decl);
    lane->refused |= !offset || offset != lane->offset || !body_is_uniform(body, expr);
}

/* Returns whether it has dropped any. */
static bool drop_lanes(Body *body, bool uncertain_too)
{
    const guint count = body->lanes->len;
    for (guint i = count; i-- > 0;) {
        const Lane *lane = &g_array_index(body->lanes, Lane, i);
        if (lane->refused || (uncertain_too && lane->depth)) g_array_remove_index(body->lanes, i);
    }
    return body->lanes->len < count;
}

bool body_find_lanes(Body *body, const Expr *first)
{
    for (const Expr *part = first; part; part = part->next) expr_walk((Expr *)part, note_local, body->locals);
    for (const Expr *part = first; part; part = part->next) expr_walk((Expr *)part, note_array, body);
    drop_lanes(body, false);
    do {
        for (guint i = 0; i < body->lanes->len; i++) {
            Lane *lane = &g_array_index(body->lanes, Lane, i);
            *lane = (Lane){lane->decl, .offset = lane->offset, .depth = G_MAXUINT};
        }
        const Scan within = {body, body->locals, !body->serial, body->serial, .written = &(bool){false}};
        if (!scan_all(within, first)) return false;
    } while (drop_lanes(body, true));
    return body->lanes->len;
}
