#include "analysis/text.h"

static void add_boundary(Text *text, guint offset)
{
    const Token boundary = {
        .text = ";", .begin = offset, .end = offset, .file = text->files->len - 1, .seen = true};
    g_array_append_val(text->tokens, boundary);
}

void text_init(Text *text)
{
    text->bytes = g_string_new(" "); /* so that offset 0 can mean nowhere */
    text->tokens = g_array_new(FALSE, FALSE, sizeof(Token));
    text->files = g_array_new(FALSE, FALSE, sizeof(TextFile));
    text->macros = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_slist_free);
    text->strings = g_string_chunk_new(1 << 16);
    const TextFile outside = {.path = ""};
    g_array_append_val(text->files, outside);
    add_boundary(text, 0);
}

void text_clear(Text *text)
{
    g_string_free(text->bytes, TRUE);
    g_array_unref(text->tokens);
    g_array_unref(text->files);
    g_hash_table_unref(text->macros);
    g_string_chunk_free(text->strings);
}

bool word_among(const char *word, const char *list)
{
    const size_t length = strlen(word);
    for (const char *at = list; length > 0 && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) return true;
    return false;
}

/* Whether the blank text in [begin, end) holds a line end that no backslash joins. */
static bool ends_line(const char *begin, const char *end)
{
    bool joined = false;
    for (const char *at = begin; at < end; at++) {
        if (*at == '\n' && !joined) return true;
        if (*at == '\n' || *at == '\\') joined = *at == '\\';
    }
    return false;
}

/* clang counts a backslash and line end right before a token as the start of that token. */
static guint skip_joins(const char *bytes, guint offset)
{
    while (bytes[offset] == '\\' && g_ascii_isspace(bytes[offset + 1]))
        for (offset++; g_ascii_isspace(bytes[offset]);) offset++;
    return offset;
}

static void add_tokens(Text *text, CXTranslationUnit unit, CXSourceRange range, guint base)
{
    CXToken *lexed = NULL;
    guint count = 0, previous_end = base;
    bool line_start = true, directive = false;
    g_autoptr(GString) spelling = g_string_new(NULL);
    clang_tokenize(unit, range, &lexed, &count);
    for (guint i = 0; i < count; i++) {
        const CXSourceRange extent = clang_getTokenExtent(unit, lexed[i]);
        Token token = {.file = text->files->len - 1};
        clang_getFileLocation(clang_getRangeStart(extent), NULL, &token.line, NULL, &token.begin);
        clang_getFileLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &token.end);
        token.begin += base;
        token.end += base;
        line_start |= ends_line(text->bytes->str + previous_end, text->bytes->str + token.begin);
        previous_end = token.end;
        if (clang_getTokenKind(lexed[i]) == CXToken_Comment) continue;

        const guint start = skip_joins(text->bytes->str, token.begin);
        g_string_append_len(g_string_truncate(spelling, 0), text->bytes->str + start, token.end - start);
        token.text = g_string_chunk_insert_const(text->strings, spelling->str);
        token.identifier = clang_getTokenKind(lexed[i]) == CXToken_Identifier ||
                           clang_getTokenKind(lexed[i]) == CXToken_Keyword;
        if (line_start) directive = g_str_equal(token.text, "#");
        token.directive = directive;
        const TokenId id = text->tokens->len;
        if (directive && !line_start)
            token.macro = text_is(text, id - 1, "define") && text_is(text, id - 2, "#")
                              ? id
                              : text_token(text, id - 1)->macro;
        line_start = false;
        g_array_append_val(text->tokens, token);
    }
    clang_disposeTokens(unit, lexed, count);
}

static void index_macro(Text *text, TokenId name)
{
    GSList *known = text_macros_named(text, name);
    GSList *all = g_slist_append(known, GUINT_TO_POINTER(name));
    if (!known) g_hash_table_insert(text->macros, (char *)text_token(text, name)->text, all);
}

/* No build compiles what is under `#if 0`, so the names there need not be kept as they are. */
static void read_directives(Text *text, const TextFile *file)
{
    guint disabled_depth = 0;
    for (TokenId id = file->first; id <= file->last; id++) {
        Token *token = text_token(text, id);
        token->seen = disabled_depth > 0;
        if (token->macro == id && !disabled_depth) index_macro(text, id);
        if (!token->directive || token->macro || !text_is(text, id - 1, "#")) continue;
        if (!disabled_depth)
            disabled_depth =
                text_is(text, id, "if") && text_is(text, id + 1, "0") && !text_is(text, id + 2, "||");
        else if (text_among(text, id, "if ifdef ifndef"))
            disabled_depth++;
        else if (text_is(text, id, "endif") || (disabled_depth == 1 && text_among(text, id, "else elif")))
            disabled_depth--;
    }
}

