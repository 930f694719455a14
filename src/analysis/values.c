/* Turns the expressions of type double into nodes. Outside timed code they keep their precision. */
#include "analysis/flow.h"

#include <float.h>
#include <math.h>

AmptNode *value_node(const Flow *flow, guint node)
{
    return &g_array_index(flow->program->nodes, AmptNode, node);
}

static void set_span(Flow *flow, guint id, const Expr *expr)
{
    if (!flow_can_wrap(flow, expr)) return;
    AmptNode *node = value_node(flow, id);
    const ExprKind kind = expr->kind == EXPR_IMPLICIT ? expr->child->kind : expr->kind;
    node->span = flow_span(flow, expr->first, expr->last);
    node->instance = flow_owner(flow, expr->first);
    node->compound = kind == EXPR_BINARY || kind == EXPR_ASSIGN || kind == EXPR_COMPOUND ||
                     kind == EXPR_CHOICE || kind == EXPR_OTHER || kind == EXPR_IMPLICIT ||
                     (kind == EXPR_CALL && g_str_has_prefix(expr_plain((Expr *)expr)->name, "operator") &&
                      !word_among(expr_plain((Expr *)expr)->name, "operator[] operator()"));
}

static guint add_node(Flow *flow, AmptNodeKind kind, const Expr *expr, AmptSlot slot)
{
    const AmptNode node = {.kind = kind, .slot = slot, .load = slot};
    g_array_append_val(flow->program->nodes, node);
    if (expr) set_span(flow, flow->program->nodes->len - 1, expr);
    return flow->program->nodes->len - 1;
}

static bool may_change(const Flow *flow, const Expr *expr)
{
    return flow->timed && !(expr->drawn && !flow->function->device);
}

/* Another use of the same macro must not lower this token. */
static void keep_token(Flow *flow, TokenId token)
{
    g_hash_table_add(flow->kept_tokens, flow_key(flow_owner(flow, token), token));
}

void value_set_token(Flow *flow, guint id, TokenId first, TokenId last, const char *lowered)
{
    AmptNode *node = value_node(flow, id);
    node->token_instance = flow_owner(flow, last);
    void *key = flow_key(node->token_instance, last);
    if (!lowered) {
        keep_token(flow, last);
        return;
    }
    node->token = flow_span(flow, first, last);
    node->lowered = g_string_chunk_insert_const(flow->program->strings, lowered);
    node->site = GPOINTER_TO_UINT(g_hash_table_lookup(flow->sites, key));
    if (!node->site)
        g_hash_table_insert(flow->sites, key, GUINT_TO_POINTER(node->site = flow->program->site_count++));
}

static void keep_constants(Expr *expr, void *data)
{
    Flow *flow = data;
    if (expr->kind == EXPR_NUMBER) keep_token(flow, expr->word);
    if (expr->kind != EXPR_CAST || !expr_is_double(expr)) return;
    const Spelling spelling = spelling_of_expr(flow, expr);
    for (guint i = 0; i < spelling.count; i++) keep_token(flow, spelling.words[i].last);
}

static guint constant_of(Flow *flow, Expr *expr)
{
    const Text *text = flow->text;
    const bool fits = expr->number == 0 || (fabs(expr->number) >= FLT_MIN && fabs(expr->number) <= FLT_MAX);
    const TokenId macro = text_token(text, expr->word)->macro;
    const bool editable = expr->kind == EXPR_NUMBER && flow_can_edit(flow, expr->word) &&
                          (!macro || text_macro_has_parameters(text, macro) || !flow_can_wrap(flow, expr));
    const bool lowers =
        may_change(flow, expr) && fits && expr->is_number && (editable || flow_can_wrap(flow, expr));
    const guint node = add_node(flow, lowers ? AMPT_NODE_CONSTANT : AMPT_NODE_VALUE, expr, 0);
    if (lowers && editable && macro && !text_macro_has_parameters(text, macro)) {
        value_node(flow, node)->kind = AMPT_NODE_VALUE; /* its other uses may lie where nothing is seen */
    } else if (lowers && editable) {
        value_set_token(flow, node, expr->word, expr->word,
                        syntax_string(flow->syntax, "%sf", text_token(text, expr->word)->text));
        return node;
    }
    expr_walk(expr, keep_constants, flow);
    return node;
}

