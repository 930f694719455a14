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

/* The start of the first line after the code that precedes the function, so above the function's comment. */
guint flow_top(const Flow *flow)
{
    const TokenId top = flow->function->source->definition->top;
    const char *bytes = flow->text->bytes->str;
    const guint limit = text_token(flow->text, top)->begin;
    if (top == text_file_of(flow->text, top)->first) return limit;
    for (guint at = text_token(flow->text, top - 1)->end; at < limit; at++) {
        if (bytes[at] == '\n') return at + 1;
        if (bytes[at] == '/' && bytes[at + 1] == '/') at += strcspn(bytes + at, "\n") - 1;
        if (bytes[at] == '/' && bytes[at + 1] == '*') at = strstr(bytes + at + 2, "*/") + 1 - bytes;
    }
    return limit;
}
