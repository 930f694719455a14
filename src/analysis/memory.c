/* The functions that allocate, fill, copy and free memory, with the byte counts that they take. */
#include "analysis/flow.h"

typedef enum {
    RETURNS,   /* new memory, to which any pointer argument is moved */
    ALLOCATES, /* into its first argument */
    FILLS,
    COVERS, /* a range, without touching it */
    FREES,
    COPIES,
    ALIASES, /* its first argument becomes the address of its second */
} Role;

enum { NONE = -1 };

typedef struct {
    const char *names;
    Role role;
    int count;
    SlotFlags flags;
    int source;
} MemoryFunction;

static const MemoryFunction functions[] = {
    {"malloc alloca __builtin_alloca valloc _mm_malloc", RETURNS, .count = 0},
    {"realloc", RETURNS, .count = 1},
    {"calloc aligned_alloc memalign", RETURNS, .count = NONE},
    {"cudaMalloc cudaMallocAsync", ALLOCATES, .count = 1, .flags = SLOT_DEVICE},
    {"cudaMallocManaged", ALLOCATES, .count = 1, .flags = SLOT_MANAGED},
    {"cudaMallocHost cudaHostAlloc", ALLOCATES, .count = 1},
    {"posix_memalign", ALLOCATES, .count = 2},
    {"memset cudaMemset cudaMemsetAsync", FILLS, .count = 2},
    {"bzero cudaMemPrefetchAsync cudaMemAdvise cudaHostRegister", COVERS, .count = 1},
    {"free _mm_free cudaFree cudaFreeAsync cudaFreeHost cudaHostUnregister __builtin_prefetch", FREES,
     .count = NONE},
    {"memcpy memmove cudaMemcpy cudaMemcpyAsync cudaMemcpyToSymbol cudaMemcpyFromSymbol "
     "cudaMemcpyToSymbolAsync cudaMemcpyFromSymbolAsync",
     COPIES, .count = 2, .source = 1},
    {"cudaMemcpyPeer cudaMemcpyPeerAsync", COPIES, .count = 4, .source = 2},
    {"cudaHostGetDevicePointer cudaGetSymbolAddress", ALIASES, .count = NONE, .source = 1},
};

static const MemoryFunction *find(const Expr *call)
{
    if (call->kind != EXPR_CALL || !call->function || call->function->member || !call->child) return NULL;
    if (*call->function->space && !g_str_equal(call->function->space, "std")) return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (word_among(call->name, functions[i].names))
            return expr_child(call, MAX(functions[i].count, functions[i].source)) ? &functions[i] : NULL;
    return NULL;
}

Expr *memory_untyped(Expr *pointer)
{
    while (pointer->kind == EXPR_PAREN ||
           ((pointer->kind == EXPR_IMPLICIT || pointer->kind == EXPR_CAST) && pointer->type->pointers &&
            pointer->child->type->pointers &&
            (pointer->type->leaf == LEAF_VOID || pointer->type->leaf == LEAF_INTEGER)))
        pointer = pointer->child;
    return pointer;
}

bool memory_holds_values(const Type *pointer)
{
    return type_is_numeric(pointer) && pointer->pointers == 1;
}

typedef struct {
    bool allocates, does_more;
} Survey;

static void survey(Expr *expr, void *data)
{
    const MemoryFunction *function = find(expr);
    if (function)
        *(function->role <= ALLOCATES ? &((Survey *)data)->allocates : &((Survey *)data)->does_more) = true;
    ((Survey *)data)->does_more |=
        expr->decl && expr->decl->kind >= DECL_GLOBAL && expr->decl->type->leaf == LEAF_VOID;
}

/* A function of the project that only hands out new, untyped memory. */
bool memory_is_allocator(const Function *function)
{
    Survey found = {0};
    for (GSList *body = function->bodies; body; body = body->next) expr_walk(body->data, survey, &found);
    return found.allocates && !found.does_more;
}

/* One argument of a memory function: what it points to, and whether that is values or more pointers. */
typedef struct {
    const Type *type;
    AmptSlot slot;
    guint depth;
    TokenId at;
} Region;

static Region walk_region(Flow *flow, const Expr *call, guint index)
{
    Expr *argument = memory_untyped(expr_child(call, index));
    const bool symbol = strstr(call->name, "Symbol") && index == (strstr(call->name, "To") ? 0U : 1U) &&
                        expr_plain(argument)->kind == EXPR_NAME;
    if (symbol) argument = expr_plain(argument);
    return (Region){argument->type, walk(flow, argument), argument->type->pointers + symbol, argument->first};
}

static void walk_other_arguments(Flow *flow, const Expr *call, guint walked)
{
    guint index = 0;
    for (Expr *argument = call->child; argument; argument = argument->next, index++)
        if (!(walked & 1U << index)) walk_for_effect(flow, argument);
}

static void note_allocation(Flow *flow, AmptSlot slot, SlotFlags flags)
{
    slot_mark(flow, slot, flags | SLOT_MEMORY);
    if (slot_root(flow, slot)->rank == RANK_VARIABLE) slot_root(flow, slot)->rank = RANK_ALLOCATED;
}