/* Whether the node consists of constants and converted integers alone, so that it can follow any level. */
static bool is_flexible(const Flow *flow, guint id)
{
    const AmptNode *node = value_node(flow, id);
    if (node->kind == AMPT_NODE_VALUE || node->kind == AMPT_NODE_SINGLE ||
        (node->slot && node->kind != AMPT_NODE_CAST))
        return false;
    for (guint child = node->child; child; child = value_node(flow, child)->next)
        if (!is_flexible(flow, child)) return false;
    return true;
}

static AmptWork work_of(const Expr *expr)
{
    if (expr->kind == EXPR_CALL) return math_work(expr->name);
    if (expr->kind != EXPR_BINARY && expr->kind != EXPR_COMPOUND) return AMPT_NO_WORK;
    return *expr->name == '/' ? AMPT_DIVISION : AMPT_ARITHMETIC;
}

guint value_combine(Flow *flow, AmptNodeKind kind, const Expr *expr, const guint *operands, guint count)
{
    const guint id =
        add_node(flow, kind, expr_is_double(expr) && expr->kind != EXPR_COMPOUND ? expr : NULL, 0);
    value_node(flow, id)->work = kind == AMPT_NODE_CAST ? AMPT_NO_WORK : work_of(expr);
    value_node(flow, id)->child = count ? operands[0] : 0;
    guint singles = 0;
    for (guint i = 0; i < count; i++) {
        value_node(flow, operands[i])->next = i + 1 < count ? operands[i + 1] : 0;
        singles += value_node(flow, operands[i])->kind == AMPT_NODE_SINGLE;
    }
    /* If constants alone make an operation on floats double, whether they do is a decision of its own. */
    guint flexible = 0;
    for (guint i = 0; singles && i < count; i++)
        flexible +=
            value_node(flow, operands[i])->kind != AMPT_NODE_INTEGER && is_flexible(flow, operands[i]);
    if (kind == AMPT_NODE_OPERATION && flexible && singles + flexible == count && may_change(flow, expr)) {
        const AmptSlot slot = slot_for_token(flow, AMPT_LITERAL, "literal", expr->last);
        value_node(flow, id)->slot = slot;
    }
    return id;
}

static guint leaf_of(Flow *flow, Expr *expr)
{
    const AmptSlot slot = walk(flow, expr);
    const guint id = add_node(flow, AMPT_NODE_VALUE, expr, slot);
    if (!may_change(flow, expr) && value_node(flow, id)->span.begin) value_node(flow, id)->load = 0;
    return id;
}

static const char *name_of_leaf(Expr *expr)
{
    for (expr = expr_bare(expr); expr->kind != EXPR_NAME && expr->kind != EXPR_MEMBER;) {
        if (expr->kind == EXPR_CALL && (!expr->object || !g_str_has_prefix(expr->name, "operator"))) break;
        if (!expr->object && !expr->child) return "value";
        expr = expr_bare(expr->object ? expr->object : expr->child);
    }
    return expr->name;
}

guint value_operand(Flow *flow, Expr *expr)
{
    const guint id = value_of(flow, expr);
    const AmptNode *node = value_node(flow, id);
    const Expr *plain = expr_plain(expr);
    const bool constant = plain->kind == EXPR_NUMBER || plain->is_number || plain->kind == EXPR_CAST;
    if (node->kind == AMPT_NODE_VALUE && node->span.begin && !constant && may_change(flow, expr) &&
        !(plain->decl && plain->decl->drawn)) {
        const Load load = {id, flow->function->source, name_of_leaf(expr), expr->first,
                           plain->kind != EXPR_NAME || (plain->decl && plain->decl->kind == DECL_GLOBAL)};
        g_array_append_val(flow->loads, load);
    }
    return id;
}

