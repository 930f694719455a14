/* Parses each compile line and finds the project's declarations in it. */
#include "ampt/error.h"
#include "analysis/import.h"

#include <stdlib.h>

typedef struct {
    Import *import;
    const char *root; /* real, and with a final slash */
    const AmptCompileLine *line;
    GHashTable *owner_files;
    GArray *instantiations; /* of CXCursor */
    bool has_device_view, beyond_cuda;
} Unit;

static bool mentions(const Text *text, guint file, const char *word)
{
    const TextFile *within = &g_array_index(text->files, TextFile, file);
    return g_strstr_len(text->bytes->str + within->begin, within->end - within->begin, word) != NULL;
}

/* A source file outside the root cannot be edited, but it can use what the root declares. */
static void add_file(CXFile file, CXSourceLocation *stack G_GNUC_UNUSED, unsigned depth, CXClientData data)
{
    Unit *unit = data;
    Import *import = unit->import;
    g_autofree char *absolute =
        g_canonicalize_filename(import_string(import, clang_getFileName(file)), unit->line->directory);
    g_autofree char *real = realpath(absolute, NULL);
    const bool inside = real && g_str_has_prefix(real, unit->root);
    if (!real || (!inside &&
                  (depth > 0 || !clang_File_isEqual(file, clang_getFile(import->unit, unit->line->source)))))
        return;

    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(import->paths, real));
    if (!index) {
        const char *path = inside ? real + strlen(unit->root) : real;
        const bool editable = g_hash_table_contains(unit->owner_files, path) &&
                              !name_matches(import->request->leave_files, path);
        index = text_add_file(import->text, import->unit, file, path, editable);
        g_hash_table_insert(import->paths, g_strdup(real), GUINT_TO_POINTER(index));
    }
    g_hash_table_insert(import->files, file, GUINT_TO_POINTER(index));
    g_array_index(import->text->files, TextFile, index).beyond_cuda |= unit->beyond_cuda;
    unit->has_device_view |= mentions(import->text, index, "__CUDA_ARCH__");
}

