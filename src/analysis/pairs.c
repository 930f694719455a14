/* Writes a straight body anew, for two neighbouring elements in one half2 or bfloat162. Its arrays and its
 * locals are pairs, and `both` makes one of any other value. */
#include "analysis/lanes.h"

static const char *const functions[][2] = {
    {"exp expf __expf", "h2exp"},  {"exp2 exp2f", "h2exp2"},      {"exp10 exp10f", "h2exp10"},
    {"log logf __logf", "h2log"},  {"log2 log2f", "h2log2"},      {"log10 log10f", "h2log10"},
    {"sqrt sqrtf", "h2sqrt"},      {"rsqrt rsqrtf", "h2rsqrt"},   {"sin sinf __sinf", "h2sin"},
    {"cos cosf __cosf", "h2cos"},  {"fabs fabsf abs", "__habs2"}, {"fmin fminf min", "__hmin2"},
    {"fmax fmaxf max", "__hmax2"}, {"fma fmaf", "__hfma2"},
};

typedef struct {
    const Body *body;
    bool paired, indexed; /* it has a pair in it; the loop's index */
    bool retyped;         /* its text could change its meaning with the vector */
} Survey;

static void survey(Expr *expr, void *data)
{
    Survey *found = data;
    const Decl *decl = expr->kind == EXPR_NAME ? expr->decl : NULL;
    found->paired |=
        decl && (body_lane(found->body, decl) || g_hash_table_contains(found->body->locals, decl));
    found->indexed |= decl && decl == found->body->index;
    found->retyped |= expr->kind == EXPR_CALL || expr->kind == EXPR_CHOICE || expr->kind == EXPR_SIZEOF ||
                      (expr->kind == EXPR_CAST && expr->type->pointers);
}

static bool write_value(const Body *body, Expr *expr, GString *code);

static bool write_call(const Body *body, const Expr *call, GString *code)
{
    guint i = 0;
    while (i < G_N_ELEMENTS(functions) && !word_among(call->name, functions[i][0])) i++;
    if (i == G_N_ELEMENTS(functions) || !math_is_library(call)) return false;
    g_string_append_printf(code, "%s(", functions[i][1]);
    for (Expr *argument = call->child; argument; argument = argument->next) {
        if (!write_value(body, argument, code)) return false;
        g_string_append(code, argument->next ? ", " : ")");
    }
    return true;
}

static bool write_operation(const Body *body, const Expr *expr, GString *code)
{
    if (!word_among(expr->name, "+ - * / = += -= *= /=") || !write_value(body, expr->child, code))
        return false;
    g_string_append_printf(code, " %s ", expr->name);
    return write_value(body, expr->child->next, code);
}

static bool write_value(const Body *body, Expr *expr, GString *code)
{
    Survey found = {.body = body};
    expr_walk(expr, survey, &found);
    if (!found.paired && !found.retyped && expr->whole) {
        const char *value = flow_source(body->flow, expr->first, expr->last), *index = body->index->name;
        if (found.indexed)
            g_string_append_printf(code, "both.of(%s, [&](auto %s) { return (float)(%s); })", index, index,
                                   value);
        else
            g_string_append_printf(code, "both(%s)", value);
        return true;
    }
    if (!type_is_floating(expr->type)) return false;
    switch (expr->kind) {
    case EXPR_IMPLICIT: return write_value(body, expr->child, code);
    case EXPR_CAST:
    case EXPR_PAREN:
        return write_value(body, expr->child, g_string_append_c(code, '(')) && g_string_append_c(code, ')');
    case EXPR_UNARY:
        return g_str_equal(expr->name, "-") && write_value(body, expr->child, g_string_append(code, "(-")) &&
               g_string_append_c(code, ')');
    case EXPR_BINARY:
    case EXPR_ASSIGN:
    case EXPR_COMPOUND: return write_operation(body, expr, code);
    case EXPR_CALL: return write_call(body, expr, code);
    case EXPR_NAME: return found.paired && g_string_append(code, expr->name);
    case EXPR_INDEX:
        if (!body_lane(body, expr_plain(expr->child)->decl)) return false;
        g_string_append_printf(code, "%s[%s]", expr_plain(expr->child)->name, body->index->name);
        return true;
    default: return false;
    }
}

static bool write_statements(const Body *body, const Expr *first, const char *indent, GString *code)
{
    for (const Expr *part = first; part; part = part->next) {
        const bool declares =
            part->child && part->child->kind == EXPR_DECLARE && !text_is(body->flow->text, part->spelt, "if");
        if (part->kind == EXPR_STATEMENT) {
            if (!declares || !write_statements(body, part->child, indent, code)) return false;
            continue;
        }
        g_string_append(code, indent);
        if (part->kind == EXPR_DECLARE) {
            if (!type_is_floating(part->decl->type)) return false;
            g_string_append_printf(code, "auto %s = %s", part->decl->name, part->child ? "" : "both(0)");
            if (part->child && !write_value(body, part->child, code)) return false;
        } else if ((part->kind != EXPR_ASSIGN && part->kind != EXPR_COMPOUND) ||
                   !write_value(body, (Expr *)part, code)) {
            return false;
        }
        g_string_append_c(code, ';');
    }
    return true;
}

char *body_for_pairs(const Body *body, const Expr *first, const char *indent)
{
    g_autoptr(GString) code = g_string_new("");
    return !body->serial && write_statements(body, first, indent, code)
               ? g_string_free(g_steal_pointer(&code), FALSE)
               : NULL;
}