guint text_add_file(Text *text, CXTranslationUnit unit, CXFile file, const char *path, bool editable)
{
    size_t size = 0;
    const char *content = clang_getFileContents(unit, file, &size);
    TextFile added = {.path = g_string_chunk_insert(text->strings, path),
                      .begin = text->bytes->len,
                      .end = text->bytes->len + size,
                      .editable = editable};
    g_string_append_c(g_string_append_len(text->bytes, content, (gssize)size), '\0');
    g_array_set_size(text->files, text->files->len + 1);
    add_boundary(text, added.begin);
    added.first = text->tokens->len;
    add_tokens(text, unit,
               clang_getRange(clang_getLocationForOffset(unit, file, 0),
                              clang_getLocationForOffset(unit, file, size)),
               added.begin);
    added.last = text->tokens->len - 1;
    add_boundary(text, added.end);
    read_directives(text, &added);
    g_array_index(text->files, TextFile, text->files->len - 1) = added;
    return text->files->len - 1;
}

TokenId text_token_at(const Text *text, guint file, guint offset)
{
    const TextFile *within = &g_array_index(text->files, TextFile, file);
    TokenId low = within->first, high = within->last;
    while (low < high) {
        const TokenId middle = low + (high - low + 1) / 2;
        if (text_token(text, middle)->begin <= within->begin + offset)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

TokenId text_previous(const Text *text, TokenId id)
{
    if (id == 0) return 0;
    const bool directive = text_token(text, id)->directive;
    for (id--; !directive && text_token(text, id)->directive;) id--;
    return id;
}

/* How a token changes the depth of brackets. Angles count only where `angles` says that they are brackets. */
static int depth_change(const Token *token, bool angles)
{
    if (token->text[1] == '\0' && strchr(angles ? "([{<" : "([{", token->text[0])) return 1;
    if (token->text[1] == '\0' && strchr(angles ? ")]}>" : ")]}", token->text[0])) return -1;
    return angles && token->text[0] == '>' && token->text[1] == '>' ? -(int)strspn(token->text, ">") : 0;
}

TokenId text_closer(const Text *text, TokenId open)
{
    const bool angles = text_is(text, open, "<");
    int depth = 0;
    for (TokenId id = open; id <= text_file_of(text, open)->last; id++) {
        if (angles && text_is(text, id, ";")) break;
        if (angles && text_is(text, id, "(")) {
            id = text_closer(text, id);
            if (!id) break;
        } else if ((depth += depth_change(text_token(text, id), angles)) <= 0) {
            return id;
        }
    }
    return 0;
}

bool text_item(const Text *text, TokenId open, guint index, TokenId *first, TokenId *end)
{
    const bool angles = text_is(text, open, "<");
    const TokenId close = text_closer(text, open);
    int depth = 0;
    *first = open + 1;
    for (*end = *first; *end <= close; ++*end) {
        if (*end == close || (depth == 0 && text_is(text, *end, ","))) {
            if (index-- == 0) return *first < *end;
            *first = *end + 1;
        }
        depth += depth_change(text_token(text, *end), angles);
    }
    return false;
}

GSList *text_macros_named(const Text *text, TokenId id)
{
    return g_hash_table_lookup(text->macros, text_token(text, id)->text);
}

bool text_macro_has_parameters(const Text *text, TokenId macro)
{
    return macro && text_is(text, macro + 1, "(") &&
           text_token(text, macro + 1)->begin == text_token(text, macro)->end;
}

void text_macro_body(const Text *text, TokenId macro, TokenId *first, TokenId *end)
{
    *first = MAX(text_macro_has_parameters(text, macro) ? text_closer(text, macro + 1) : 0, macro) + 1;
    for (*end = *first; text_token(text, *end)->macro == macro;) ++*end;
}

int text_macro_parameter(const Text *text, TokenId id)
{
    const Token *token = text_token(text, id);
    if (!text_macro_has_parameters(text, token->macro)) return -1;
    TokenId first = 0, end = 0;
    for (int i = 0; text_item(text, token->macro + 1, i, &first, &end); i++)
        if (text_is(text, first, token->text)) return i;
    return -1;
}