static void mark_rejected(Import *import)
{
    CXDiagnosticSet all = clang_getDiagnosticSetFromTU(import->unit);
    for (guint i = 0; i < clang_getNumDiagnosticsInSet(all); i++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(all, i);
        const TokenId token = import_token(import, clang_getDiagnosticLocation(diagnostic));
        if (token && clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            text_token(import->text, token)->rejected =
                import_string(import, clang_getDiagnosticSpelling(diagnostic));
    }
}

static bool gave_up(CXTranslationUnit unit)
{
    CXDiagnosticSet all = clang_getDiagnosticSetFromTU(unit);
    for (guint i = 0; i < clang_getNumDiagnosticsInSet(all); i++)
        if (clang_getDiagnosticSeverity(clang_getDiagnosticInSet(all, i)) == CXDiagnostic_Fatal) return true;
    return false;
}

typedef struct {
    Import *import;
    TokenId top;
    bool in_template;
} Scope;

static bool is_scope(CXCursor cursor)
{
    switch (cursor.kind) {
    case CXCursor_Namespace:
    case CXCursor_LinkageSpec:
    case CXCursor_UnexposedDecl:
    case CXCursor_FriendDecl:
    case CXCursor_StructDecl:
    case CXCursor_ClassDecl:
    case CXCursor_UnionDecl:
    case CXCursor_ClassTemplate:
    case CXCursor_ClassTemplatePartialSpecialization: return true;
    default: return false;
    }
}

static bool is_dependent(CXCursor cursor)
{
    for (; clang_isDeclaration(cursor.kind); cursor = clang_getCursorSemanticParent(cursor))
        if (cursor.kind >= CXCursor_FunctionTemplate &&
            cursor.kind <= CXCursor_ClassTemplatePartialSpecialization)
            return true;
    return false;
}

/* The project's overloads compete with a library's, and its types may be a library's names for double. */
static enum CXChildVisitResult note_library_name(Import *import, CXCursor cursor)
{
    if (import_is_function(cursor))
        g_hash_table_add(import->syntax->library_names, (char *)import_name(import, cursor));
    if (cursor.kind == CXCursor_TypedefDecl || cursor.kind == CXCursor_TypeAliasDecl) {
        const char *plain = type_plain_name(import_type(import, clang_getTypedefDeclUnderlyingType(cursor)));
        if (plain)
            g_hash_table_insert(import->syntax->outside_types, (char *)import_name(import, cursor),
                                (char *)plain);
    }
    return cursor.kind == CXCursor_LinkageSpec ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Scope scope = *(const Scope *)data;
    Import *import = scope.import;
    if (!import_is_ours(import, cursor)) return note_library_name(import, cursor);
    const TokenId first = import_written(import, cursor).first;
    if (parent.kind == CXCursor_TranslationUnit ||
        text_token(import->text, scope.top)->file != text_token(import->text, first)->file)
        scope.top = first;
    scope.in_template |= is_dependent(cursor);

    if (cursor.kind == CXCursor_ClassTemplate)
        g_hash_table_add(import->syntax->templates, (char *)import_name(import, cursor));
    if (cursor.kind == CXCursor_ClassTemplatePartialSpecialization)
        g_hash_table_add(import->syntax->specialised, (char *)import_name(import, cursor));
    if (clang_isDeclaration(cursor.kind)) import_claim(import, cursor);
    if (is_scope(cursor)) {
        clang_visitChildren(cursor, visit, &scope);
    } else if (import_is_function(cursor)) {
        import_declaration(import, cursor, scope.top);
        if (!scope.in_template) import_function(import, cursor);
    } else if (cursor.kind == CXCursor_TypedefDecl || cursor.kind == CXCursor_TypeAliasDecl) {
        import_alias(import, cursor);
    } else if ((cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_FieldDecl) && !scope.in_template) {
        import_global(import, cursor);
    }
    return CXChildVisit_Continue;
}

static guint hash_type(gconstpointer type)
{
    return g_direct_hash(((const CXType *)type)->data[0]);
}

static gboolean equal_types(gconstpointer a, gconstpointer b)
{
    return clang_equalTypes(*(const CXType *)a, *(const CXType *)b) != 0;
}

static void read_unit(Unit *unit)
{
    Import *import = unit->import;
    g_autoptr(GHashTable) files = import->files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) types = import->types = g_hash_table_new_full(hash_type, equal_types, g_free, NULL);
    g_autoptr(GHashTable) cursors = import->cursors = import_cursor_table();
    g_autoptr(GArray) pending = import->pending = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    clang_getInclusions(import->unit, add_file, unit);
    mark_rejected(import);
    Scope scope = {.import = import};
    clang_visitChildren(clang_getTranslationUnitCursor(import->unit), visit, &scope);
    import_pending_bodies(import);
    for (guint i = 0; i < unit->instantiations->len; i++) {
        const CXCursor cursor = g_array_index(unit->instantiations, CXCursor, i);
        if (import_is_ours(import, cursor) && !is_dependent(cursor)) import_function(import, cursor);
    }
    import_pending_bodies(import);
}

static void note_definitions(Syntax *syntax, const GPtrArray *flags)
{
    for (guint i = 1; i < flags->len; i++) {
        const char *definition = flags->pdata[i], *value = strchr(definition, '=');
        if (value && g_str_equal(flags->pdata[i - 1], "-D"))
            g_hash_table_insert(syntax->outside_types,
                                (char *)syntax_string(syntax, "%.*s", (int)(value - definition), definition),
                                (char *)syntax_string(syntax, "%s", value + 1));
    }
}

