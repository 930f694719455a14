/* Follows the rules of retype.c, but for all vectors at once: a level becomes the set of genes that must be
 * lowered for it to be float. */
#include "program/description.h"

const char *const ampt_work_names[] = {
    [AMPT_ARITHMETIC] = "arithmetic",    [AMPT_DIVISION] = "divisions",    [AMPT_SQUARE_ROOT] = "roots",
    [AMPT_EXPONENTIAL] = "exponentials", [AMPT_POWER] = "powers",          [AMPT_OTHER_CALL] = "other_calls",
    [AMPT_ACCESS] = "accesses",          [AMPT_CONVERSION] = "conversions"};

/* The level of what follows whatever it meets. */
static const guint flexible = G_MAXUINT;

typedef struct {
    const AmptProgram *program;
    const AmptNode *nodes;
    AmptWorkload *workload;
    GHashTable *conditions; /* the bytes of the sorted genes, to the number */
    GHashTable *items;      /* the bytes of all but `times`, to the number plus one */
    guint *levels;
    const AmptRoot *root;
    guint block;
} Builder;

static guint intern(const Builder *builder, GArray *genes)
{
    GBytes *key = g_bytes_new(genes->data, genes->len * sizeof(guint));
    GPtrArray *conditions = builder->workload->conditions;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->conditions, key));
    if (!number) g_ptr_array_add(conditions, g_array_ref(genes));
    if (!number) number = conditions->len - 1;
    g_hash_table_insert(builder->conditions, key, GUINT_TO_POINTER(number));
    return number;
}

static guint of_slot(const Builder *builder, AmptSlot slot)
{
    const int gene = g_array_index(builder->program->gene_of_slot, int, slot);
    return gene < 0 ? AMPT_NEVER : AMPT_ALWAYS + 1 + (guint)gene;
}

static guint both(const Builder *builder, guint first, guint second)
{
    if (first == second || first == flexible || second == flexible) return MIN(first, second);
    if (first == AMPT_NEVER || second == AMPT_NEVER) return AMPT_NEVER;
    const GArray *a = builder->workload->conditions->pdata[first],
                 *b = builder->workload->conditions->pdata[second];
    g_autoptr(GArray) genes = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0, j = 0; i < a->len || j < b->len;) {
        const guint x = i < a->len ? g_array_index(a, guint, i) : G_MAXUINT;
        const guint y = j < b->len ? g_array_index(b, guint, j) : G_MAXUINT, least = MIN(x, y);
        g_array_append_val(genes, least);
        i += x == least;
        j += y == least;
    }
    return intern(builder, genes);
}

static guint own_level(const Builder *builder, const AmptNode *node)
{
    if (node->kind == AMPT_NODE_VALUE) return of_slot(builder, node->load);
    if (node->kind == AMPT_NODE_CALL) return of_slot(builder, node->slot);
    guint level = node->kind == AMPT_NODE_OPERATION && node->slot ? of_slot(builder, node->slot) : flexible;
    for (guint id = node->child; id; id = builder->nodes[id].next) {
        const AmptNode *child = &builder->nodes[id];
        level = both(builder, level, child->held ? of_slot(builder, child->target) : builder->levels[id]);
    }
    return level;
}

/* Compilers convert a variable once for all its uses nearby, so such an item `repeats` without adding up. */
static void add_item(const Builder *builder, AmptWork work, guint condition, guint other, bool repeats)
{
    const GArray *visits = builder->program->visits->pdata[builder->root->body];
    GArray *items = builder->workload->items;
    for (guint i = 0; i < visits->len && work != AMPT_NO_WORK; i++) {
        const AmptVisits *visit = &g_array_index(visits, AmptVisits, i);
        const AmptWorkItem item = {work, condition, other, visit->part, builder->block, 0};
        GBytes *key = g_bytes_new(&item, offsetof(AmptWorkItem, block) + sizeof item.block);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->items, key));
        const bool adds = !number || !repeats;
        if (!number) number = g_array_append_val(items, item)->len;
        g_hash_table_insert(builder->items, key, GUINT_TO_POINTER(number));
        if (adds)
            g_array_index(items, AmptWorkItem, number - 1).times += visit->times * builder->root->rounds;
    }
}

static void convert(const Builder *builder, guint from, guint to, bool repeats)
{
    if (from != to && from != flexible) add_item(builder, AMPT_CONVERSION, from, to, repeats);
}

/* Returns the type of the node's value, or `flexible` for a constant. */
static guint add_node(const Builder *builder, guint id, guint wanted)
{
    const AmptNode *node = &builder->nodes[id];
    if (node->kind == AMPT_NODE_SINGLE) return AMPT_ALWAYS;
    if (node->kind == AMPT_NODE_VALUE) {
        add_item(builder, node->work, of_slot(builder, node->slot), 0, false);
        return node->slot || node->load ? of_slot(builder, node->slot) : flexible;
    }
    if (node->held) wanted = of_slot(builder, node->target);
    const guint level = builder->levels[id] == flexible ? wanted : builder->levels[id];
    bool constant = node->kind != AMPT_NODE_INTEGER;
    for (guint child = node->child; child; child = builder->nodes[child].next) {
        const AmptNode *operand = &builder->nodes[child];
        const guint type = add_node(builder, child, level);
        convert(builder, type, level, operand->kind == AMPT_NODE_VALUE && operand->work != AMPT_ACCESS);
        constant &= type == flexible;
    }
    if (constant) return flexible;
    add_item(builder, node->work, level, 0, false);
    return level;
}