bool memory_allocation(Flow *flow, Expr *call, const Type *type, AmptSlot *result)
{
    const MemoryFunction *function = find(call);
    const bool own =
        !function && call->kind == EXPR_CALL && call->function && memory_is_allocator(call->function);
    if (!own && (!function || function->role != RETURNS)) return false;
    const AmptSlot slot = *result = slot_for_type(flow, type);
    const bool values = type->lowers && memory_holds_values(type);
    bool fitted = !values;
    note_allocation(flow, slot, 0);
    int index = 0;
    for (Expr *argument = call->child; argument; argument = argument->next, index++) {
        if (argument->type->pointers && argument->type->leaf == LEAF_VOID) {
            Expr *old = memory_untyped(argument);
            walk_into(flow, old, old->type, slot, false);
        } else if (values && function && index == function->count) {
            size_fit(flow, argument, slot, false);
        } else if (!fitted && (own || g_str_equal(call->name, "calloc")) &&
                   size_fit_factor(flow, argument, slot)) {
            fitted = true;
        } else {
            walk_for_effect(flow, argument);
        }
    }
    return true;
}

/* Bytes of a struct are safe to count only through its sizeof, which follows its fields. */
static void fit_count(Flow *flow, Expr *count, const Region *region, AmptSlot level)
{
    static const char reason[] = "its bytes are counted without its sizeof";
    if (region->depth == 1 && type_is_numeric(region->type)) {
        size_fit(flow, count, level, true);
        return;
    }
    walk_for_effect(flow, count);
    if (region->depth != 1) return;
    slot_pin(flow, region->slot, reason, count->first);
    if (region->type->record && !size_counts_records(flow, count, region->type->record))
        record_pin(flow, region->type->record, reason, count->first);
}

static bool are_alike(const Region *to, const Region *from)
{
    return to->depth == from->depth && to->type->record == from->type->record &&
           type_carries(to->type) == type_carries(from->type) &&
           type_is_single(to->type) == type_is_single(from->type) &&
           type_is_numeric(to->type) == type_is_numeric(from->type);
}

static void pin_both(Flow *flow, const Region *to, const Region *from, const char *reason)
{
    slot_pin(flow, to->slot, reason, to->at);
    slot_pin(flow, from->slot, reason, to->at);
    record_pin(flow, to->type->record, reason, to->at);
    record_pin(flow, from->type->record, reason, to->at);
}

static void walk_copy(Flow *flow, Expr *call, const MemoryFunction *function, const Region *to)
{
    const Region from = walk_region(flow, call, function->source);
    const Expr *offset = strstr(call->name, "Symbol") ? expr_child(call, 3) : NULL;
    AmptSlot level = to->slot;
    if (!are_alike(to, &from))
        pin_both(flow, to, &from, "its bytes are copied to or from another type");
    else if (offset && !(expr_bare((Expr *)offset)->is_number && expr_bare((Expr *)offset)->number == 0))
        pin_both(flow, to, &from, "it is copied at an offset in bytes");
    else if (to->depth != 1 || !to->type->lowers || !from.type->lowers || !type_is_numeric(to->type) ||
             !boundary_copy(flow, call, to->slot, from.slot, &level))
        slot_tie(flow, to->slot, from.slot, call->first);
    fit_count(flow, expr_child(call, function->count), to, level);
}

static void walk_role(Flow *flow, Expr *call, const MemoryFunction *function)
{
    Region region = walk_region(flow, call, 0);
    Expr *count = function->count == NONE ? NULL : expr_child(call, function->count);
    const Expr *value = function->role == FILLS ? expr_bare(call->child->next) : NULL;
    if (value && region.depth == 1 && !(value->is_number && value->number == 0)) {
        slot_pin(flow, region.slot, "its bytes are set to a pattern", call->first);
        record_pin(flow, region.type->record, "its bytes are set to a pattern", call->first);
    }
    if (function->role == ALLOCATES) {
        note_allocation(flow, region.slot, function->flags);
        if (region.depth == 2 && region.type->lowers && type_is_numeric(region.type))
            size_fit(flow, count, region.slot, false);
        else
            walk_for_effect(flow, count);
    } else if (function->role == COPIES) {
        walk_copy(flow, call, function, &region);
    } else if (function->role == ALIASES) {
        const Region other = walk_region(flow, call, function->source);
        region.depth--;
        if (are_alike(&region, &other))
            slot_tie(flow, region.slot, other.slot, call->first);
        else
            pin_both(flow, &region, &other, "its bytes are also used as another type");
    } else if (count) {
        fit_count(flow, count, &region, region.slot);
    }
    walk_other_arguments(flow, call, 1U | 1U << function->source | (count ? 1U << function->count : 0));
}

bool memory_call(Flow *flow, Expr *call, AmptSlot *result)
{
    const MemoryFunction *function = find(call);
    if (!function) return false;
    if (function->role == RETURNS) return memory_allocation(flow, call, call->type, result);
    walk_role(flow, call, function);
    return true;
}
