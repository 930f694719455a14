/* Where the text of the function being walked can be edited, and whose the edit is. */
#include "analysis/flow.h"

G_STATIC_ASSERT(sizeof(void *) >= sizeof(guint64));

void *flow_key(guint high, guint low)
{
    /* GLib hashes a pointer by its low half, so that half depends on both numbers. */
    return GSIZE_TO_POINTER((gsize)high << 32 | (low + high * 0x9E3779B1U));
}

AmptSpan flow_span(const Flow *flow, TokenId first, TokenId last)
{
    return (AmptSpan){text_token(flow->text, first)->begin, text_token(flow->text, last)->end};
}

bool flow_can_edit(const Flow *flow, TokenId token)
{
    return text_file_of(flow->text, token)->editable && !(flow->function && flow->function->source->left);
}

/* Text that several instances share cannot take an edit that only one of them needs. */
static bool has_own_text(const Flow *flow, TokenId token)
{
    return flow_can_edit(flow, token) && !text_token(flow->text, token)->directive &&
           (!flow->function || flow->function->source->sharing != SHARING_GENERIC);
}

bool flow_can_wrap(const Flow *flow, const Expr *expr)
{
    return expr->whole && has_own_text(flow, expr->first);
}

bool flow_can_rename(const Flow *flow, const Expr *call)
{
    const TokenId name = call->callee->word;
    return flow->function && has_own_text(flow, name) && text_is(flow->text, name, call->name) &&
           !text_is(flow->text, name - 1, "::");
}

static const Declaration *declaration_around(const Flow *flow, TokenId token)
{
    for (GSList *at = flow->function ? flow->function->source->declarations : NULL; at; at = at->next) {
        const Declaration *declaration = at->data;
        if (declaration->first <= token && token <= declaration->last) return declaration;
    }
    return NULL;
}

AmptInstance flow_owner(const Flow *flow, TokenId token)
{
    return flow->instance->id && !text_token(flow->text, token)->directive && declaration_around(flow, token)
               ? flow->instance->id
               : 0;
}

/* The start of the first line after the code that precedes a token, so above the token's comment. */
static guint line_above(const Text *text, TokenId top)
{
    const char *bytes = text->bytes->str;
    const guint limit = text_token(text, top)->begin;
    if (top == text_file_of(text, top)->first) return limit;
    for (guint at = text_token(text, top - 1)->end; at < limit; at++) {
        if (bytes[at] == '\n') return at + 1;
        if (bytes[at] == '/' && bytes[at + 1] == '/') at += strcspn(bytes + at, "\n") - 1;
        if (bytes[at] == '/' && bytes[at + 1] == '*') at = strstr(bytes + at + 2, "*/") + 1 - bytes;
    }
    return limit;
}

guint flow_top(const Flow *flow)
{
    return line_above(flow->text, flow->function->source->definition->top);
}

/* Below the system headers that it begins with, which a replayed build reads only once. */
guint flow_file_top(const Text *text, const TextFile *file)
{
    TokenId id = file->first;
    while (text_is(text, id, "#") && ((text_is(text, id + 1, "include") && text_is(text, id + 2, "<")) ||
                                      text_is(text, id + 2, "once"))) {
        const guint line = text_token(text, id)->line;
        while (id <= file->last && text_token(text, id)->line == line) id++;
    }
    return id > file->last ? file->end : line_above(text, id);
}

const char *flow_source(const Flow *flow, TokenId first, TokenId last)
{
    const AmptSpan span = flow_span(flow, first, last);
    return syntax_string(flow->syntax, "%.*s", (int)(span.end - span.begin),
                         flow->text->bytes->str + span.begin);
}

const char *flow_keep(const Flow *flow, const char *string)
{
    return g_string_chunk_insert_const(flow->program->strings, string);
}
