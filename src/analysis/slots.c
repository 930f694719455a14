/* Slots as disjoint sets. */
#include "analysis/flow.h"

static Slot *slot_at(const Flow *flow, AmptSlot slot)
{
    return &g_array_index(flow->slots, Slot, slot);
}

AmptSlot slot_new(Flow *flow)
{
    const Slot slot = {.parent = flow->slots->len};
    g_array_append_val(flow->slots, slot);
    return slot.parent;
}

AmptSlot slot_find(const Flow *flow, AmptSlot slot)
{
    while (slot_at(flow, slot)->parent != slot) {
        slot_at(flow, slot)->parent = slot_at(flow, slot_at(flow, slot)->parent)->parent;
        slot = slot_at(flow, slot)->parent;
    }
    return slot;
}

Slot *slot_root(const Flow *flow, AmptSlot slot)
{
    return slot_at(flow, slot_find(flow, slot));
}

void slot_pin(Flow *flow, AmptSlot slot, const char *reason, TokenId at)
{
    Slot *root = slot_root(flow, slot);
    if (root->pin) return;
    root->pin = reason;
    root->pinned_at = at;
}

void slot_mark(Flow *flow, AmptSlot slot, SlotFlags flags)
{
    if (slot) slot_root(flow, slot)->flags |= flags;
}

AmptSlot slot_for_type(Flow *flow, const Type *type)
{
    const AmptSlot slot = type_carries(type) ? slot_new(flow) : 0;
    if (type_is_single(type)) slot_mark(flow, slot, SLOT_SINGLE);
    return slot;
}

bool slot_is_single(const Flow *flow, AmptSlot slot)
{
    return slot_root(flow, slot)->flags & SLOT_SINGLE;
}

void slot_keep_wide(Flow *flow, AmptSlot slot, const char *reason, TokenId at)
{
    slot_mark(flow, slot, SLOT_WIDE);
    if (slot_is_single(flow, slot)) slot_pin(flow, slot, reason, at);
}

bool slot_can_narrow(const Flow *flow, AmptSlot slot)
{
    const Slot *root = slot_root(flow, slot);
    return flow->program->times_kernels && flow->request->levels & AMPT_NARROW_LEVELS && !root->pin &&
           root->rank != RANK_NONE && root->flags & (SLOT_DEVICE | SLOT_MANAGED) &&
           root->flags & SLOT_TIMED && !(root->flags & SLOT_WIDE);
}

void slot_tie(Flow *flow, AmptSlot first, AmptSlot second, TokenId at)
{
    if (!first || !second) {
        slot_pin(flow, first + second,
                 slot_is_single(flow, first + second)
                     ? "it must have the type of something that stays float"
                     : "it must have the type of something that stays double",
                 at);
        return;
    }
    Slot *kept = slot_root(flow, first), *merged = slot_root(flow, second);
    if (merged->rank > kept->rank || (merged->rank == kept->rank && merged->parent < kept->parent)) {
        Slot *other = kept;
        kept = merged;
        merged = other;
    }
    kept->flags |= merged->flags;
    if (merged->pin) slot_pin(flow, kept->parent, merged->pin, merged->pinned_at);
    if (kept->flags & SLOT_SINGLE && kept->flags & SLOT_DOUBLES)
        slot_pin(flow, kept->parent, "it is followed together with values of another precision", at);
    merged->parent = kept->parent;
}

static const char *function_name(const Function *function)
{
    return function && function->source ? function->source->qualified_name : "";
}

void slot_name(Flow *flow, AmptSlot slot, Rank rank, AmptGeneKind kind, const char *name, TokenId token)
{
    Slot *root = slot_root(flow, slot);
    if (!slot || root->rank >= rank) return;
    root->rank = rank;
    root->kind = kind;
    root->function = function_name(flow->function);
    root->name = *root->function ? syntax_string(flow->syntax, "%s.%s", root->function, name) : name;
    root->token = token;
}

static void own(Flow *flow, AmptSlot slot, TokenId token)
{
    const Owned owned = {token, slot, flow->instance, flow->timed};
    if (token) g_array_append_val(flow->owners, owned);
}

