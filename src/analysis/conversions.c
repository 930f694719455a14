/* Casts between pointers and classes, and initialiser lists. */
#include "analysis/flow.h"

#include <float.h>

static const char punned[] = "its bytes are also used as another type";

bool expr_is_null(const Flow *flow, Expr *expr)
{
    const Expr *bare = expr_bare(expr);
    return (bare->kind == EXPR_NUMBER && bare->number == 0) ||
           text_among(flow->text, bare->first, "NULL nullptr __null");
}

/* A pointer to double may become one to double2 or to void and back, since all of them shrink alike. */
static bool keeps_layout(const Type *from, const Type *to)
{
    if (type_is_single(from) != type_is_single(to)) return false;
    if (!type_is_numeric(from) || !type_is_numeric(to))
        return type_is_numeric(from) == type_is_numeric(to) &&
               (from->leaf == LEAF_FUNCTION) == (to->leaf == LEAF_FUNCTION);
    return from->pointers + from->decays == to->pointers + to->decays;
}

static bool casts_to_reference(const Flow *flow, const Expr *cast)
{
    const TokenId close = text_closer(flow->text, cast->spelt + !text_is(flow->text, cast->spelt, "("));
    return cast->kind == EXPR_CAST && !*cast->name && close && text_is(flow->text, close - 1, "&");
}

static void check_records(Flow *flow, const Expr *expr)
{
    const Type *from = expr->child->type, *to = expr->type;
    const bool indirect = from->pointers || from->decays || to->pointers || casts_to_reference(flow, expr);
    const bool related =
        from->record && to->record &&
        (expr->kind == EXPR_IMPLICIT || text_among(flow->text, expr->spelt, "static_cast dynamic_cast"));
    if (from->record == to->record || !indirect || related || to->leaf == LEAF_BOOL ||
        (expr->kind == EXPR_IMPLICIT && from->leaf != LEAF_VOID && to->leaf != LEAF_VOID))
        return;
    record_pin(flow, from->record, punned, expr->first);
    record_pin(flow, to->record, punned, expr->first);
}

/* Returns the slot of the operand, as the type that it is converted to. */
static AmptSlot convert(Flow *flow, Expr *expr)
{
    Expr *operand = expr->child;
    const Type *from = operand->type, *to = expr->type;
    AmptSlot slot = 0;
    if (operand->kind == EXPR_LIST) {
        slot = slot_for_type(flow, to);
        walk_list(flow, operand, to, slot);
        return slot;
    }
    if (to->pointers && expr_is_null(flow, operand)) return slot_for_type(flow, to);
    if (to->pointers && to->leaf != LEAF_VOID && from->leaf == LEAF_VOID &&
        memory_allocation(flow, expr_plain(operand), to, &slot))
        return slot;
    const bool discards = type_is_value(to, LEAF_VOID) || type_is_value(to, LEAF_BOOL);
    if (type_is_value(from, LEAF_DOUBLE) && !to->lowers && !casts_to_reference(flow, expr)) {
        walk_for_effect(flow, operand);
        return 0;
    }
    slot = walk(flow, operand);
    if (discards) return 0;
    check_records(flow, expr);
    if (type_carries(from) && type_carries(to) &&
        (keeps_layout(from, to) ||
         (expr->kind == EXPR_IMPLICIT && to->leaf != LEAF_VOID && from->leaf != LEAF_VOID)))
        return slot;

    slot_pin(flow, slot, punned, expr->first);
    if (!type_carries(to)) return 0;
    slot = slot_for_type(flow, to);
    slot_pin(flow, slot, punned, expr->first);
    return slot;
}

AmptSlot walk_conversion(Flow *flow, Expr *expr)
{
    const AmptSlot slot = convert(flow, expr);
    if (expr->kind == EXPR_CAST && expr->type->lowers) {
        const Spelling spelling = spelling_of_expr(flow, expr);
        words_bind(flow, &spelling, slot);
    }
    return slot;
}

/* Braces refuse to narrow a value unless it is a constant that fits. */
static void walk_item(Flow *flow, Expr *item, const Type *type, AmptSlot slot)
{
    const Expr *plain = expr_plain(item->kind == EXPR_UNARY ? item->child : item);
    const bool fits = plain->kind == EXPR_NUMBER && plain->number <= FLT_MAX;
    walk_into(flow, item, type, slot, !fits);
}

