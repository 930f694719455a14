/* Statements and expressions. */
#include "analysis/import.h"

/* Deeper code gets no tree, and so all that it names is pinned. */
enum { DEEPEST_NESTING = 1000 };

static Expr *new_expr(Import *import, ExprKind kind, CXCursor cursor)
{
    Expr *expr = syntax_alloc(import->syntax, sizeof *expr);
    const CXSourceRange extent = clang_getCursorExtent(cursor);
    expr->kind = kind;
    expr->name = "";
    expr->type =
        import_type(import, clang_isExpression(cursor.kind) ? clang_getCursorType(cursor) : (CXType){0});
    expr->first = import_token(import, clang_getRangeStart(extent));
    expr->spelt = import_spelt_token(import, clang_getRangeStart(extent));
    expr->last = import_last_token(import, extent);
    text_token(import->text, expr->first)->seen = true;
    if (import->function) import->function->size++;
    return expr;
}

static void import_operands(Import *import, CXCursor cursor, Expr *expr);

static Expr **append(Expr **tail, Expr *expr)
{
    *tail = expr;
    return expr ? &expr->next : tail;
}

static bool is_code(CXCursor cursor)
{
    return clang_isExpression(cursor.kind) || clang_isStatement(cursor.kind);
}

Expr *import_initialiser(Import *import, CXCursor variable)
{
    Expr *declare = new_expr(import, EXPR_DECLARE, variable);
    declare->decl = import_variable(import, variable);
    import_claim(import, variable);
    const CXCursor value = clang_Cursor_getVarDeclInitializer(variable);
    g_autoptr(GArray) children = import_children(variable);
    Expr *bounds = new_expr(import, EXPR_STATEMENT, clang_getNullCursor()), **tail = &bounds->child;
    for (guint i = 0; i < children->len; i++) {
        const CXCursor child = g_array_index(children, CXCursor, i);
        if (child.kind == CXCursor_ParmDecl) import_claim(import, child);
        if (!clang_isExpression(child.kind)) continue;
        const TokenId before = text_previous(import->text, import_written(import, child).first);
        const bool initialises = variable.kind == CXCursor_FieldDecl
                                     ? i + 1 == children->len && !text_among(import->text, before, "[ : < ,")
                                     : clang_hashCursor(child) == clang_hashCursor(value);
        if (initialises)
            declare->child = import_expr(import, child);
        else
            tail = append(tail, import_expr(import, child));
    }
    if (bounds->child) declare->object = bounds;
    if (declare->decl && declare->child && declare->decl->type->leaf == LEAF_INTEGER)
        syntax_prepend(import->syntax, &declare->decl->values, declare->child);
    return declare;
}

static void import_local_members(Import *import, CXCursor record)
{
    g_autoptr(GArray) members = import_children(record);
    for (guint i = 0; i < members->len; i++) import_claim(import, g_array_index(members, CXCursor, i));
    import_record(import, record);
}

/* In a macro, a type that is itself a macro is spelt elsewhere, so its place is found from the name's. */
static TokenId spelt_start(const Text *text, TokenId start, TokenId name)
{
    const TokenId macro = text_token(text, name)->macro;
    if (!macro || text_token(text, start)->macro == macro || !text_token(text, start)->macro) return start;
    TokenId id = 0, end = 0;
    text_macro_body(text, macro, &id, &end);
    for (start = id; id < name; id++)
        if (text_among(text, id, "; { }") || text_is(text, id - 1, "for")) start = id + 1;
    return start;
}

