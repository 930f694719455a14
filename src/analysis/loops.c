/* Finds the loops of a kernel that can be packed. The threads share one if the kernel is declarations and
 * then a grid-stride loop, or work on one element for each thread. A thread's own loop is packed if it counts
 * from 0 and only reads. */
#include "analysis/lanes.h"

/* The text of a loop, whatever its form. */
typedef struct {
    const Decl *index;
    const char *thread, *count, *threads;
    TokenId head_first, head_last; /* of what the call replaces; 0 for nothing after the second */
    const Expr *first;             /* of the body's statements */
    TokenId last;                  /* of the body */
    bool braced;
    bool covers_launch; /* and no more, so it must know the original launch */
} Shape;

static const char *source_of(const Flow *flow, const Expr *expr)
{
    return flow_source(flow, expr->first, expr->last);
}

static bool is_operation(const Expr *expr, ExprKind kind, const char *names)
{
    return expr && expr->kind == kind && word_among(expr->name, names);
}

/* Looks through the variables that are set once. A shared loop's kernel changes none of them. */
static Expr *resolve(Expr *expr)
{
    expr = expr_bare(expr);
    const Decl *decl = expr->kind == EXPR_NAME ? expr->decl : NULL;
    const bool known = decl && decl->kind == DECL_LOCAL && decl->values && !decl->values->next &&
                       ((const Expr *)decl->values->data)->last < expr->first;
    return known ? resolve(decl->values->data) : expr;
}

static bool is_x_of(const Text *text, Expr *expr, const char *variable)
{
    expr = resolve(expr);
    return text_is(text, expr->first, variable) && expr->last == expr->first + 2 &&
           text_is(text, expr->last, "x");
}

static bool is_blocks_times(const Text *text, Expr *expr, const char *variable)
{
    expr = resolve(expr);
    if (!is_operation(expr, EXPR_BINARY, "*")) return false;
    Expr *left = expr->child, *right = left->next;
    return (is_x_of(text, left, variable) && is_x_of(text, right, "blockDim")) ||
           (is_x_of(text, right, variable) && is_x_of(text, left, "blockDim"));
}

static bool is_thread(const Text *text, Expr *expr)
{
    expr = resolve(expr);
    if (!is_operation(expr, EXPR_BINARY, "+")) return false;
    Expr *left = expr->child, *right = left->next;
    return (is_x_of(text, left, "threadIdx") && is_blocks_times(text, right, "blockIdx")) ||
           (is_x_of(text, right, "threadIdx") && is_blocks_times(text, left, "blockIdx"));
}

/* Returns the bound if the test is `index < bound`, or with that other sign. */
static const Expr *bound_of(const Body *body, Expr *test, const char *sign)
{
    test = expr_plain(test);
    if (!is_operation(test, EXPR_BINARY, sign) || expr_plain(test->child)->decl != body->index) return NULL;
    const Expr *bound = test->child->next;
    return bound->whole && type_is_value(bound->type, LEAF_INTEGER) && body_is_uniform(body, bound) ? bound
                                                                                                    : NULL;
}

/* Takes a statement that follows a head in brackets. */
static bool take_body(const Text *text, const Expr *whole, const Expr *statement, Shape *shape)
{
    shape->head_first = whole->first;
    shape->head_last = text_closer(text, whole->first + 1);
    shape->braced = text_is(text, statement->first, "{");
    shape->first = shape->braced ? statement->child : statement;
    shape->last = statement->last + !text_among(text, statement->last, "} ;");
    return !statement->next && shape->head_last + 1 == statement->first &&
           text_among(text, shape->last, "} ;");
}

typedef struct {
    const Decl *index;
    bool changes;
} Dependence;

static void note_dependence(Expr *expr, void *data)
{
    Dependence *found = data;
    found->changes |= expr->decl && (expr->decl == found->index || type_is_floating(expr->decl->type));
}

/* A thread's own loop may change reals, which its bound must then not depend on. */
static bool is_fixed(const Body *body, const Expr *bound)
{
    Dependence found = {.index = body->index};
    expr_walk((Expr *)bound, note_dependence, &found);
    return !found.changes;
}

