/* Decides which expressions can be wrapped in a cast.
 *
 * libclang tells where a node starts and ends in the file, but not how macros brought it there. So each
 * node that has a token of its own leaves a mark where that token stands: at the macro's name, if a macro
 * brought it. A range of tokens is one whole expression if its brackets balance and all its marks are
 * that expression's. */
#include "analysis/import.h"

static bool has_own_token(const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_IMPLICIT:
    case EXPR_BINARY:
    case EXPR_ASSIGN:
    case EXPR_COMPOUND:
    case EXPR_CHOICE:
    case EXPR_DECLARE: return false;
    case EXPR_CALL:
        return expr->first &&
               (expr->callee ? !g_str_has_prefix(expr->name, "operator") : expr->named_type != NULL);
    default: return expr->first != 0;
    }
}

/* What begins with its operand has its own token at the end. */
static TokenId own_token(const Expr *expr)
{
    const bool trailing = expr->kind == EXPR_MEMBER || expr->kind == EXPR_INDEX ||
                          expr->kind == EXPR_FUNCTION || (expr->kind == EXPR_CALL && expr->callee);
    return trailing ? expr->last : expr->first;
}

static guint marks_of(const Expr *expr)
{
    return expr ? expr->marks : 0;
}

static void add_marks(Expr *expr, void *text)
{
    expr->marks = marks_of(expr->callee) + marks_of(expr->object) + marks_of(expr->launch);
    for (const Expr *child = expr->child; child; child = child->next) expr->marks += child->marks;
    if (!has_own_token(expr)) return;
    expr->marks++;
    text_token(text, own_token(expr))->marks++;
}

static void remove_marks(Expr *expr, void *text)
{
    text_token(text, own_token(expr))->marks = 0;
}

/* How many copies of the expression its tokens give: 2 in an argument that a macro uses twice, and 0
 * if they are not just this expression. */
static guint count_copies(const Text *text, const Expr *expr)
{
    if (!expr->first || expr->last < expr->first || !expr->marks ||
        text_token(text, expr->first)->file != text_token(text, expr->last)->file)
        return 0;
    guint marks = 0;
    int depth = 0, angles = 0;
    for (TokenId id = expr->first; id <= expr->last; id++) {
        const Token *token = text_token(text, id);
        const char single = token->text[1] ? '\0' : token->text[0];
        depth += (single == '(' || single == '[' || single == '{') -
                 (single == ')' || single == ']' || single == '}');
        angles += token->text[0] == '<';
        if (token->directive || depth < 0 || (depth == 0 && single == ',' && !angles)) return 0;
        marks += token->marks;
    }
    return depth == 0 && marks % expr->marks == 0 ? marks / expr->marks : 0;
}

/* Within one argument all copies of an expression stand in the same context and want the same cast. */
static void find_whole(const Text *text, Expr *expr, guint copies_around)
{
    if (!expr) return;
    const bool statement = expr->kind >= EXPR_STATEMENT && expr->kind <= EXPR_DESIGNATED;
    const guint copies = statement ? 0 : count_copies(text, expr);
    expr->whole = copies == 1 || (copies > 1 && copies == copies_around && expr->spelt == expr->first);
    const bool transparent = expr->kind == EXPR_IMPLICIT || expr->kind == EXPR_PAREN;
    const guint inside = transparent && !expr->whole ? 0 : expr->spelt == expr->first ? copies : 0;
    find_whole(text, expr->callee, inside);
    find_whole(text, expr->object, inside);
    find_whole(text, expr->launch, inside);
    for (Expr *child = expr->child; child; child = child->next) find_whole(text, child, inside);
}

void import_find_extents(Text *text, Expr *root)
{
    expr_walk(root, add_marks, text);
    find_whole(text, root, 0);
    expr_walk(root, remove_marks, text);
}