/* The declarators of one statement share the type that is written before the first. */
static Expr *import_declarations(Import *import, CXCursor statement)
{
    Expr *all = new_expr(import, EXPR_STATEMENT, statement), **tail = &all->child;
    g_autoptr(GArray) children = import_children(statement);
    for (guint i = 0; i < children->len; i++) {
        const CXCursor child = g_array_index(children, CXCursor, i);
        if (child.kind == CXCursor_VarDecl) {
            Expr *declare = import_initialiser(import, child);
            tail = append(tail, declare);
            const TokenId name = import_written(import, child).name;
            for (GSList *at = declare->decl ? declare->decl->written : NULL; at; at = at->next)
                if (((Written *)at->data)->name == name)
                    *(Written *)at->data = (Written){
                        all->first, spelt_start(import->text, all->spelt, import_claim(import, child)), name};
        } else if (child.kind == CXCursor_TypedefDecl || child.kind == CXCursor_TypeAliasDecl) {
            import_alias(import, child);
        } else if (child.kind == CXCursor_UnexposedDecl) { /* a structured binding */
            Expr *binding = new_expr(import, EXPR_OTHER, child);
            import_operands(import, child, binding);
            tail = append(tail, binding);
        } else if (child.kind == CXCursor_FunctionDecl) {
            import_declaration(import, child, all->first);
        } else if (child.kind == CXCursor_StructDecl || child.kind == CXCursor_UnionDecl) {
            import_local_members(import, child);
        }
    }
    return all;
}

/* A MemberRef names the field that the next expression initialises. */
static void import_operands(Import *import, CXCursor cursor, Expr *expr)
{
    g_autoptr(GArray) children = import_children(cursor);
    Expr **tail = &expr->child, *designated = NULL;
    for (guint i = 0; i < children->len; i++) {
        const CXCursor child = g_array_index(children, CXCursor, i);
        if (child.kind == CXCursor_MemberRef) {
            import_claim(import, child);
            if (!designated) tail = append(tail, designated = new_expr(import, EXPR_DESIGNATED, child));
            designated->decl = import_variable(import, clang_getCursorReferenced(child));
        } else if (child.kind == CXCursor_TypeRef || child.kind == CXCursor_TemplateRef) {
            expr->named_type = import_type(import, clang_getCursorType(child));
        } else if (child.kind == CXCursor_VarDecl) {
            tail = append(tail, import_initialiser(import, child));
        } else if (is_code(child) && designated) {
            designated->child = import_expr(import, child);
            designated = NULL;
        } else if (is_code(child)) {
            tail = append(tail, import_expr(import, child));
        }
    }
}

static void import_reference(Import *import, CXCursor cursor, Expr *expr)
{
    const CXCursor target = clang_getCursorReferenced(cursor);
    import_operands(import, cursor, expr);
    expr->word = import_claim(import, cursor);
    expr->name = import_name(import, cursor);
    if (expr->kind == EXPR_MEMBER) text_token(import->text, expr->last)->seen = true; /* as in blockIdx.x */
    if (import_is_function(target)) {
        expr->kind = EXPR_FUNCTION;
        expr->function = import_function(import, target);
    } else if (target.kind == CXCursor_VarDecl || target.kind == CXCursor_ParmDecl ||
               target.kind == CXCursor_FieldDecl) {
        expr->decl = import_variable(import, target);
        if (expr->decl) expr->decl->uses++;
        expr->is_number = expr->decl && expr->decl->is_number;
        if (expr->is_number) expr->number = expr->decl->number;
    }
    if (expr->child && (expr->kind == EXPR_NAME || cursor.kind == CXCursor_DeclRefExpr))
        expr->child = NULL; /* template arguments */
}

static bool is_argument(CXCursor call, CXCursor child)
{
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++)
        if (clang_hashCursor(clang_Cursor_getArgument(call, i)) == clang_hashCursor(child)) return true;
    return false;
}

/* Takes the function and the object out of the callee, so that every kind of call looks alike. */
static void resolve_callee(Expr *call)
{
    Expr *named = expr_plain(call->callee);
    if (named->kind != EXPR_FUNCTION) return;
    call->callee = named;
    call->function = named->function;
    if (!call->function->method) return;
    if (named->child) {
        call->object = g_steal_pointer(&named->child);
    } else if (call->child && named->type->leaf == LEAF_FUNCTION) { /* an operator */
        call->object = call->child;
        call->child = g_steal_pointer(&call->object->next);
    }
}

