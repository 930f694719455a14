/* Types and classes. */
#include "analysis/import.h"

static void describe_class(Import *import, CXType canonical, Type *type)
{
    const CXCursor declaration = clang_getTypeDeclaration(canonical);
    type->name = import_name(import, declaration);
    type->leaf = import_is_ours(import, declaration) ? LEAF_RECORD : LEAF_LIBRARY;
    if (type->leaf == LEAF_LIBRARY &&
        word_among(type->name, "double1 double2 double3 double4 double4_16a double4_32a")) {
        type->leaf = LEAF_VECTOR;
        type->lowers = true;
    }
    for (int i = 0; i < clang_Type_getNumTemplateArguments(canonical); i++) {
        const Type *argument = import_type(import, clang_Type_getTemplateArgumentAsType(canonical, i));
        type->lowers |= type_has_doubles(argument);
        if (!type->record) type->record = argument->record;
    }
    if (type->leaf == LEAF_RECORD) type->record = import_record(import, declaration);
}

static void describe_leaf(Import *import, CXType canonical, Type *type)
{
    switch (canonical.kind) {
    case CXType_Void: type->leaf = LEAF_VOID; break;
    case CXType_Bool: type->leaf = LEAF_BOOL; break;
    case CXType_Float:
        type->leaf = LEAF_FLOAT;
        type->lowers = (type->pointers || type->array) && import->request->levels & AMPT_NARROW_LEVELS;
        break;
    case CXType_Double:
        type->leaf = LEAF_DOUBLE;
        type->lowers = true;
        break;
    case CXType_Record: describe_class(import, canonical, type); break;
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
        type->leaf = LEAF_FUNCTION;
        type->lowers = type_has_doubles(import_type(import, clang_getResultType(canonical)));
        for (int i = 0; i < clang_getNumArgTypes(canonical); i++)
            type->lowers |= type_has_doubles(import_type(import, clang_getArgType(canonical, i)));
        break;
    default:
        if (canonical.kind == CXType_Enum ||
            (canonical.kind >= CXType_Char_U && canonical.kind <= CXType_Int128))
            type->leaf = LEAF_INTEGER;
    }
}

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

const Type *import_type(Import *import, CXType written)
{
    CXType canonical = clang_getCanonicalType(written);
    Type *type = g_hash_table_lookup(import->types, &canonical);
    if (type) return type;
    type = syntax_alloc(import->syntax, sizeof *type);
    g_hash_table_insert(import->types, g_memdup2(&canonical, sizeof canonical), type);

    type->reference = canonical.kind == CXType_LValueReference || canonical.kind == CXType_RValueReference;
    if (type->reference) canonical = clang_getPointeeType(canonical);
    type->constant = clang_isConstQualifiedType(canonical);
    type->decays = is_array(canonical);
    while (is_array(canonical) || canonical.kind == CXType_Pointer ||
           canonical.kind == CXType_MemberPointer) {
        type->array |= is_array(canonical);
        type->pointers += !is_array(canonical);
        canonical =
            is_array(canonical) ? clang_getArrayElementType(canonical) : clang_getPointeeType(canonical);
    }
    describe_leaf(import, canonical, type);
    return type;
}

/* libclang does not give a method's template arguments, so this finds the part of the signature that names
 * the parameter. The result has that part's doubles, and counts as more than a plain type. */
static const Type *type_from_signature(Import *import, CXCursor instance, const GArray *pattern,
                                       const char *name)
{
    CXType named = clang_getCursorResultType(instance);
    for (guint i = 0, index = 0; i < pattern->len; i++) {
        const CXCursor child = g_array_index(pattern, CXCursor, i);
        if (child.kind != CXCursor_ParmDecl) continue;
        const Written written = import_written(import, child);
        for (TokenId id = written.first; id <= written.name; id++)
            if (text_is(import->text, id, name))
                named = clang_getCursorType(clang_Cursor_getArgument(instance, index));
        index++;
    }
    Type *type = syntax_alloc(import->syntax, sizeof *type);
    *type = *import_type(import, named);
    type->reference = true;
    return type;
}

