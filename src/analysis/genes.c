/* Turns the sets of slots into genes and pinned declarations, and finds which genes meet. */
#include "analysis/flow.h"

static int gene_of(const Flow *flow, AmptSlot slot)
{
    return g_array_index(flow->program->gene_of_slot, int, slot);
}

static bool is_only_approximated(const Flow *flow, const Slot *root)
{
    const SlotFlags mixed = SLOT_BY_INTEGER | SLOT_BY_REAL;
    return flow->request->levels & 1U << AMPT_FAST && (root->flags & SLOT_APPROXIMATED) &&
           !(root->flags & SLOT_EXACT) && (root->flags & mixed) != mixed;
}

static bool is_gene(const Slot *root)
{
    return !root->pin && root->rank != RANK_NONE && (root->flags & SLOT_TIMED) &&
           (root->flags & SLOT_DOUBLES);
}

bool slot_can_lower(const Flow *flow, AmptSlot slot)
{
    return is_gene(slot_root(flow, slot));
}

/* Apart from the original one. */
static guint lower_levels(const Flow *flow, const Slot *root)
{
    const guint narrow = flow->request->levels & AMPT_NARROW_LEVELS,
                fast = flow->request->levels & 1U << AMPT_FAST;
    if (root->kind == AMPT_LOOP) return narrow;
    if (root->kind == AMPT_COPY) return 1U << AMPT_FAST;
    if (root->flags & SLOT_APPROXIMATED) return is_only_approximated(flow, root) ? fast : 0;
    const guint stored = slot_can_narrow(flow, root->parent) ? narrow : 0;
    if (!is_gene(root)) return stored;
    const bool approximates =
        root->flags & SLOT_FAST && root->kind == AMPT_CALL && !(root->flags & SLOT_STORAGE);
    return 1U << AMPT_FLOAT | stored | (approximates ? fast : 0);
}

/* A function gets one load gene for each array in memory that it computes with, and for each value that
 * cannot be lowered where it is kept. Returns the array's slot for each such gene's slot. */
static GHashTable *add_loads(Flow *flow)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *arrays = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < flow->loads->len; i++) {
        const Load *load = &g_array_index(flow->loads, Load, i);
        AmptNode *node = value_node(flow, load->node);
        const AmptSlot array = slot_find(flow, node->slot);
        if (node->held || (is_gene(slot_root(flow, array)) &&
                           !(load->element && (slot_root(flow, array)->flags & SLOT_MEMORY))))
            continue;
        const char *key =
            syntax_string(flow->syntax, "%p %u %s", (void *)load->source, array, array ? "" : load->name);
        node->load = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
        if (node->load) continue;
        node->load = slot_new(flow);
        *slot_root(flow, node->load) = (Slot){
            .parent = node->load,
            .flags = SLOT_TIMED | SLOT_DOUBLES,
            .rank = RANK_VARIABLE,
            .kind = AMPT_LOAD,
            .name = syntax_string(flow->syntax, "%s.load.%s", load->source->qualified_name, load->name),
            .function = load->source->qualified_name,
            .token = load->token};
        g_hash_table_insert(known, (char *)key, GUINT_TO_POINTER(node->load));
        g_hash_table_insert(arrays, GUINT_TO_POINTER(node->load), GUINT_TO_POINTER(array));
    }
    return arrays;
}

static int compare_places(gconstpointer first, gconstpointer second, void *data)
{
    const Flow *flow = data;
    const Slot *a = slot_root(flow, *(const AmptSlot *)first),
               *b = slot_root(flow, *(const AmptSlot *)second);
    if ((a->flags ^ b->flags) & SLOT_DOUBLES) return a->flags & SLOT_DOUBLES ? -1 : 1;
    const int by_file =
        strcmp(text_file_of(flow->text, a->token)->path, text_file_of(flow->text, b->token)->path);
    return by_file ? by_file : (a->token > b->token) - (a->token < b->token);
}

/* The second and later of one name are numbered in the order of the text. */
static const char *unique_name(const Flow *flow, GHashTable *counts, const char *name)
{
    const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name)) + 1;
    g_hash_table_insert(counts, (char *)name, GUINT_TO_POINTER(count));
    return flow_keep(flow, count == 1 ? name : syntax_string(flow->syntax, "%s#%u", name, count));
}

void flow_add_remark(const Flow *flow, GArray *remarks, const char *name, TokenId token, const char *reason)
{
    const AmptRemark remark = {flow_keep(flow, name), flow_keep(flow, text_file_of(flow->text, token)->path),
                               text_token(flow->text, token)->line, flow_keep(flow, reason), false};
    g_array_append_val(remarks, remark);
}