AmptSlot slot_for_token(Flow *flow, AmptGeneKind kind, const char *name, TokenId token)
{
    const AmptSlot slot = slot_new(flow);
    slot_name(flow, slot, RANK_HELPER, kind, name, token);
    slot_mark(flow, slot, SLOT_DOUBLES | SLOT_TIMED | SLOT_WIDE);
    own(flow, slot, token);
    return slot;
}

AmptSlot slot_at_token(Flow *flow, TokenId token)
{
    AmptSlot slot = GPOINTER_TO_UINT(g_hash_table_lookup(flow->token_slots, GUINT_TO_POINTER(token)));
    if (!slot)
        g_hash_table_insert(flow->token_slots, GUINT_TO_POINTER(token),
                            GUINT_TO_POINTER(slot = slot_new(flow)));
    return slot;
}

static void pin_as_declared(Flow *flow, const Decl *decl, AmptSlot slot)
{
    if (decl->unseen && !(decl->function && decl->function->listed))
        slot_pin(flow, slot, "it is named in code that the preprocessor skips or clang cannot follow",
                 decl->unseen);
    if (decl->drawn) slot_pin(flow, slot, "it holds a random draw or a clock reading", decl->token);
    if (decl->is_number) slot_pin(flow, slot, "it is a constant", decl->token);
    if (!decl->defined) slot_pin(flow, slot, "it is defined outside the project", decl->token);
    if (decl->record && decl->record->is_union) {
        slot_pin(flow, slot, "it is a member of a union, whose other members see its bits", decl->token);
        slot_mark(flow, slot, SLOT_LISTED);
    }
}

static void describe(Flow *flow, const Decl *decl, AmptSlot slot)
{
    const Type *type = decl->type;
    const bool global = decl->kind == DECL_FIELD || decl->kind == DECL_GLOBAL;
    const bool container = type->leaf == LEAF_LIBRARY || type->leaf == LEAF_RECORD;
    const bool storage = type->leaf != LEAF_FUNCTION && (type->pointers || type->array || container);
    const bool of_kernel = decl->kind == DECL_PARAMETER && decl->function->kernel;
    slot_mark(flow, slot,
              (type_has_doubles(type) ? SLOT_DOUBLES : 0) | (storage ? SLOT_STORAGE : 0) |
                  (global || container || of_kernel ? SLOT_MEMORY : 0));
    if (!global && !storage && flow->timed) slot_mark(flow, slot, SLOT_TIMED);
    if (type_has_doubles(type) && (!storage || type->leaf != LEAF_DOUBLE)) slot_mark(flow, slot, SLOT_WIDE);
    pin_as_declared(flow, decl, slot);
    if (!type->lowers) return;

    Function *walked = flow->function;
    flow->function = decl->function;
    const bool in_helper = decl->function && decl->function->source->sharing != SHARING_SINGLE;
    const char *name = decl->record  ? syntax_string(flow->syntax, "%s.%s", decl->record->name, decl->name)
                       : *decl->name ? decl->name
                                     : "unnamed";
    slot_name(flow, slot,
              global      ? RANK_GLOBAL
              : in_helper ? RANK_HELPER
                          : RANK_VARIABLE,
              AMPT_SCALAR, name, decl->token);
    flow->function = walked;
    if (!global) own(flow, slot, decl->token);
}

AmptSlot slot_of(Flow *flow, const Decl *decl)
{
    if (!decl || !type_carries(decl->type)) return 0;
    const bool shared = decl->kind == DECL_FIELD || decl->kind == DECL_GLOBAL ||
                        (decl->kind != DECL_LOCAL && decl->function->lambda);
    GHashTable *slots = shared ? flow->shared_slots : flow->instance->slots;
    AmptSlot slot = GPOINTER_TO_UINT(g_hash_table_lookup(slots, decl));
    if (slot) return slot;
    slot = slot_for_type(flow, decl->type);
    g_hash_table_insert(slots, (void *)decl, GUINT_TO_POINTER(slot));
    describe(flow, decl, slot);
    return slot;
}

void record_pin(Flow *flow, Record *record, const char *reason, TokenId at)
{
    if (!record || record->pinned) return;
    record->pinned = true;
    for (GSList *base = record->bases; base; base = base->next) record_pin(flow, base->data, reason, at);
    for (GSList *field = record->fields; field; field = field->next) {
        slot_pin(flow, slot_of(flow, field->data), reason, at);
        record_pin(flow, ((Decl *)field->data)->type->record, reason, at);
    }
}