static void import_call(Import *import, CXCursor cursor, Expr *call)
{
    g_autoptr(GArray) children = import_children(cursor);
    const CXCursor target = clang_getCursorReferenced(cursor);
    const bool constructs = target.kind == CXCursor_Constructor;
    Expr **tail = &call->child;
    for (guint i = 0; i < children->len; i++) {
        const CXCursor child = g_array_index(children, CXCursor, i);
        if (!clang_isExpression(child.kind)) {
            call->named_type = call->type;
        } else if (is_argument(cursor, child)) {
            if (import_written(import, child).first)
                tail = append(tail, import_expr(import, child)); /* else a default */
        } else if (!constructs) {
            *(call->callee ? &call->launch : &call->callee) = import_expr(import, child);
        }
    }
    if (call->callee)
        resolve_callee(call);
    else if (constructs)
        call->function = import_function(import, target);
    else /* a copy that the compiler leaves out */
        call->kind = call->child ? EXPR_IMPLICIT : EXPR_OTHER;

    if (!call->function) return;
    call->name = call->function->name;
    Expr *argument = call->child;
    for (guint i = 0; argument && i < call->function->parameter_count; i++, argument = argument->next)
        if (call->function->source && call->function->parameters[i]->type->leaf == LEAF_INTEGER)
            syntax_prepend(import->syntax, &call->function->parameters[i]->values, argument);
}

static void import_range_for(Import *import, CXCursor cursor, Expr *loop)
{
    g_autoptr(GArray) children = import_children(cursor);
    Expr **tail = &loop->child;
    for (guint i = 0; i < children->len; i++) {
        const CXCursor child = g_array_index(children, CXCursor, i);
        if (child.kind == CXCursor_VarDecl) loop->decl = import_variable(import, child);
        if (is_code(child)) tail = append(tail, import_expr(import, child));
    }
}

static void import_closure(Import *import, CXCursor cursor, Expr *expr)
{
    Function *outer = import->function;
    if (!outer) { /* it has no function's text to be part of */
        expr->kind = EXPR_OTHER;
        return;
    }
    expr->function = import->function = import_lambda(import, cursor);
    import_operands(import, cursor, expr);
    import->function = outer;
}

static ExprKind kind_of(CXCursor cursor)
{
    switch (cursor.kind) {
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt: return EXPR_LOOP;
    case CXCursor_CXXForRangeStmt: return EXPR_RANGE_FOR;
    case CXCursor_ReturnStmt: return EXPR_RETURN;
    case CXCursor_DeclRefExpr: return EXPR_NAME;
    case CXCursor_MemberRefExpr: return EXPR_MEMBER;
    case CXCursor_CXXThisExpr: return EXPR_THIS;
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral: return EXPR_NUMBER;
    case CXCursor_StringLiteral: return EXPR_STRING;
    case CXCursor_ParenExpr: return EXPR_PAREN;
    case CXCursor_UnexposedExpr: return EXPR_IMPLICIT;
    case CXCursor_CStyleCastExpr:
    case CXCursor_CompoundLiteralExpr:
    case CXCursor_CXXStaticCastExpr:
    case CXCursor_CXXDynamicCastExpr:
    case CXCursor_CXXReinterpretCastExpr:
    case CXCursor_CXXConstCastExpr:
    case CXCursor_CXXFunctionalCastExpr: return EXPR_CAST;
    case CXCursor_UnaryOperator: return EXPR_UNARY;
    case CXCursor_BinaryOperator: return EXPR_BINARY;
    case CXCursor_CompoundAssignOperator: return EXPR_COMPOUND;
    case CXCursor_ConditionalOperator: return EXPR_CHOICE;
    case CXCursor_ArraySubscriptExpr: return EXPR_INDEX;
    case CXCursor_CallExpr: return EXPR_CALL;
    case CXCursor_CXXNewExpr: return EXPR_NEW;
    case CXCursor_CXXDeleteExpr: return EXPR_DELETE;
    case CXCursor_UnaryExpr: return EXPR_SIZEOF;
    case CXCursor_InitListExpr: return EXPR_LIST;
    case CXCursor_LambdaExpr: return EXPR_LAMBDA;
    case CXCursor_GCCAsmStmt: return EXPR_OTHER;
    default: return clang_isStatement(cursor.kind) ? EXPR_STATEMENT : EXPR_OTHER;
    }
}

