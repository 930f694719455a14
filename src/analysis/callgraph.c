/* Who calls whom, and what follows from it: what is timed, and which functions can serve several levels. */
#include "analysis/syntax.h"

/* A longer function is not a helper, and a copy of it would swamp the patch. */
enum { LONGEST_HELPER_LINES = 100 };

typedef struct {
    Syntax *syntax;
    Function *caller;
    GHashTable
        *not_addresses; /* the function names that are called, or only given to the runtime to describe */
} Linker;

static bool only_configures_kernel(const char *name)
{
    return g_str_has_prefix(name, "cudaFuncSet") || g_str_has_prefix(name, "cudaFuncGet") ||
           g_str_has_prefix(name, "cudaOccupancy");
}

static void note_call(Expr *expr, void *data)
{
    Linker *linker = data;
    Function *callee = expr->function;
    if (!callee || expr->kind == EXPR_FUNCTION) return;
    if (linker->caller && callee->source) syntax_prepend(linker->syntax, &linker->caller->callees, callee);
    if (expr->kind != EXPR_CALL) return;
    callee->calls++;
    g_hash_table_add(linker->not_addresses, expr->callee);
    /* A template may call a function that is declared later, but only while its types are not written out. */
    Source *caller = linker->caller ? linker->caller->source : NULL;
    if (caller && caller->definition && callee->source && callee->source->declarations && !callee->member)
        caller->uncopied |=
            ((Declaration *)callee->source->declarations->data)->order > caller->definition->order;
    const Text *text = &linker->syntax->text;
    const TokenId name = expr->callee ? expr->callee->word : 0;
    if (callee->source && !callee->lambda)
        callee->source->uncopied |= !caller || caller->left || text_token(text, name)->directive ||
                                    !text_file_of(text, name)->editable ||
                                    !text_is(text, name, callee->source->name);

    for (Expr *argument = expr->child; argument && only_configures_kernel(expr->name);
         argument = argument->next) {
        Expr *kernel = expr_bare(argument);
        if (kernel->kind != EXPR_FUNCTION || !kernel->function->source || kernel->function->type_parameters)
            continue;
        kernel->function->source->uncopied = true;
        *argument = (Expr){.kind = EXPR_STATEMENT,
                           .type = kernel->function->result->type,
                           .name = "",
                           .next = argument->next};
    }
}

static void note_address(Expr *expr, void *data)
{
    const Linker *linker = data;
    if (expr->kind != EXPR_FUNCTION || g_hash_table_contains(linker->not_addresses, expr)) return;
    expr->function->addressed = true;
    if (expr->function->source) expr->function->source->uncopied = true;
}

static void adopt_children(Expr *expr, void *data G_GNUC_UNUSED)
{
    for (Expr *child = expr->child; child; child = child->next) child->parent = expr;
}

static void link_tree(Linker *linker, Expr *tree)
{
    g_autoptr(GHashTable) not_addresses = linker->not_addresses = g_hash_table_new(NULL, NULL);
    expr_walk(tree, note_call, linker);
    expr_walk(tree, note_address, linker);
    expr_walk(tree, adopt_children, NULL);
}

/* Whether the name has a word, as in check_result or verifyResults, that marks a test of the result. */
static bool only_checks(const Function *function)
{
    static const char pattern[] = "(^|_|(?<=[a-z])(?=[A-Z]))(?i:check|verify|verification|validate|"
                                  "validation|reference|gold|golden)(?![a-z])";
    return g_regex_match_simple(pattern, function->source->name, 0, 0);
}

static void reach(Function *function, bool kernels_only)
{
    if (function->reached || (!kernels_only && !function->device && only_checks(function))) return;
    function->reached = true;
    for (GSList *at = function->callees; at; at = at->next) reach(at->data, kernels_only);
}

static void reach_untimed(Function *function)
{
    if (function->reached_untimed) return;
    function->reached_untimed = true;
    for (GSList *at = function->callees; at; at = at->next)
        if (!((Function *)at->data)->kernel) reach_untimed(at->data);
}

static bool is_timed_root(const Function *function, bool kernels_only)
{
    const bool called_unseen =
        function->addressed || function->source->unseen || function->is_virtual ||
        (g_str_equal(function->name, "operator()") && (!function->lambda || function->device));
    if (!kernels_only) return called_unseen || g_str_equal(function->name, "main");
    return (function->kernel && function->calls) || (function->device && called_unseen);
}