static bool read_for(Body *body, const Expr *loop, Shape *shape)
{
    const Flow *flow = body->flow;
    const Text *text = flow->text;
    const Expr *declare =
        text_is(text, loop->first, "for") && loop->child && expr_child(loop, 3) ? loop->child->child : NULL;
    if (!declare || declare->kind != EXPR_DECLARE || declare->next || !declare->child ||
        !declare->child->whole)
        return false;
    body->index = shape->index = declare->decl;
    g_hash_table_add(body->varying, declare->decl);
    const Expr *bound = bound_of(body, loop->child->next, "<"), *step = expr_child(loop, 2),
               *start = expr_bare(declare->child);
    if (!bound || !is_fixed(body, bound) || !step->child || expr_plain(step->child)->decl != body->index)
        return false;
    const bool counts =
        is_operation(step, EXPR_UNARY, "++") && start->kind == EXPR_NUMBER && start->number == 0;
    const bool strides = is_operation(step, EXPR_COMPOUND, "+=") && step->child->next->whole &&
                         is_thread(text, declare->child) &&
                         is_blocks_times(text, step->child->next, "gridDim");
    if (!(body->serial ? counts : strides) || !take_body(text, loop, step->next, shape)) return false;
    shape->thread = source_of(flow, declare->child);
    shape->count = source_of(flow, bound);
    shape->threads = body->serial ? "1" : source_of(flow, step->child->next);
    TokenId before = loop->first - 1;
    while (text_token(text, before)->directive && !text_is(text, before, "#")) before--;
    if (text_is(text, before, "#") && text_is(text, before + 2, "unroll")) shape->head_first = before;
    return true;
}

static bool is_bare_return(const Expr *statement)
{
    if (statement->kind == EXPR_STATEMENT && statement->child && !statement->child->next)
        statement = statement->child;
    return statement->kind == EXPR_RETURN && !statement->child;
}

/* One element for each thread: behind `if (i < n)` or `if (i >= n) return`, or with no test. */
static bool read_guard(Body *body, const Expr *first, TokenId end, Shape *shape)
{
    const Text *text = body->flow->text;
    const bool tests = text_is(text, first->first, "if") && expr_child(first, 1) && !expr_child(first, 2);
    const Expr *within = tests && !first->next ? bound_of(body, first->child, "<") : NULL;
    const Expr *beyond =
        tests && is_bare_return(first->child->next) ? bound_of(body, first->child, ">=") : NULL;
    *shape = (Shape){body->index,
                     body->index->name,
                     "packed::covered(" AMPT_BLOCKS ", blockDim.x)",
                     "gridDim.x * blockDim.x",
                     .head_last = first->first - 1,
                     first,
                     end - 1,
                     .covers_launch = true};
    if (within || beyond)
        shape->count = syntax_string(body->flow->syntax, "packed::covered(" AMPT_BLOCKS ", blockDim.x, %s)",
                                     source_of(body->flow, within ? within : beyond));
    if (within) return take_body(text, first, first->child->next, shape);
    if (!beyond) return !text_token(text, shape->head_last)->directive;
    shape->head_first = first->first;
    shape->head_last = first->last + !text_among(text, first->last, "} ;");
    return (shape->first = first->next);
}

/* The blanks that the token's line begins with, after a line end. */
static const char *indent_of(const Flow *flow, TokenId token)
{
    const char *line = flow->text->bytes->str + text_token(flow->text, token)->begin;
    while (line > flow->text->bytes->str + text_file_of(flow->text, token)->begin && line[-1] != '\n') line--;
    return syntax_string(flow->syntax, "\n%.*s", (int)strspn(line, " \t"), line);
}

static void write_call(const Body *body, const Shape *shape, AmptLoop *loop)
{
    const Flow *flow = body->flow;
    const Written *written = shape->index->written->data;
    g_autoptr(GString) parameters = g_string_new(""), arguments = g_string_new("");
    for (const Lane *lane = &g_array_index(body->lanes, Lane, 0), *end = lane + body->lanes->len; lane < end;
         lane++) {
        g_string_append_printf(parameters, ", auto %s", lane->decl->name);
        g_string_append_printf(arguments, *lane->offset ? ", packed::%s(%s + (%s))" : ", packed::%s(%s%s)",
                               !lane->writes ? "in"
                               : lane->reads ? "inout"
                                             : "out",
                               lane->decl->name, lane->offset);
    }
    TokenId type_end = written->first;
    while (text_token(flow->text, type_end + 2)->identifier) type_end++;
    const char *index =
        syntax_string(flow->syntax, "%s %s", flow_source(flow, written->first, type_end), shape->index->name);
    const char *indent = indent_of(flow, shape->head_last);
    loop->opening =
        flow_keep(flow, syntax_string(flow->syntax, "%s, %s, %s, [&](%s%s)%s", shape->thread, shape->count,
                                      shape->threads, index, parameters->str, shape->braced ? "" : " {"));
    loop->closing = shape->braced ? "" : flow_keep(flow, syntax_string(flow->syntax, "%s}", indent));
    loop->arguments = flow_keep(flow, arguments->str);
    g_autofree char *pairs =
        body_for_pairs(body, shape->first, syntax_string(flow->syntax, "%s    ", indent));
    if (pairs)
        loop->pairs = flow_keep(flow, syntax_string(flow->syntax, ", [&](%s, auto both%s) {%s%s}", index,
                                                    parameters->str, pairs, indent));
}

