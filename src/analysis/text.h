/* The project's files as one text and one run of tokens, with directives and skipped code included. */
#pragma once

#include <clang-c/Index.h>
#include <glib.h>
#include <stdbool.h>

/* An index into Text.tokens. 0 is no token, and a `;` of no length stands on both sides of each file. */
typedef guint TokenId;

typedef struct {
    const char *text;
    const char *rejected; /* the error that clang reported here */
    guint begin, end;     /* in Text.bytes */
    guint line, file;
    TokenId macro; /* the name in the #define that this token is part of */
    guint marks;   /* how many nodes of the body being imported come from here */
    bool identifier;
    bool directive;
    bool seen; /* a syntax node accounts for it */

    bool in_alias; /* part of a typedef or a using declaration */
} Token;

typedef struct {
    const char *path; /* relative to the root, if under it */
    guint begin, end;
    TokenId first, last;
    bool editable;
    bool beyond_cuda; /* something else than CUDA C++14 or later is compiled from it */
} TextFile;

typedef struct {
    GString *bytes;
    GArray *tokens;     /* of Token */
    GArray *files;      /* of TextFile */
    GHashTable *macros; /* name -> GSList of TokenId, one for each definition */
    GStringChunk *strings;
} Text;

void text_init(Text *text);
void text_clear(Text *text);

/* Returns the file's index. */
guint text_add_file(Text *text, CXTranslationUnit unit, CXFile file, const char *path, bool editable);

/* The last token of the file that begins at or before `offset`. */
TokenId text_token_at(const Text *text, guint file, guint offset);

static inline Token *text_token(const Text *text, TokenId id)
{
    return &g_array_index(text->tokens, Token, id);
}

static inline const TextFile *text_file_of(const Text *text, TokenId id)
{
    return &g_array_index(text->files, TextFile, text_token(text, id)->file);
}

static inline bool text_is(const Text *text, TokenId id, const char *word)
{
    return id < text->tokens->len && strcmp(text_token(text, id)->text, word) == 0;
}

/* Whether `word` is one of the words in `list`, which single spaces separate. */
bool word_among(const char *word, const char *list);

static inline bool text_among(const Text *text, TokenId id, const char *list)
{
    return id < text->tokens->len && word_among(text_token(text, id)->text, list);
}

/* Whether any of the tokens [first, end) is in the list. */
static inline bool text_holds(const Text *text, TokenId first, TokenId end, const char *list)
{
    while (first < end && !text_among(text, first, list)) first++;
    return first < end;
}

/* The token before `id`, leaving out directives unless `id` is in one. */
TokenId text_previous(const Text *text, TokenId id);

/* The bracket that closes the `(`, `[`, `{` or `<` at `open`, or 0. */
TokenId text_closer(const Text *text, TokenId open);

/* Finds the tokens [*first, *end) of one comma-separated item in the brackets at `open`. */
bool text_item(const Text *text, TokenId open, guint index, TokenId *first, TokenId *end);

/* The definitions of the macro that `id` names, as a list of their name tokens. */
GSList *text_macros_named(const Text *text, TokenId id);
bool text_macro_has_parameters(const Text *text, TokenId macro);
void text_macro_body(const Text *text, TokenId macro, TokenId *first, TokenId *end);

/* If `id` is a parameter of the macro that it stands in, which one; otherwise -1. */
int text_macro_parameter(const Text *text, TokenId id);