static guint operation_of(Flow *flow, const Expr *expr, Expr *first)
{
    const bool timed = flow->timed;
    flow->timed = may_change(flow, expr);
    guint operands[2] = {0}, count = 0;
    for (Expr *operand = first; operand && count < G_N_ELEMENTS(operands); operand = operand->next)
        operands[count++] = value_operand(flow, operand);
    flow->timed = timed;
    approximate(flow, expr);
    return value_combine(flow, AMPT_NODE_OPERATION, expr, operands, count);
}

static guint conversion_of(Flow *flow, Expr *expr)
{
    walk_for_effect(flow, expr->child);
    if (type_is_value(expr->child->type, LEAF_FLOAT)) return add_node(flow, AMPT_NODE_SINGLE, expr, 0);
    const bool integer =
        type_is_value(expr->child->type, LEAF_INTEGER) || type_is_value(expr->child->type, LEAF_BOOL);
    return add_node(flow, integer ? AMPT_NODE_INTEGER : AMPT_NODE_VALUE, expr, 0);
}

static guint cast_of(Flow *flow, Expr *expr)
{
    const Spelling spelling = spelling_of_expr(flow, expr);
    const Word *word = &spelling.words[0];
    const bool plain = spelling.count == 1 && !word->twin && !spelling.follows && !spelling.problem &&
                       !text_among(flow->text, spelling.end, "& &&");
    const bool own_text =
        plain && flow_can_edit(flow, word->last) && (!word->written || flow_owner(flow, word->last));
    guint operand = 0;
    if (text_among(flow->text, spelling.end, "& &&"))
        slot_pin(flow, walk(flow, expr->child), "it is cast to a reference", expr->first);
    else if (expr->child->kind == EXPR_LIST)
        walk_list(flow, expr->child, expr->type, 0);
    else
        operand = value_of(flow, expr->child);

    if (own_text && operand && may_change(flow, expr)) {
        const guint id = value_combine(flow, AMPT_NODE_CAST, expr, &operand, 1);
        value_node(flow, id)->slot = word->written;
        value_set_token(flow, id, word->first, word->last, word->low);
        g_hash_table_add(flow->instance->words, GUINT_TO_POINTER(word->last));
        return id;
    }
    const AmptSlot slot = slot_new(flow);
    if (plain && !word->written) {
        keep_token(flow, word->last);
    } else {
        words_bind(flow, &spelling, slot);
        slot_mark(flow, slot, SLOT_WIDE);
        if (own_text) slot_pin(flow, slot, "it is not timed", expr->first);
    }
    if (operand) value_use(flow, operand, 0);
    return add_node(flow, AMPT_NODE_VALUE, expr, slot);
}

guint value_of(Flow *flow, Expr *expr)
{
    if (!expr_is_double(expr))
        return conversion_of(flow,
                             &(Expr){.kind = EXPR_IMPLICIT, .type = expr->type, .child = expr, .name = ""});
    if (expr->kind == EXPR_NUMBER ||
        (expr->is_number &&
         (expr->kind == EXPR_NAME || (expr->first == expr->last && flow_can_wrap(flow, expr)))))
        return constant_of(flow, expr);
    switch (expr->kind) {
    case EXPR_PAREN:
    case EXPR_IMPLICIT: {
        if (!expr_is_double(expr->child)) return conversion_of(flow, expr);
        const guint id = value_of(flow, expr->child);
        const AmptNode *node = value_node(flow, id);
        const bool gains = !node->span.begin || (node->compound && expr->kind == EXPR_PAREN);
        if (gains) set_span(flow, id, expr);
        return id;
    }
    case EXPR_CAST: return cast_of(flow, expr);
    case EXPR_UNARY:
        return word_among(expr->name, "+ -") ? operation_of(flow, expr, expr->child) : leaf_of(flow, expr);
    case EXPR_BINARY:
        return word_among(expr->name, "+ - * /") ? operation_of(flow, expr, expr->child)
                                                 : leaf_of(flow, expr);
    case EXPR_CHOICE: walk_for_effect(flow, expr->child); return operation_of(flow, expr, expr->child->next);
    case EXPR_CALL: return math_knows(expr) ? math_call(flow, expr) : leaf_of(flow, expr);
    default: return leaf_of(flow, expr);
    }
}