/* No cursor leads to an explicit instantiation, but the indexer names it for each reference in its body. */
static void note_instantiation(CXClientData data, const CXIdxEntityRefInfo *reference)
{
    const CXCursor function = reference->container->cursor;
    if (import_is_function(function) && !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(function)) &&
        !clang_Location_isInSystemHeader(clang_getCursorLocation(function)))
        g_array_append_val(((Unit *)data)->instantiations, function);
}

static bool read_view(Unit *unit, CXIndex index, GPtrArray *flags, GError **error)
{
    Import *import = unit->import;
    /* Unlike the plain parser, the indexer can skip the bodies in system headers, which are most of the work.
     */
    CXIndexAction action = clang_IndexAction_create(index);
    IndexerCallbacks callbacks = {.indexEntityReference = note_instantiation};
    g_autoptr(GArray) instantiations = unit->instantiations = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    clang_indexSourceFile(action, unit, &callbacks, sizeof callbacks,
                          CXIndexOpt_SkipParsedBodiesInSession | CXIndexOpt_IndexFunctionLocalSymbols |
                              CXIndexOpt_IndexImplicitTemplateInstantiations,
                          unit->line->source, (const char *const *)flags->pdata, (int)flags->len, NULL, 0,
                          &import->unit, CXTranslationUnit_None);
    clang_IndexAction_dispose(action);
    /* But only the plain parser goes on after a header that it cannot find. */
    if (import->unit && gave_up(import->unit)) {
        g_array_set_size(instantiations, 0);
        clang_disposeTranslationUnit(import->unit);
        import->unit =
            clang_parseTranslationUnit(index, unit->line->source, (const char *const *)flags->pdata,
                                       (int)flags->len, NULL, 0, CXTranslationUnit_KeepGoing);
    }
    if (!import->unit)
        return ampt_fail(
            error, AMPT_ERROR_ANALYSIS,
            "libclang could not parse %s; check that it supports this compiler's language options",
            unit->line->source);
    read_unit(unit);
    clang_disposeTranslationUnit(import->unit);
    return true;
}

/* The device's view differs from the host's only where __CUDA_ARCH__ is tested. */
static bool read_line(Unit *unit, CXIndex index, GError **error)
{
    bool cuda = false;
    g_autoptr(GPtrArray) flags = import_flags(unit->line, &cuda);
    note_definitions(unit->import->syntax, flags);
    unit->beyond_cuda = !cuda;
    for (guint i = 0; i < flags->len; i++)
        unit->beyond_cuda |= g_regex_match_simple("^-std=.*\\+\\+(98|0.|11)$", flags->pdata[i], 0, 0);
    if (cuda) g_ptr_array_add(flags, g_strdup("--cuda-host-only"));
    unit->import->device_view = false;
    if (!read_view(unit, index, flags, error)) return false;
    if (!cuda || !unit->has_device_view) return true;
    g_ptr_array_add(flags, g_strdup("--cuda-device-only")); /* the last one holds */
    unit->import->device_view = true;
    return read_view(unit, index, flags, error);
}

bool syntax_import(Syntax *syntax, const AmptAnalysisRequest *request, GError **error)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) entities = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) imported = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) owner_files = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **path = request->owner_files; *path; path++) g_hash_table_add(owner_files, *path);
    g_autofree char *real_root = realpath(request->root, NULL);
    g_autofree char *root = g_strconcat(real_root ? real_root : request->root, "/", NULL);
    Import import = {.syntax = syntax,
                     .text = &syntax->text,
                     .request = request,
                     .paths = paths,
                     .entities = entities,
                     .imported = imported};

    CXIndex index = clang_createIndex(0, 0);
    bool parsed = true;
    for (guint i = 0; parsed && i < request->lines->len; i++) {
        Unit unit = {
            .import = &import, .root = root, .line = request->lines->pdata[i], .owner_files = owner_files};
        parsed = read_line(&unit, index, error);
    }
    clang_disposeIndex(index);
    return parsed;
}
