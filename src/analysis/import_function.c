/* Functions: their text, their instantiations and their bodies. */
#include "analysis/import.h"

bool import_is_function(CXCursor cursor)
{
    switch (cursor.kind) {
    case CXCursor_FunctionDecl:
    case CXCursor_FunctionTemplate:
    case CXCursor_CXXMethod:
    case CXCursor_Constructor:
    case CXCursor_Destructor:
    case CXCursor_ConversionFunction: return true;
    default: return false;
    }
}

bool import_is_class(CXCursor cursor)
{
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_ClassDecl ||
           cursor.kind == CXCursor_UnionDecl || cursor.kind == CXCursor_ClassTemplate ||
           cursor.kind == CXCursor_ClassTemplatePartialSpecialization;
}

/* A USR of C leaves out the types, which may differ between the project's programs. */
static const char *function_key(Import *import, CXCursor cursor, const char *prefix)
{
    g_autoptr(GString) doubles = g_string_new(NULL);
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++)
        g_string_append_c(doubles, type_has_doubles(import_type(
                                       import, clang_getCursorType(clang_Cursor_getArgument(cursor, i))))
                                       ? 'd'
                                       : '-');
    return syntax_string(import->syntax, "%s %s %s", prefix, import_key(import, cursor), doubles->str);
}

/* The declaration whose text an instantiation comes from. A specialisation has its own text. */
static CXCursor pattern_of(Import *import, CXCursor cursor)
{
    for (;;) {
        const CXCursor pattern = clang_getSpecializedCursorTemplate(cursor);
        const TokenId first = import_written(import, cursor).first;
        const bool specialisation =
            text_is(import->text, first, "template") && text_is(import->text, first + 2, ">");
        if (clang_Cursor_isNull(pattern) || specialisation) return cursor;
        cursor = pattern;
    }
}

static Source *source_of(Import *import, CXCursor pattern)
{
    const char *key = function_key(import, pattern, "source");
    Source *source = g_hash_table_lookup(import->entities, key);
    if (source) return source;
    source = syntax_alloc(import->syntax, sizeof *source);
    const CXCursor parent = clang_getCursorSemanticParent(pattern);
    const char *name = import_name(import, pattern);
    source->name = g_str_has_prefix(name, "operator")
                       ? name
                       : syntax_string(import->syntax, "%.*s", (int)strcspn(name, "<"), name);
    source->is_method = import_is_class(parent);
    source->qualified_name =
        source->is_method ? syntax_string(import->syntax, "%s::%s", import_name(import, parent), source->name)
                          : source->name;
    source->left = name_matches(import->request->leave_functions, source->name) ||
                   name_matches(import->request->leave_functions, source->qualified_name);
    g_hash_table_insert(import->entities, (char *)key, source);
    g_ptr_array_add(import->syntax->sources, source);
    return source;
}

static Declaration *describe_declaration(Import *import, CXCursor cursor)
{
    Declaration *declaration = syntax_alloc(import->syntax, sizeof *declaration);
    declaration->result = import_written(import, cursor);
    declaration->first = declaration->result.first;
    declaration->name = declaration->result.name;
    declaration->last = import_last_token(import, clang_getCursorExtent(cursor));
    declaration->definition = clang_isCursorDefinition(cursor);
    g_autoptr(GArray) children = import_children(cursor);
    declaration->parameters = syntax_alloc(import->syntax, children->len * sizeof(Written));
    for (guint i = 0; i < children->len; i++) {
        const CXCursor child = g_array_index(children, CXCursor, i);
        if (child.kind != CXCursor_ParmDecl) continue;
        import_claim(import, child);
        Written written = import_written(import, child);
        if (!*import_name(import, child)) written.name = 0;
        declaration->parameters[declaration->parameter_count++] = written;
    }
    return declaration;
}

static const char *first_error(const Text *text, const Declaration *declaration)
{
    for (TokenId id = declaration->first; id <= declaration->last; id++)
        if (text_token(text, id)->rejected) return text_token(text, id)->rejected;
    return NULL;
}

void import_declaration(Import *import, CXCursor cursor, TokenId top)
{
    Source *source = source_of(import, cursor);
    const TokenId name = import_written(import, cursor).name;
    Declaration *declaration = NULL;
    for (GSList *known = source->declarations; known; known = known->next)
        if (((Declaration *)known->data)->name == name) declaration = known->data;
    if (!declaration) {
        declaration = describe_declaration(import, cursor);
        declaration->top = top;
        declaration->order = import->declarations++;
        syntax_append(import->syntax, &source->declarations, declaration);
        if (declaration->definition) source->definition = declaration;
    }
    import_claim(import, cursor);
    if (!source->rejected) source->rejected = first_error(import->text, declaration);
    source->uncopied |= import_spelt_token(import, clang_getCursorLocation(cursor)) != name;
}

