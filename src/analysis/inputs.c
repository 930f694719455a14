/* Finds the code that draws random numbers or reads a clock. It keeps its precision, so that every
 * candidate sees the same problem and prints true times. */
#include "analysis/syntax.h"

/* The multiplier of the smallest congruential generator in common use. */
#define SMALLEST_MULTIPLIER 16807.0

static const char library_draws[] =
    "rand random rand_r drand48 erand48 lrand48 nrand48 mrand48 jrand48 generate_canonical "
    "clock time omp_get_wtime MPI_Wtime difftime";

static bool is_library_draw(const Expr *expr)
{
    if (expr->kind == EXPR_MEMBER) return !expr->decl && word_among(expr->name, "tv_sec tv_usec tv_nsec");
    if (expr->kind != EXPR_CALL || !expr->function || expr->function->source) return false;
    const char *class = expr->object && expr->object->type->name ? expr->object->type->name : "";
    return word_among(expr->name, library_draws) || g_str_has_prefix(expr->name, "curand") ||
           g_str_has_suffix(class, "_distribution") || g_str_has_suffix(class, "_engine") ||
           g_str_equal(class, "duration");
}

typedef struct {
    Function *function;
    bool scrambles, advances, reads_doubles, returns_draw;
} Survey;

static void survey_function(Function *function);

static bool is_operator(const Expr *expr)
{
    return expr->kind == EXPR_PAREN || expr->kind == EXPR_IMPLICIT || expr->kind == EXPR_CAST ||
           expr->kind == EXPR_UNARY || expr->kind == EXPR_BINARY ||
           (expr->kind == EXPR_CALL && expr->function && !expr->function->source);
}

static void note_draw_in_local(Expr *expr, void *found)
{
    *(bool *)found |= expr->drawn || (expr->decl && expr->decl->drawn);
}

static void survey_expr(Expr *expr, void *data)
{
    Survey *survey = data;
    if (expr->kind == EXPR_CALL && expr->function) survey_function(expr->function);
    expr->drawn =
        is_library_draw(expr) || (expr->kind == EXPR_CALL && expr->function && expr->function->generator);
    for (const Expr *child = expr->child; child && is_operator(expr); child = child->next)
        expr->drawn |= child->drawn;

    Decl *target = expr->kind == EXPR_DECLARE  ? expr->decl
                   : expr->kind == EXPR_ASSIGN ? expr_plain(expr->child)->decl
                                               : NULL;
    const Expr *value = expr_child(expr, expr->kind == EXPR_ASSIGN);
    if (target && value && value->drawn && target->kind != DECL_FIELD && !survey->function->device)
        target->drawn = true;
    if (expr->kind == EXPR_RETURN) expr_walk(expr, note_draw_in_local, &survey->returns_draw);

    if (expr->type->leaf == LEAF_INTEGER) {
        const bool writes = expr->kind == EXPR_ASSIGN || expr->kind == EXPR_COMPOUND;
        const Decl *written = writes ? expr_plain(expr->child)->decl : NULL;
        survey->advances |= writes && (!written || written->kind != DECL_LOCAL);
        survey->scrambles |= expr->name[0] == '^' || (expr->is_number && expr->number >= SMALLEST_MULTIPLIER);
    }
    survey->reads_doubles |= expr->kind == EXPR_INDEX && type_has_doubles(expr->type);
}

/* Some clocks are read by assembly or through a library, and only the name tells. */
static bool is_named_as_clock(const Function *function)
{
    return !function->parameter_count && !function->method &&
           g_regex_match_simple("(time|seconds?|clock)$", function->name, G_REGEX_CASELESS, 0);
}

/* A generator returns a draw, or scrambles an integer state that outlasts the call. */
static void survey_function(Function *function)
{
    if (function->visited) return;
    function->visited = true;
    Survey survey = {.function = function};
    for (GSList *body = function->bodies; body; body = body->next)
        expr_walk(body->data, survey_expr, &survey);
    const Type *result = function->result->type;
    const bool returns_number = type_is_value(result, LEAF_DOUBLE) || type_is_value(result, LEAF_INTEGER);
    function->generator =
        returns_number && !survey.reads_doubles && !g_str_equal(function->name, "main") &&
        (survey.returns_draw || (survey.scrambles && survey.advances) || is_named_as_clock(function));
}

void syntax_mark_draws(Syntax *syntax)
{
    for (guint i = 0; i < syntax->functions->len; i++) survey_function(syntax->functions->pdata[i]);
}
