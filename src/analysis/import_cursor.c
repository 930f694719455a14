/* Names, places and identities of cursors. */
#include "analysis/import.h"

const char *import_string(Import *import, CXString string)
{
    const char *text = clang_getCString(string);
    const char *kept = g_string_chunk_insert_const(import->text->strings, text ? text : "");
    clang_disposeString(string);
    return kept;
}

const char *import_name(Import *import, CXCursor cursor)
{
    return import_string(import, clang_getCursorSpelling(cursor));
}

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent G_GNUC_UNUSED, CXClientData children)
{
    g_array_append_val((GArray *)children, cursor);
    return CXChildVisit_Continue;
}

GArray *import_children(CXCursor cursor)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    clang_visitChildren(cursor, collect, children);
    return children;
}

static TokenId token_in(Import *import, CXFile file, guint offset)
{
    const guint index = GPOINTER_TO_UINT(g_hash_table_lookup(import->files, file));
    return index ? text_token_at(import->text, index, offset) : 0;
}

TokenId import_token(Import *import, CXSourceLocation location)
{
    CXFile file = NULL;
    guint offset = 0;
    clang_getFileLocation(location, &file, NULL, NULL, &offset);
    return token_in(import, file, offset);
}

TokenId import_spelt_token(Import *import, CXSourceLocation location)
{
    CXFile file = NULL;
    guint offset = 0;
    clang_getSpellingLocation(location, &file, NULL, NULL, &offset);
    return token_in(import, file, offset);
}

TokenId import_last_token(Import *import, CXSourceRange range)
{
    CXFile file = NULL, spelt_file = NULL;
    guint offset = 0, spelt_offset = 0;
    clang_getFileLocation(clang_getRangeEnd(range), &file, NULL, NULL, &offset);
    clang_getSpellingLocation(clang_getRangeEnd(range), &spelt_file, NULL, NULL, &spelt_offset);
    if (file == spelt_file && offset == spelt_offset) return token_in(import, file, offset ? offset - 1 : 0);

    /* It ends in a macro that is another macro's argument, and libclang gives that macro's name. */
    const TokenId name = token_in(import, file, offset);
    return name && text_is(import->text, name + 1, "(") ? text_closer(import->text, name + 1) : name;
}

bool import_is_ours(Import *import, CXCursor cursor)
{
    CXFile file = NULL;
    clang_getFileLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, NULL);
    return g_hash_table_contains(import->files, file);
}

TokenId import_claim(Import *import, CXCursor cursor)
{
    const CXSourceLocation location = clang_getCursorLocation(cursor);
    text_token(import->text, import_token(import, location))->seen = true;
    return import_spelt_token(import, location);
}

Written import_written(Import *import, CXCursor cursor)
{
    const CXSourceLocation start = clang_getRangeStart(clang_getCursorExtent(cursor));
    return (Written){.first = import_token(import, start),
                     .spelt = import_spelt_token(import, start),
                     .name = import_token(import, clang_getCursorLocation(cursor))};
}

bool import_number(CXCursor cursor, double *number)
{
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (!result) return false;
    const CXEvalResultKind kind = clang_EvalResult_getKind(result);
    if (kind == CXEval_Float) *number = clang_EvalResult_getAsDouble(result);
    if (kind == CXEval_Int)
        *number = clang_EvalResult_isUnsignedInt(result) ? (double)clang_EvalResult_getAsUnsigned(result)
                                                         : (double)clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return kind == CXEval_Float || kind == CXEval_Int;
}

const char *import_key(Import *import, CXCursor cursor)
{
    const char *usr = import_string(import, clang_getCursorUSR(cursor));
    const enum CXLinkageKind linkage = clang_getCursorLinkage(cursor);
    if (*usr && linkage == CXLinkage_External) return usr;

    /* A USR names only a file's last component, and some things have none. */
    const CXSourceLocation first = clang_getCursorLocation(clang_getCanonicalCursor(cursor));
    return syntax_string(import->syntax, "%s %u", usr, import_token(import, first));
}

static guint hash_cursor(gconstpointer cursor)
{
    return clang_hashCursor(*(const CXCursor *)cursor);
}

static gboolean equal_cursors(gconstpointer a, gconstpointer b)
{
    return clang_equalCursors(*(const CXCursor *)a, *(const CXCursor *)b) != 0;
}

GHashTable *import_cursor_table(void)
{
    return g_hash_table_new_full(hash_cursor, equal_cursors, g_free, NULL);
}

void *import_recall(Import *import, CXCursor cursor)
{
    return g_hash_table_lookup(import->cursors, &cursor);
}

void import_remember(Import *import, CXCursor cursor, void *entity)
{
    g_hash_table_insert(import->cursors, g_memdup2(&cursor, sizeof cursor), entity);
}