static Decl *new_decl(Import *import, Function *function, DeclKind kind, const char *name, CXType type)
{
    Decl *decl = syntax_alloc(import->syntax, sizeof *decl);
    *decl = (Decl){
        .kind = kind, .name = name, .type = import_type(import, type), .function = function, .defined = true};
    if (function->source) syntax_prepend(import->syntax, &function->source->locals, decl);
    return decl;
}

static void describe_signature(Import *import, CXCursor cursor, Function *function)
{
    const CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    function->parameter_count = MAX(clang_Cursor_getNumArguments(cursor), 0);
    function->parameters = syntax_alloc(import->syntax, function->parameter_count * sizeof(Decl *));
    for (guint i = 0; i < function->parameter_count; i++) {
        const CXCursor parameter = clang_Cursor_getArgument(cursor, i);
        /* The function's type has arrays as the pointers that they are. */
        const CXType adjusted =
            type.kind == CXType_FunctionProto ? clang_getArgType(type, i) : clang_getCursorType(parameter);
        function->parameters[i] =
            new_decl(import, function, DECL_PARAMETER, import_name(import, parameter), adjusted);
        function->parameters[i]->token = import_written(import, parameter).name;
    }
    function->result = new_decl(import, function, DECL_RESULT, "return", clang_getResultType(type));
    function->result->token = import_written(import, cursor).name;
    function->variadic = clang_Cursor_isVariadic(cursor);
}

static enum CXChildVisitResult read_attribute(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                              CXClientData data)
{
    Function *function = data;
    function->kernel |= cursor.kind == CXCursor_CUDAGlobalAttr;
    function->device |= cursor.kind == CXCursor_CUDAGlobalAttr || cursor.kind == CXCursor_CUDADeviceAttr;
    return CXChildVisit_Continue;
}

static const char *outermost_namespace(Import *import, CXCursor cursor)
{
    const char *name = "";
    for (; clang_isDeclaration(cursor.kind); cursor = clang_getCursorSemanticParent(cursor))
        if (cursor.kind == CXCursor_Namespace) name = import_name(import, cursor);
    return name;
}

static Function *new_function(Import *import, CXCursor cursor)
{
    Function *function = syntax_alloc(import->syntax, sizeof *function);
    const CXCursor parent = clang_getCursorSemanticParent(cursor);
    function->name = import_name(import, cursor);
    function->space = outermost_namespace(import, cursor);
    function->constructor = cursor.kind == CXCursor_Constructor;
    function->member = import_is_class(parent);
    function->method = function->member && !clang_CXXMethod_isStatic(cursor);
    function->is_virtual = clang_CXXMethod_isVirtual(cursor);
    function->is_template = !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor));
    if (import_is_class(parent) && import_is_ours(import, parent))
        function->record = import_record(import, parent);
    describe_signature(import, cursor, function);
    return function;
}

/* A function is the project's once one of its declarations is found there. */
static void adopt(Import *import, CXCursor cursor, Function *function)
{
    const CXCursor pattern = pattern_of(import, cursor);
    if (!import_is_ours(import, pattern) || clang_CXXMethod_isDefaulted(cursor)) return;
    Source *source = function->source = source_of(import, pattern);
    source->is_template = function->is_template = !clang_equalCursors(pattern, cursor);
    function->declared_outside = !import_is_ours(import, clang_getCanonicalCursor(pattern));
    if (function->is_template) {
        import_type_parameters(import, cursor, &function->type_parameters);
        for (GSList *at = function->record ? function->record->parameters : NULL; at; at = at->next)
            syntax_append(import->syntax, &function->type_parameters, at->data);
    }
    for (guint i = 0; i < function->parameter_count; i++)
        syntax_prepend(import->syntax, &source->locals, function->parameters[i]);
    syntax_prepend(import->syntax, &source->functions, function);
    if (function->record) syntax_prepend(import->syntax, &function->record->methods, function);
    g_ptr_array_add(import->syntax->functions, function);
}

/* A closure's call operator is read with the expression that makes it, not where it is called. */
static Function *lambda_of(const Record *closure)
{
    for (GSList *at = closure->methods; at; at = at->next)
        if (((Function *)at->data)->lambda) return at->data;
    return NULL;
}