/* The signature without its precisions. Two overloads that share it could collide. */
static const char *erased_signature(Syntax *syntax, const Function *function)
{
    g_autoptr(GString) erased = g_string_new(function->source->qualified_name);
    for (guint i = 0; i < function->parameter_count; i++) {
        const Type *type = function->parameters[i]->type;
        const bool vector = type->leaf == LEAF_VECTOR ||
                            (type->leaf == LEAF_LIBRARY && g_str_has_prefix(type->name, "float"));
        const char *name = vector ? strpbrk(type->name, "1234") : type->name;
        g_string_append_printf(erased, " %d%s%u",
                               vector || type->leaf == LEAF_FLOAT ? LEAF_DOUBLE : (int)type->leaf,
                               name ? name : "", type->pointers + type->decays);
    }
    return syntax_string(syntax, "%s", erased->str);
}

static bool has_rival(const GSList *functions, const Function *function)
{
    for (; functions; functions = functions->next)
        if (((const Function *)functions->data)->source != function->source) return true;
    return false;
}

static void find_overloads(Syntax *syntax)
{
    g_autoptr(GHashTable) signatures = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < syntax->sources->len; i++)
        syntax_index(syntax, names, ((Source *)syntax->sources->pdata[i])->qualified_name,
                     syntax->sources->pdata[i]);
    for (guint i = 0; i < syntax->functions->len; i++) {
        Function *function = syntax->functions->pdata[i];
        if (!function->lambda) syntax_index(syntax, signatures, erased_signature(syntax, function), function);
    }
    for (guint i = 0; i < syntax->functions->len; i++) {
        Function *function = syntax->functions->pdata[i];
        if (function->lambda) continue;
        const Source *source = function->source;
        const bool is_operator = g_str_has_prefix(source->name, "operator");
        const bool in_library =
            !source->is_method && !is_operator && g_hash_table_contains(syntax->library_names, source->name);
        function->overloaded = in_library || is_operator || function->constructor ||
                               ((GSList *)g_hash_table_lookup(names, source->qualified_name))->next;
        function->twin =
            in_library ||
            has_rival(g_hash_table_lookup(signatures, erased_signature(syntax, function)), function);
    }
}

/* A copy of a function would have its own static variables. */
static bool has_static_state(const Text *text, const Declaration *definition)
{
    for (TokenId id = definition->name; id < definition->last; id++)
        if (text_is(text, id, "static") && !text_among(text, id + 1, "const constexpr __shared__") &&
            !text_is(text, id - 1, "__shared__"))
            return true;
    return false;
}

/* A branch that one instantiation discards is checked again if a type in it is written out. */
static bool discards_branches(const Text *text, const Source *source)
{
    for (TokenId id = source->definition->name; source->functions->next && id < source->definition->last;
         id++)
        if (text_is(text, id, "if") && text_is(text, id + 1, "constexpr")) return true;
    return false;
}

static bool stands_alone(const Text *text, const Declaration *declaration)
{
    int conditionals = 0;
    for (TokenId id = declaration->first; id <= declaration->last && conditionals >= 0; id++)
        if (text_token(text, id)->directive && text_is(text, id - 1, "#"))
            conditionals += text_among(text, id, "if ifdef ifndef") - text_is(text, id, "endif") -
                            (!conditionals && text_among(text, id, "else elif"));
    return conditionals == 0 && text_file_of(text, declaration->first)->editable &&
           !text_among(text, declaration->name - 1, ", ::") &&
           !text_is(text, declaration->first - 1, "\"C\"") && !text_is(text, declaration->first, "friend") &&
           (declaration->definition || text_is(text, declaration->last + 1, ";"));
}

static bool can_be_copied(const Syntax *syntax, const Source *source)
{
    for (GSList *at = source->declarations; at; at = at->next)
        if (!stands_alone(&syntax->text, at->data)) return false;
    return !source->uncopied && !source->unseen && !source->is_method && !source->left &&
           !discards_branches(&syntax->text, source) &&
           !has_static_state(&syntax->text, source->definition) &&
           !g_hash_table_contains(syntax->specialised, source->name) &&
           !g_hash_table_contains(syntax->listed, source->name);
}