static void add_gene_or_pin(Flow *flow, AmptSlot slot, GHashTable *names)
{
    const Slot *root = slot_root(flow, slot);
    const char *name = unique_name(flow, names, root->name);
    if (root->pin) {
        const char *place =
            syntax_string(flow->syntax, " (%s:%u)", text_file_of(flow->text, root->pinned_at)->path,
                          text_token(flow->text, root->pinned_at)->line);
        flow_add_remark(flow, flow->program->pinned, name, root->token,
                        syntax_string(flow->syntax, "%s%s", root->pin, root->pinned_at ? place : ""));
        g_array_index(flow->program->pinned, AmptRemark, flow->program->pinned->len - 1).storage =
            root->flags & SLOT_STORAGE;
        return;
    }
    const AmptLevel original = root->flags & SLOT_SINGLE ? AMPT_FLOAT : AMPT_DOUBLE;
    const AmptGene gene = {.name = name,
                           .kind = root->flags & SLOT_STORAGE ? AMPT_STORAGE : root->kind,
                           .file = flow_keep(flow, text_file_of(flow->text, root->token)->path),
                           .line = text_token(flow->text, root->token)->line,
                           .function = flow_keep(flow, root->function),
                           .original = original,
                           .levels = 1U << original | lower_levels(flow, root),
                           .array = -1};
    g_array_index(flow->program->gene_of_slot, int, slot) = (int)flow->program->genes->len;
    g_array_append_val(flow->program->genes, gene);
}

static void number_genes(Flow *flow)
{
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(AmptSlot));
    const int none = -1;
    for (AmptSlot slot = 0; slot < flow->slots->len; slot++) {
        const Slot *root = slot_root(flow, slot);
        g_array_append_val(flow->program->gene_of_slot, none);
        /* Floats could only be lowered in the GPU's memory. */
        const bool listed =
            root->pin && root->rank != RANK_NONE && root->flags & (SLOT_TIMED | SLOT_LISTED) &&
            (root->flags & (SLOT_DOUBLES | SLOT_DEVICE | SLOT_MANAGED) || !slot_is_single(flow, slot));
        if (root->parent == slot && (listed || lower_levels(flow, root))) g_array_append_val(roots, slot);
    }
    g_array_sort_with_data(roots, compare_places, flow);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < roots->len; i++) add_gene_or_pin(flow, g_array_index(roots, AmptSlot, i), names);
    for (AmptSlot slot = 0; slot < flow->slots->len; slot++)
        g_array_index(flow->program->gene_of_slot, int, slot) = gene_of(flow, slot_find(flow, slot));
}

typedef struct {
    Flow *flow;
    GHashTable *index; /* two genes -> their edge, from 1 */
    double weight;
} Graph;

static void connect(const Graph *graph, int first, int second)
{
    if (first < 0 || second < 0 || first == second || graph->weight == 0) return;
    GArray *edges = graph->flow->program->edges;
    const AmptEdge edge = {MIN(first, second), MAX(first, second), 0};
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(graph->index, flow_key(edge.first, edge.second)));
    if (!index)
        g_hash_table_insert(graph->index, flow_key(edge.first, edge.second),
                            GUINT_TO_POINTER(index = g_array_append_val(edges, edge)->len));
    g_array_index(edges, AmptEdge, index - 1).weight += graph->weight;
}

/* Returns a gene that stands for the node's level, or -1. */
static int connect_node(const Graph *graph, guint id)
{
    const Flow *flow = graph->flow;
    const AmptNode *node = value_node(flow, id);
    int gene = gene_of(flow, node->slot);
    if (node->kind == AMPT_NODE_VALUE) {
        connect(graph, gene, gene_of(flow, node->load));
        return gene_of(flow, node->load);
    }
    for (guint child = node->child; child; child = value_node(flow, child)->next) {
        const int operand = connect_node(graph, child);
        connect(graph, gene, operand);
        if (gene < 0) gene = operand;
    }
    return gene;
}

void flow_make_genes(Flow *flow)
{
    g_autoptr(GHashTable) arrays = add_loads(flow);
    number_genes(flow);
    GHashTableIter iterator;
    void *load = NULL, *array = NULL;
    for (g_hash_table_iter_init(&iterator, arrays); g_hash_table_iter_next(&iterator, &load, &array);)
        g_array_index(flow->program->genes, AmptGene, gene_of(flow, GPOINTER_TO_UINT(load))).array =
            gene_of(flow, GPOINTER_TO_UINT(array));

    g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < flow->program->roots->len; i++) {
        const AmptRoot *root = &g_array_index(flow->program->roots, AmptRoot, i);
        const Graph graph = {flow, index, root->rounds};
        connect(&graph, gene_of(flow, root->wanted), connect_node(&graph, root->node));
    }
}