Function *import_function(Import *import, CXCursor cursor)
{
    const CXCursor definition = clang_getCursorDefinition(cursor);
    const bool defined = !clang_Cursor_isNull(definition);
    if (defined) cursor = definition;
    Function *function = import_recall(import, cursor);
    if (function) return function;

    if (cursor.kind == CXCursor_CXXMethod && import_is_ours(import, cursor) &&
        g_str_equal(import_name(import, cursor), "operator()")) {
        function = lambda_of(import_record(import, clang_getCursorSemanticParent(cursor)));
        if (function) return function;
    }
    const char *key = function_key(import, cursor, "function");
    function = g_hash_table_lookup(import->entities, key);
    if (!function) {
        function = new_function(import, cursor);
        g_hash_table_insert(import->entities, (char *)key, function);
    }
    if (!function->source) adopt(import, cursor, function);
    import_remember(import, cursor, function);
    if (defined && function->source) g_array_append_val(import->pending, cursor);
    return function;
}

static enum CXChildVisitResult find_result_type(CXCursor cursor, CXCursor parent, CXClientData type)
{
    if (parent.kind == CXCursor_ReturnStmt) {
        *(CXType *)type = clang_getCursorType(cursor);
        return CXChildVisit_Break;
    }
    return cursor.kind == CXCursor_LambdaExpr ? CXChildVisit_Continue : CXChildVisit_Recurse;
}

Function *import_lambda(Import *import, CXCursor cursor)
{
    const CXCursor closure = clang_getTypeDeclaration(clang_getCursorType(cursor));
    Function *function = lambda_of(import_record(import, closure));
    const bool known = function != NULL;
    if (!known) {
        function = syntax_alloc(import->syntax, sizeof *function);
        *function = (Function){.name = "operator()",
                               .space = "",
                               .source = import->function->source,
                               .record = import_record(import, closure),
                               .method = true,
                               .lambda = describe_declaration(import, cursor)};
        function->parameters =
            syntax_alloc(import->syntax, function->lambda->parameter_count * sizeof(Decl *));
        CXType result = {0};
        clang_visitChildren(cursor, find_result_type, &result);
        function->result = new_decl(import, function, DECL_RESULT, "lambda.return", result);
        function->result->token = function->lambda->first;
        for (TokenId id = function->lambda->first;
             id < function->lambda->last && !text_is(import->text, id, "{"); id++)
            function->device |= strstr(text_token(import->text, id)->text, "__device__") ||
                                strstr(text_token(import->text, id)->text, "DEVICE");
        syntax_prepend(import->syntax, &function->record->methods, function);
        g_ptr_array_add(import->syntax->functions, function);
    }
    g_autoptr(GArray) children = import_children(cursor);
    for (guint i = 0, count = 0; i < children->len; i++) {
        const CXCursor child = g_array_index(children, CXCursor, i);
        if (child.kind != CXCursor_ParmDecl) continue;
        if (!known) {
            function->parameters[function->parameter_count++] = new_decl(
                import, function, DECL_PARAMETER, import_name(import, child), clang_getCursorType(child));
            function->parameters[count]->token = import_written(import, child).name;
        }
        import_remember(import, child, function->parameters[count++]);
    }
    return function;
}

static void import_definition(Import *import, CXCursor cursor)
{
    Function *function = import_recall(import, cursor);
    const TokenId name = import_written(import, cursor).name;
    const char *key =
        syntax_string(import->syntax, "body %p %u %d", (void *)function, name, import->device_view);
    clang_visitChildren(cursor, read_attribute, function);
    /* The methods of a local class or a closure have no text of their own, and so stay out of sight. */
    if (function->source->rejected || !function->source->definition || !name ||
        !g_hash_table_add(import->imported, (char *)key))
        return;

    for (guint i = 0; i < function->parameter_count; i++) {
        const CXCursor parameter = clang_Cursor_getArgument(cursor, i);
        function->parameters[i]->name = import_name(import, parameter);
        function->parameters[i]->token = import_written(import, parameter).name;
        import_remember(import, parameter, function->parameters[i]);
    }
    function->result->token = name;
    import->function = function;
    Expr *body = import_body(import, cursor);
    import->function = NULL;
    import_find_extents(import->text, body);
    syntax_append(import->syntax, &function->bodies, body);
}

void import_pending_bodies(Import *import)
{
    for (guint i = 0; i < import->pending->len; i++)
        import_definition(import, g_array_index(import->pending, CXCursor, i));
    g_array_set_size(import->pending, 0);
}