/* Every value in a list of arrays, vectors or containers of double has the one slot. */
static void walk_uniform(Flow *flow, const Expr *list, AmptSlot slot)
{
    for (Expr *item = list->child; item; item = item->next) {
        Expr *value = item;
        while (value->kind == EXPR_DESIGNATED ||
               (value->kind == EXPR_OTHER && value->child && type_is_value(value->type, LEAF_VOID))) {
            if (!(value = value->child)) break;
            for (; value->next; value = value->next) walk_for_effect(flow, value);
        }
        if (!value) continue;
        if (value->kind == EXPR_LIST)
            walk_uniform(flow, value, slot);
        else if (type_carries(value->type))
            walk_item(flow, value, value->type, slot);
        else
            walk_for_effect(flow, value);
    }
}

static bool is_aggregate(const Type *type)
{
    return type->decays || (!type->pointers && type->leaf >= LEAF_VECTOR && type->leaf <= LEAF_RECORD);
}

static void walk_unmatched(Flow *flow, Expr *item, Record *record)
{
    static const char reason[] = "it is initialised from a list that cannot be matched to the fields";
    if (item->kind == EXPR_LIST || item->kind == EXPR_DESIGNATED) {
        for (Expr *inner = item->child; inner; inner = inner->next) walk_unmatched(flow, inner, record);
    } else if (expr_bare(item)->kind != EXPR_NUMBER) {
        walk_escaping(flow, item, reason);
        record_pin(flow, record, reason, item->first);
        for (GSList *at = record ? record->methods : NULL; at; at = at->next)
            if (((Function *)at->data)->constructor)
                instance_pin_signature(flow, instance_for_call(flow, at->data, 0), at->data, reason,
                                       item->first);
    }
}

static void walk_fields(Flow *flow, const Expr *list, Record *record, AmptSlot object)
{
    const GSList *field = record->bases || record->has_constructor ? NULL : record->fields;
    for (Expr *item = list->child; item; item = item->next) {
        Expr *value = item->kind == EXPR_DESIGNATED ? item->child : item;
        if (item->kind == EXPR_DESIGNATED) field = g_slist_find(record->fields, item->decl);
        const Decl *decl = field ? field->data : NULL;
        if (value && list->child == item && !item->next && value->kind != EXPR_LIST &&
            type_is_value(value->type, LEAF_RECORD) && value->type->record == record) {
            walk_into(flow, value, value->type, object, false); /* a copy */
        } else if (decl && value &&
                   (value->kind == EXPR_LIST || value->kind == EXPR_STRING || !is_aggregate(decl->type) ||
                    (is_aggregate(value->type) && !decl->type->decays))) {
            walk_item(flow, value, decl->type, walk_field(flow, decl, object));
            field = field->next;
        } else { /* inner braces are left out */
            walk_unmatched(flow, item, record);
            field = NULL;
        }
    }
}

void walk_list(Flow *flow, Expr *list, const Type *type, AmptSlot slot)
{
    if (type_is_value(type, LEAF_RECORD)) {
        walk_fields(flow, list, type->record, slot);
    } else if (type->record && !type->pointers) {
        for (Expr *item = list->child; item; item = item->next) {
            if (item->kind == EXPR_LIST && item->type->record)
                walk_list(flow, item, item->type, slot);
            else if (item->type->record)
                walk_into(flow, item, item->type, slot, false);
            else
                walk_unmatched(flow, item, type->record);
        }
    } else if (type_has_doubles(type) || (type->lowers && type->pointers)) {
        if (!type->pointers) slot_mark(flow, slot, SLOT_WIDE);
        walk_uniform(flow, list, slot);
    } else {
        for (Expr *item = list->child; item; item = item->next) {
            /* The items of a list have no implicit casts, and one of these may be to `void *`. */
            if (item->type->pointers && type->leaf == LEAF_VOID)
                record_pin(flow, item->type->record, punned, item->first);
            if (item->kind == EXPR_LIST)
                walk_list(flow, item, type, 0);
            else
                walk_escaping(flow, item, "it is stored as another type");
        }
        slot_pin(flow, slot, type->lowers ? "it is initialised from a list" : "it is stored as another type",
                 list->first);
    }
}