/* Returns false if a declaration or a launch cannot take another parameter. */
static bool list_signatures(const Flow *flow, GArray *signatures)
{
    const Text *text = flow->text;
    const Function *kernel = flow->function;
    for (const GSList *at = kernel->source->declarations; at; at = at->next) {
        const Declaration *declaration = at->data;
        const TokenId close =
            text_is(text, declaration->name + 1, "(") ? text_closer(text, declaration->name + 1) : 0;
        if (!close || !flow_can_edit(flow, close) || text_token(text, close)->directive) return false;
        if (text_holds(text, declaration->name, close, "= ...")) return false;
        g_array_append_vals(signatures, &text_token(text, close - 1)->end, 1);
    }
    return !flow->instance->launch_fixed && !kernel->addressed && !kernel->overloaded &&
           !kernel->source->unseen && !g_hash_table_contains(flow->syntax->listed, kernel->source->name) &&
           (flow->instance->id || !kernel->source->functions->next);
}

static bool add_loop(Flow *flow, Body *body, const Shape *shape)
{
    g_autoptr(GArray) lanes = body->lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    g_autoptr(GHashTable) locals = body->locals = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) arrays = g_array_new(FALSE, FALSE, sizeof(AmptSlot)),
                      signatures = g_array_new(FALSE, FALSE, sizeof(guint));
    if (!type_is_value(shape->index->type, LEAF_INTEGER) || !body_find_lanes(body, shape->first) ||
        (shape->covers_launch && !list_signatures(flow, signatures)))
        return false;
    for (guint i = 0; i < lanes->len; i++) {
        const AmptSlot slot = slot_of(flow, g_array_index(lanes, Lane, i).decl);
        if (slot_can_narrow(flow, slot)) g_array_append_val(arrays, slot);
    }
    if (!arrays->len) return false;
    const guint after = text_token(flow->text, shape->head_last)->end;
    AmptLoop loop = {g_steal_pointer(&arrays),
                     .instance = flow->instance->id,
                     .body = flow->instance->body,
                     .head = shape->head_first ? flow_span(flow, shape->head_first, shape->head_last)
                                               : (AmptSpan){after, after},
                     .end = text_token(flow->text, shape->last)->end,
                     .signatures = g_steal_pointer(&signatures),
                     .spread = !body->serial};
    write_call(body, shape, &loop);
    if (loop.pairs) {
        loop.arithmetic = slot_at_token(flow, shape->head_last);
        slot_name(flow, loop.arithmetic, RANK_HELPER, AMPT_LOOP, "loop", shape->head_last);
        if (slot_is_single(flow, g_array_index(loop.arrays, AmptSlot, 0)))
            slot_mark(flow, loop.arithmetic, SLOT_SINGLE);
    }
    g_array_append_val(flow->program->loops, loop);
    return true;
}

/* Returns the first statement after the declarations, or NULL if one of those has an effect. */
static const Expr *skip_declarations(Body *body, const Expr *statement)
{
    for (; statement && statement->kind == EXPR_STATEMENT && statement->child &&
           statement->child->kind == EXPR_DECLARE && !text_is(body->flow->text, statement->first, "if");
         statement = statement->next) {
        for (const Expr *declare = statement->child; declare; declare = declare->next) {
            if (!body_is_pure(body, declare)) return NULL;
            if (!body_is_uniform(body, declare) || !declare->child)
                g_hash_table_add(body->varying, declare->decl);
            if (declare->child && is_thread(body->flow->text, declare->child)) body->index = declare->decl;
        }
        /* What follows may be the work on an element. */
        const Expr *next = statement->next;
        if (body->index && next && next->child && next->child->kind == EXPR_DECLARE && next->child->decl &&
            type_is_floating(next->child->decl->type) && !body_is_uniform(body, next->child))
            return next;
    }
    return statement;
}

