/* Shared by the files that turn libclang's cursors into the syntax. */
#pragma once

#include "analysis/syntax.h"

typedef struct {
    Syntax *syntax;
    Text *text;
    const AmptAnalysisRequest *request;
    GHashTable *paths;    /* real path -> file index */
    GHashTable *entities; /* key -> Source, Function, Record or Decl, for all units */
    GHashTable *imported; /* the keys of bodies and initialisers that are done */

    guint declarations;

    /* For the unit being read. */
    CXTranslationUnit unit;
    bool device_view;
    GHashTable *files;   /* CXFile -> file index */
    GHashTable *types;   /* CXType -> Type */
    GHashTable *cursors; /* CXCursor -> Function, Record or Decl */
    GArray *pending;     /* of CXCursor: definitions whose bodies are still to be read */

    /* For the body being read. */
    Function *function;
    guint depth;
} Import;

/* import_flags.c: clang's arguments for a compile line. *cuda says whether it has device code. */
GPtrArray *import_flags(const AmptCompileLine *line, bool *cuda);

/* import_cursor.c */
const char *import_string(Import *import, CXString string);
const char *import_name(Import *import, CXCursor cursor);
GArray *import_children(CXCursor cursor);

/* The token at a location: where it stands in the file, or where it is spelt if a macro brings it. */
TokenId import_token(Import *import, CXSourceLocation location);
TokenId import_spelt_token(Import *import, CXSourceLocation location);
TokenId import_last_token(Import *import, CXSourceRange range);
bool import_is_ours(Import *import, CXCursor cursor);

/* Notes that the cursor's name is accounted for, and returns where it is spelt. */
TokenId import_claim(Import *import, CXCursor cursor);
Written import_written(Import *import, CXCursor cursor);
bool import_number(CXCursor cursor, double *number);

/* Names a declaration alike in every unit. */
const char *import_key(Import *import, CXCursor cursor);
void *import_recall(Import *import, CXCursor cursor);
void import_remember(Import *import, CXCursor cursor, void *entity);
GHashTable *import_cursor_table(void);

/* import_type.c */
const Type *import_type(Import *import, CXType type);
Record *import_record(Import *import, CXCursor cursor);
void import_type_parameters(Import *import, CXCursor instance, GSList **parameters);

/* import_decl.c */
Decl *import_variable(Import *import, CXCursor cursor);
void import_alias(Import *import, CXCursor cursor);
void import_global(Import *import, CXCursor cursor);

/* import_function.c */
bool import_is_function(CXCursor cursor);
bool import_is_class(CXCursor cursor);
Function *import_function(Import *import, CXCursor cursor);
Function *import_lambda(Import *import, CXCursor cursor);
void import_declaration(Import *import, CXCursor cursor, TokenId top);
void import_pending_bodies(Import *import);

/* import_expr.c */
Expr *import_expr(Import *import, CXCursor cursor);
Expr *import_initialiser(Import *import, CXCursor variable);
Expr *import_body(Import *import, CXCursor function);

/* import_extent.c: sets `whole` throughout a tree. */
void import_find_extents(Text *text, Expr *root);
