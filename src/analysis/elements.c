/* An element that is stored in 16 bits is an object that converts to float and takes assignments. This finds
 * the uses for which that is not enough: those get a cast, or keep their array wider. */
#include "analysis/flow.h"

static bool is_assignment(const Expr *expr)
{
    return expr->kind == EXPR_ASSIGN || expr->kind == EXPR_COMPOUND;
}

static bool is_deduced(const Text *text, const Decl *decl)
{
    for (const GSList *at = decl ? decl->written : NULL; at; at = at->next) {
        const Written *written = at->data;
        if (text_holds(text, written->first, written->name, "auto decltype")) return true;
    }
    return !decl;
}

/* Whether the built-in conversions are all that is applied to the value. */
static bool converts(const Text *text, const Expr *value)
{
    const Expr *user = value->parent;
    while (user && (user->kind == EXPR_PAREN || user->kind == EXPR_IMPLICIT)) user = user->parent;
    if (!user) return false;
    if (user->kind == EXPR_DECLARE) return !is_deduced(text, user->decl);
    return (user->kind == EXPR_BINARY && !g_str_equal(user->name, ",")) || user->kind == EXPR_UNARY ||
           user->kind == EXPR_CAST || is_assignment(user);
}

static bool is_compared_by_reference(const Expr *user)
{
    return user && user->kind == EXPR_CALL && math_is_library(user) &&
           word_among(user->name, "min max clamp") &&
           !(user->parent && (user->parent->kind == EXPR_DECLARE || user->parent->kind == EXPR_UNARY));
}

static const Expr *user_of(const Expr *expr)
{
    const Expr *user = expr->parent;
    while (user && user->kind == EXPR_PAREN) user = user->parent;
    return user;
}

/* Reading a value drops its `const`, and binding a reference adds one. */
static bool reads(const Expr *user)
{
    return user && user->kind == EXPR_IMPLICIT && !user->type->constant;
}

/* Whether the place is only read, if need be after it was chosen by `?:`. */
static bool is_only_read(const Expr *place)
{
    const Expr *user = user_of(place);
    return reads(user) || is_compared_by_reference(user) ||
           (user && (user->kind == EXPR_IMPLICIT || user->kind == EXPR_CHOICE) && is_only_read(user));
}

/* An assignment stands for the element again. */
static bool fits(const Text *text, const Expr *place)
{
    const Expr *user = user_of(place);
    if (!user || user->kind == EXPR_SIZEOF || (user->kind == EXPR_UNARY && g_str_equal(user->name, "&")))
        return true;
    if (is_assignment(user)) return fits(text, user);
    return reads(user)
               ? converts(text, user)
               : user->kind == EXPR_STATEMENT || user->kind == EXPR_LOOP || user->kind == EXPR_RANGE_FOR;
}

void element_note(Flow *flow, const Expr *element, AmptSlot array)
{
    if (!flow->program->times_kernels) return;
    const bool unchanged = fits(flow->text, element),
               casts = !unchanged && is_only_read(element) && flow_can_wrap(flow, element);
    if (!unchanged && !casts)
        slot_keep_wide(flow, array, "an element is used where only a float will do", element->first);
    if (flow->timed && slot_is_single(flow, array)) slot_mark(flow, array, SLOT_TIMED);
    const AmptElement noted = {array, flow_owner(flow, element->first),
                               casts ? flow_span(flow, element->first, element->last) : (AmptSpan){0},
                               flow->instance->body, flow->timed ? flow->rounds : 0};
    if (casts || flow->timed) g_array_append_val(flow->program->elements, noted);
}