void import_type_parameters(Import *import, CXCursor instance, GSList **parameters)
{
    CXCursor pattern = clang_getSpecializedCursorTemplate(instance);
    const bool of_function = pattern.kind == CXCursor_FunctionTemplate;
    if (!of_function && pattern.kind != CXCursor_ClassTemplate) return;
    if (!clang_Cursor_isNull(clang_getCursorDefinition(pattern)))
        pattern = clang_getCursorDefinition(pattern);

    g_autoptr(GArray) children = import_children(pattern);
    int position = -1;
    for (guint i = 0; i < children->len; i++) {
        const CXCursor child = g_array_index(children, CXCursor, i);
        if (child.kind < CXCursor_TemplateTypeParameter || child.kind > CXCursor_TemplateTemplateParameter)
            continue;
        position++;
        const bool pack = text_is(import->text, import_written(import, child).name - 1, "...");
        const Type *type =
            of_function && instance.kind != CXCursor_FunctionDecl
                ? type_from_signature(import, instance, children, import_name(import, child))
                : import_type(import, of_function ? clang_Cursor_getTemplateArgumentType(instance, position)
                                                  : clang_Type_getTemplateArgumentAsType(
                                                        clang_getCursorType(instance), position));
        static const Type single = {LEAF_FLOAT, .lowers = true};
        if (instance.kind == CXCursor_FunctionDecl && type_is_value(type, LEAF_FLOAT) && !type->reference &&
            !type->constant && import->request->levels & AMPT_NARROW_LEVELS)
            type = &single;
        else if (!type_has_doubles(type) && !type->record && !pack)
            continue;
        TypeParameter *parameter = syntax_alloc(import->syntax, sizeof *parameter);
        *parameter = (TypeParameter){import_name(import, child), type, of_function ? position : -1, pack};
        syntax_append(import->syntax, parameters, parameter);
    }
}

static enum CXVisitorResult add_field(CXCursor field, CXClientData import)
{
    import_variable(import, field);
    return CXVisit_Continue;
}

static void describe_members(Import *import, CXCursor cursor, Record *record)
{
    const CXCursor pattern = clang_getSpecializedCursorTemplate(cursor);
    g_autoptr(GArray) children = import_children(clang_Cursor_isNull(pattern) ? cursor : pattern);
    for (guint i = 0; i < children->len; i++) {
        const CXCursor child = g_array_index(children, CXCursor, i);
        record->has_constructor |= child.kind == CXCursor_Constructor;
        Record *base = child.kind == CXCursor_CXXBaseSpecifier
                           ? import_type(import, clang_getCursorType(child))->record
                           : NULL;
        if (!base) continue;
        base->is_base = true;
        syntax_append(import->syntax, &record->bases, base);
    }
}

/* Not import_key(), since a struct's linkage differs between C and C++. All the closures of a template
 * can have one USR, so their place and their instantiation are added. */
static const char *record_key(Import *import, CXCursor cursor)
{
    const char *key = import_string(import, clang_getCursorUSR(cursor));
    const TokenId place = import_written(import, cursor).name;
    for (; *key && clang_isDeclaration(cursor.kind); cursor = clang_getCursorSemanticParent(cursor))
        if (import_is_function(cursor))
            key = syntax_string(import->syntax, "%s %u %s", key, place, import_key(import, cursor));
    return key;
}

Record *import_record(Import *import, CXCursor cursor)
{
    const CXCursor definition = clang_getCursorDefinition(cursor);
    const bool complete = !clang_Cursor_isNull(definition);
    if (complete) cursor = definition;
    Record *record = import_recall(import, cursor);
    if (record) return record;

    const char *key = record_key(import, cursor);
    record = *key ? g_hash_table_lookup(import->entities, key) : NULL;
    if (!record) {
        record = syntax_alloc(import->syntax, sizeof *record);
        const char *name = import_name(import, cursor);
        record->name = *name && !strchr(name, ' ') ? name : "unnamed";
        record->is_union = cursor.kind == CXCursor_UnionDecl;
        g_hash_table_insert(import->entities, (char *)key, record);
        g_ptr_array_add(import->syntax->records, record);
    }
    import_remember(import, cursor, record);
    if (complete && !record->token) {
        record->token = import_written(import, cursor).name;
        import_type_parameters(import, cursor, &record->parameters);
        describe_members(import, cursor, record);
    }
    clang_Type_visitFields(clang_getCursorType(cursor), add_field, import);
    return record;
}