/* A template over numbers alone has the same types in all its instantiations. */
static bool takes_types(const Text *text, const Source *source)
{
    for (TokenId id = source->definition->first; id < source->definition->name; id++)
        if (text_among(text, id, "typename class auto") || text_macros_named(text, id)) return true;
    return source->is_method || !text_is(text, source->definition->first, "template");
}

static Sharing choose_sharing(const Syntax *syntax, const Source *source)
{
    if (!source->definition || !source->functions || source->rejected) return SHARING_SINGLE;
    if (source->is_template && can_be_copied(syntax, source)) return SHARING_COPIES;
    if (source->is_template) return takes_types(&syntax->text, source) ? SHARING_GENERIC : SHARING_SINGLE;

    const Function *function = source->functions->data;
    /* A copy also lets a check keep its precision in a helper that timed code shares. */
    bool doubles = function->reached && function->reached_untimed, untyped = false;
    for (guint i = 0; i <= function->parameter_count; i++) {
        const Type *type = function_part(function, i)->type;
        doubles |= type_is_shared(type) && type->lowers;
        untyped |= type_is_shared(type) && !type->lowers;
    }
    if ((!doubles && !untyped) || function->calls < 2 * g_slist_length(function->bodies) ||
        function->addressed)
        return SHARING_SINGLE;
    const guint lines = text_token(&syntax->text, source->definition->last)->line -
                        text_token(&syntax->text, source->definition->first)->line;
    if (lines <= LONGEST_HELPER_LINES && !function->declared_outside && can_be_copied(syntax, source))
        return SHARING_COPIES;
    return doubles ? SHARING_SINGLE : SHARING_GENERIC;
}

/* A copy of a recursive function would call a copy that is not declared yet. */
static void find_recursion(Function *function)
{
    if (function->active) function->source->uncopied = true;
    if (!function->visited) return;
    function->visited = false; /* the search for draws left it set */
    function->active = true;
    for (GSList *at = function->callees; at; at = at->next) {
        Function *callee = at->data;
        if (callee->source == function->source && !callee->lambda) function->source->uncopied = true;
        find_recursion(callee);
    }
    function->active = false;
}

/* Generic text cannot name a different copy for each of its callers. */
static void settle_sharing(const Syntax *syntax, Source *source)
{
    source->sharing = choose_sharing(syntax, source);
    if (source->sharing == SHARING_GENERIC && has_static_state(&syntax->text, source->definition)) {
        /* A template that the program instantiates for both levels is meant to have a state for each. */
        const Record *class = ((Function *)source->functions->data)->record;
        source->stateful = !g_hash_table_contains(syntax->listed, class ? class->name : source->name);
    }
    for (GSList *function = source->functions; function && source->sharing == SHARING_GENERIC;
         function = function->next) {
        for (GSList *at = ((Function *)function->data)->callees; at; at = at->next) {
            Source *called = ((Function *)at->data)->source;
            if (called->uncopied) continue;
            called->uncopied = true;
            settle_sharing(syntax, called);
        }
    }
}

void syntax_link(Syntax *syntax, bool kernels_only)
{
    Linker linker = {.syntax = syntax};
    for (guint i = 0; i < syntax->initialisers->len; i++) link_tree(&linker, syntax->initialisers->pdata[i]);
    for (guint i = 0; i < syntax->functions->len; i++) {
        linker.caller = syntax->functions->pdata[i];
        for (GSList *body = linker.caller->bodies; body; body = body->next) link_tree(&linker, body->data);
    }
    for (guint i = 0; i < syntax->functions->len; i++) {
        Function *function = syntax->functions->pdata[i];
        if (is_timed_root(function, kernels_only)) reach(function, kernels_only);
        find_recursion(function);
    }
    for (guint i = 0; i < syntax->functions->len; i++) {
        Function *function = syntax->functions->pdata[i];
        if (!function->reached && !function->device &&
            (function->calls || g_str_equal(function->name, "main")))
            reach_untimed(function);
    }
    find_overloads(syntax);
    for (guint i = 0; i < syntax->sources->len; i++) settle_sharing(syntax, syntax->sources->pdata[i]);
}