/* Where no cast can go around a node, its parts are held instead, and at last its variables are tied. */
void value_hold(Flow *flow, guint id, AmptSlot slot, TokenId at)
{
    AmptNode *node = value_node(flow, id);
    if (node->kind == AMPT_NODE_SINGLE || node->kind == AMPT_NODE_INTEGER) return;
    node->held = true;
    node->target = slot;
    if (node->span.begin) return;
    if (node->kind == AMPT_NODE_CONSTANT || node->kind == AMPT_NODE_CAST || node->lowered)
        slot_pin(flow, slot, "it meets a constant in a macro or a template where types must agree", at);
    if (node->kind == AMPT_NODE_VALUE || node->slot) slot_tie(flow, node->slot, slot, at);
    for (guint child = node->kind == AMPT_NODE_CAST ? 0 : node->child; child;
         child = value_node(flow, child)->next)
        value_hold(flow, child, slot, at);
}

void value_use(Flow *flow, guint node, AmptSlot wanted)
{
    const AmptRoot root = {node, wanted, wanted, .body = flow->instance->body,
                           .rounds = flow->timed ? flow->rounds : 0};
    g_array_append_val(flow->program->roots, root);
}

void value_compare(Flow *flow, Expr *expr)
{
    value_use(flow, operation_of(flow, expr, expr->child), 0);
}

AmptSlot value_update(Flow *flow, Expr *expr)
{
    Expr *target = expr->child, *change = target->next;
    const AmptSlot slot = walk(flow, target);
    if (target->type->leaf == LEAF_VOID)
        slot_pin(flow, slot, "its bytes are counted through a void pointer", expr->first);
    if (!expr_is_double(change)) {
        walk_for_effect(flow, change);
        return slot;
    }
    const AmptNodeKind kind = expr_is_double(target)                    ? AMPT_NODE_VALUE
                              : type_is_value(target->type, LEAF_FLOAT) ? AMPT_NODE_SINGLE
                                                                        : AMPT_NODE_INTEGER;
    const guint operands[] = {add_node(flow, kind, NULL, slot), value_operand(flow, change)};
    value_use(flow, value_combine(flow, AMPT_NODE_OPERATION, expr, operands, G_N_ELEMENTS(operands)), 0);
    g_array_index(flow->program->roots, AmptRoot, flow->program->roots->len - 1).kept = slot;
    return slot;
}

/* A token that one expression needs as it is gets a use that wants it double. */
void value_finish(Flow *flow)
{
    g_autofree bool *kept = g_new0(bool, flow->program->site_count);
    GHashTableIter iterator;
    void *key = NULL;
    for (g_hash_table_iter_init(&iterator, flow->kept_tokens); g_hash_table_iter_next(&iterator, &key, NULL);)
        kept[GPOINTER_TO_UINT(g_hash_table_lookup(flow->sites, key))] = true;
    for (guint site = 1; site < flow->program->site_count; site++) {
        if (!kept[site]) continue;
        const guint id = add_node(flow, AMPT_NODE_CONSTANT, NULL, 0);
        value_node(flow, id)->site = site;
        value_node(flow, id)->token = (AmptSpan){1, 1};
        value_use(flow, id, 0);
    }
}