static bool find_shared_loop(Flow *flow, const Expr *block)
{
    g_autoptr(GHashTable) varying = g_hash_table_new(NULL, NULL);
    Body body = {flow, .varying = varying};
    Shape shape = {0};
    const Expr *first = skip_declarations(&body, block->child);
    if (!first) return false;
    /* A pragma makes a statement of its own around the loop. */
    const Expr *loop = text_token(flow->text, first->first)->directive && first->child ? first->child : first;
    const bool strides =
        loop->kind == EXPR_LOOP && !first->next && read_for(&(Body){flow, .varying = varying}, loop, &shape);
    if (strides) body.index = shape.index;
    return (strides || (body.index && read_guard(&body, first, block->last, &shape))) &&
           add_loop(flow, &body, &shape);
}

static void find_own_loops(Flow *flow, const Expr *first)
{
    for (const Expr *statement = first; statement; statement = statement->next) {
        if (statement->kind != EXPR_LOOP && statement->kind != EXPR_STATEMENT) continue;
        g_autoptr(GHashTable) varying = g_hash_table_new(NULL, NULL);
        Body body = {flow, .serial = true, .varying = varying};
        Shape shape = {0};
        if (statement->kind != EXPR_LOOP || !read_for(&body, statement, &shape) ||
            !add_loop(flow, &body, &shape))
            find_own_loops(flow, statement->child);
    }
}

/* Text that the trees may not show as it is, or whose memory is shared in ways that they do not follow. */
static bool is_plain_text(const Flow *flow, const Declaration *definition)
{
    const Text *text = flow->text;
    for (TokenId id = definition->name; id < definition->last; id++)
        if (text_among(text, id, "volatile static both packed") ||
            (text_is(text, id, "#") && !text_is(text, id + 1, "pragma")))
            return false;
    return flow_can_edit(flow, definition->name) && !text_token(text, definition->name)->directive &&
           !text_file_of(text, definition->name)->beyond_cuda;
}

static void find_in_instance(Flow *flow)
{
    const Source *source = flow->function->source;
    const Expr *block = ((const Expr *)flow->function->bodies->data)->child;
    if (!flow->timed || !block || block->next || source->sharing == SHARING_GENERIC || !source->definition ||
        !is_plain_text(flow, source->definition))
        return;
    if (text_holds(flow->text, source->definition->name, source->definition->last, "__shared__") ||
        !find_shared_loop(flow, block))
        find_own_loops(flow, block->child);
}

void loops_find(Flow *flow)
{
    for (guint i = 0; i < flow->instances->len && flow->program->times_kernels; i++) {
        Instance *instance = flow->instances->pdata[i];
        if (instance->function && instance->function->kernel && instance->function->bodies)
            instance_visit(flow, instance, find_in_instance);
    }
}

typedef struct {
    bool found;
    guint depth; /* of calls */
} Effects;

/* The patch repeats a launch's grid, which must give the same again and change nothing. */
static void find_effect(Expr *expr, void *context)
{
    enum { DEEPEST_CALL = 4 };
    Effects *effects = context;
    effects->found |= expr->kind == EXPR_ASSIGN || expr->kind == EXPR_COMPOUND || expr->kind == EXPR_SIZEOF ||
                      is_operation(expr, EXPR_UNARY, "++ --");
    if (expr->kind != EXPR_CALL || effects->found) return;
    const Function *function = expr->function;
    if (function && !function->source) {
        effects->found =
            !function->constructor && !word_among(function->name, "min max ceil ceilf floor floorf size");
        return;
    }
    effects->found = !function || !function->bodies || function->is_virtual || effects->depth == DEEPEST_CALL;
    effects->depth++;
    for (const GSList *at = effects->found ? NULL : function->bodies; at; at = at->next)
        expr_walk(at->data, find_effect, effects);
    effects->depth--;
}

void loops_note_launch(Flow *flow, const Expr *call, Instance *kernel)
{
    Expr *grid = call->launch->child;
    const Expr *last = call->child;
    while (last && last->next) last = last->next;
    while (grid && !grid->whole && grid->child && !grid->child->next &&
           (grid->kind == EXPR_IMPLICIT || grid->kind == EXPR_CALL))
        grid = grid->child;
    Effects effects = {0};
    expr_walk(grid, find_effect, &effects);
    if (!grid || !last || effects.found || !flow_can_wrap(flow, grid) || !flow_can_wrap(flow, last) ||
        !text_is(flow->text, last->last + 1, ")") || text_file_of(flow->text, grid->first)->beyond_cuda) {
        kernel->launch_fixed = true;
        return;
    }
    const AmptLaunch launch = {kernel->body, flow_owner(flow, grid->first),
                               flow_span(flow, grid->first, grid->last),
                               text_token(flow->text, last->last)->end};
    g_array_append_val(flow->program->launches, launch);
}