static void add_roots(Builder *builder)
{
    g_autoptr(GHashTable) blocks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < builder->program->roots->len; i++) {
        const AmptRoot *root = builder->root = &g_array_index(builder->program->roots, AmptRoot, i);
        if (root->rounds == 0) continue;
        char *key = g_strdup_printf("%u %g", root->body, root->rounds);
        builder->block = GPOINTER_TO_UINT(g_hash_table_lookup(blocks, key));
        if (!builder->block) builder->block = g_hash_table_size(blocks) + 1;
        g_hash_table_insert(blocks, key, GUINT_TO_POINTER(builder->block));
        const guint type = add_node(builder, root->node, of_slot(builder, root->wanted));
        if (root->kept) convert(builder, type, of_slot(builder, root->kept), false);
        if (root->stored) add_item(builder, AMPT_ACCESS, of_slot(builder, root->kept), 0, false);
    }
}

static int compare_items(gconstpointer first, gconstpointer second)
{
    const AmptWorkItem *a = first, *b = second;
    return a->part != b->part ? (int)a->part - (int)b->part : (int)a->block - (int)b->block;
}

static void add_refinement(const AmptProgram *program, AmptSlot slot, guint body, AmptRefinable work,
                           GArray *list)
{
    const int gene = g_array_index(program->gene_of_slot, int, slot);
    if (gene < 0 || g_array_index(program->genes, AmptGene, gene).levels < 1U << AMPT_FAST || work.times == 0)
        return;
    const GArray *visits = program->visits->pdata[body];
    for (const AmptVisits *visit = &g_array_index(visits, AmptVisits, 0), *end = visit + visits->len;
         visit < end; visit++)
        g_array_append_vals(list, &(AmptRefinable){work.work, gene, visit->part, visit->times * work.times},
                            1);
}

static GArray *list_refinements(const AmptProgram *program)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(AmptRefinable));
    for (guint i = 0; i < program->approximations->len; i++) {
        const AmptApproximation *use = &g_array_index(program->approximations, AmptApproximation, i);
        add_refinement(program, use->slot, use->body, (AmptRefinable){use->work, .times = use->rounds}, list);
    }
    for (guint i = 0; i < program->elements->len; i++) {
        const AmptElement *use = &g_array_index(program->elements, AmptElement, i);
        add_refinement(program, use->slot, use->body, (AmptRefinable){AMPT_ACCESS, .times = use->rounds},
                       list);
    }
    for (guint i = 0; i < program->loops->len; i++) {
        const AmptLoop *loop = &g_array_index(program->loops, AmptLoop, i);
        add_refinement(program, loop->arithmetic, loop->body, (AmptRefinable){AMPT_ARITHMETIC, .times = 1},
                       list);
    }
    return list;
}

static guint count_typed_genes(const AmptProgram *program)
{
    const guint both = 1U << AMPT_DOUBLE | 1U << AMPT_FLOAT;
    guint count = 0;
    while (count < program->genes->len &&
           (g_array_index(program->genes, AmptGene, count).levels & both) == both)
        count++;
    return count;
}

AmptWorkload *ampt_workload_new(const AmptProgram *program)
{
    AmptWorkload *workload = g_new(AmptWorkload, 1);
    *workload =
        (AmptWorkload){count_typed_genes(program), (program->times_kernels ? program->kernels->len : 0) + 1,
                       g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                       g_array_new(FALSE, FALSE, sizeof(AmptWorkItem)), list_refinements(program)};
    g_autoptr(GHashTable) conditions =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GHashTable) items =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autofree guint *levels = g_new(guint, program->nodes->len);
    Builder builder = {program,         (const AmptNode *)program->nodes->data, workload, conditions, items,
                       .levels = levels};
    for (guint i = 0; i <= AMPT_ALWAYS; i++)
        g_ptr_array_add(workload->conditions, g_array_new(FALSE, FALSE, sizeof(guint)));
    for (guint gene = 0; gene < workload->gene_count; gene++) {
        g_autoptr(GArray) alone = g_array_new(FALSE, FALSE, sizeof(guint));
        intern(&builder, g_array_append_val(alone, gene));
    }
    for (guint id = 0; id < program->nodes->len; id++) levels[id] = own_level(&builder, &builder.nodes[id]);
    add_roots(&builder);
    g_array_sort(workload->items, compare_items);
    return workload;
}

void ampt_workload_free(AmptWorkload *workload)
{
    g_ptr_array_unref(workload->conditions);
    g_array_unref(workload->items);
    g_array_unref(workload->refinements);
    g_free(workload);
}

bool *ampt_workload_conditions(const AmptWorkload *workload, const guint8 *vector)
{
    bool *holds = g_new(bool, workload->conditions->len);
    for (guint i = 0; i < workload->conditions->len; i++) {
        const GArray *genes = workload->conditions->pdata[i];
        holds[i] = i != AMPT_NEVER;
        for (guint j = 0; j < genes->len && holds[i]; j++)
            holds[i] = vector && vector[g_array_index(genes, guint, j)] != AMPT_DOUBLE;
    }
    return holds;
}

bool *ampt_workload_states(const AmptWorkload *workload, const guint8 *vector)
{
    g_autofree bool *holds = ampt_workload_conditions(workload, vector);
    bool *states = g_new(bool, workload->items->len);
    for (guint i = 0; i < workload->items->len; i++) {
        const AmptWorkItem *item = &g_array_index(workload->items, AmptWorkItem, i);
        states[i] = holds[item->condition] != holds[item->other];
    }
    return states;
}