/* Leaves the last operand as the only one. The others are bounds in the written type. */
static void keep_last_operand(Expr *expr)
{
    while (expr->child && expr->child->next) expr->child = expr->child->next;
}

static void note_operator(Import *import, CXCursor cursor, Expr *expr)
{
    expr->name = import_string(
        import, expr->kind == EXPR_UNARY
                    ? clang_getUnaryOperatorKindSpelling(clang_getCursorUnaryOperatorKind(cursor))
                    : clang_getBinaryOperatorKindSpelling(clang_getCursorBinaryOperatorKind(cursor)));
    if (expr->kind == EXPR_BINARY && g_str_equal(expr->name, "=")) expr->kind = EXPR_ASSIGN;
    Decl *target = expr_plain(expr->child)->decl;
    if (target && expr->kind == EXPR_UNARY && g_str_equal(expr->name, "&")) target->addressed = true;
    if (target && (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_COMPOUND) &&
        target->type->leaf == LEAF_INTEGER)
        syntax_prepend(import->syntax, &target->values, expr->child->next);
}

/* An UnexposedExpr is a conversion that the compiler added, or anything that libclang has no name for. */
static void classify_unexposed(Expr *expr)
{
    const Expr *child = expr->child;
    if (child && !child->next && child->kind == EXPR_DESIGNATED)
        *expr = *child;
    else if (!child || child->next || child->spelt != expr->spelt || child->first != expr->first)
        expr->kind = EXPR_OTHER;
}

static void refine(Import *import, CXCursor cursor, Expr *expr)
{
    switch (expr->kind) {
    case EXPR_NUMBER:
        expr->word = expr->spelt;
        expr->is_number = import_number(cursor, &expr->number);
        break;
    case EXPR_IMPLICIT: classify_unexposed(expr); break;
    case EXPR_UNARY:
    case EXPR_BINARY:
    case EXPR_COMPOUND: note_operator(import, cursor, expr); break;
    case EXPR_CAST:
    case EXPR_PAREN:
        keep_last_operand(expr);
        expr->name = cursor.kind == CXCursor_CXXFunctionalCastExpr ? "functional" : "";
        if (!expr->child) expr->kind = EXPR_OTHER;
        break;
    case EXPR_SIZEOF: keep_last_operand(expr); break;
    default: break;
    }
    /* The value of a macro such as (2.0 * M_PI) decides whether it fits in a float. */
    if (expr->kind != EXPR_NUMBER && expr->spelt != expr->first && type_is_value(expr->type, LEAF_DOUBLE))
        expr->is_number = import_number(cursor, &expr->number);
}

Expr *import_expr(Import *import, CXCursor cursor)
{
    if (cursor.kind == CXCursor_DeclStmt) return import_declarations(import, cursor);
    if (import->depth >= DEEPEST_NESTING) {
        Expr *opaque = new_expr(import, EXPR_OTHER, cursor);
        text_token(import->text, opaque->first)->seen = false;
        return opaque;
    }
    Expr *expr = new_expr(import, kind_of(cursor), cursor);
    import->depth++;
    switch (expr->kind) {
    case EXPR_NAME:
    case EXPR_MEMBER: import_reference(import, cursor, expr); break;
    case EXPR_CALL: import_call(import, cursor, expr); break;
    case EXPR_RANGE_FOR: import_range_for(import, cursor, expr); break;
    case EXPR_LAMBDA: import_closure(import, cursor, expr); break;
    default: import_operands(import, cursor, expr); refine(import, cursor, expr);
    }
    import->depth--;
    return expr;
}

Expr *import_body(Import *import, CXCursor function)
{
    Expr *body = new_expr(import, EXPR_STATEMENT, clang_getNullCursor());
    import_operands(import, function, body);
    return body;
}
