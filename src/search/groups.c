#include "search/groups.h"

static void free_partition(AmptPartition *partition)
{
    g_free(partition->group_of);
    g_ptr_array_unref(partition->members);
    g_free(partition);
}

const GArray *ampt_partition_group(const AmptPartition *partition, guint gene)
{
    return partition->members->pdata[partition->group_of[gene]];
}

/* Genes with the same label share a group. */
static AmptPartition *partition_by(const guint *labels, guint count)
{
    AmptPartition *partition = g_new(AmptPartition, 1);
    partition->group_of = g_new(guint, count);
    partition->members = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) first_gene = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint gene = 0; gene < count; gene++) {
        const guint *first = g_hash_table_lookup(first_gene, &labels[gene]);
        partition->group_of[gene] = first ? partition->group_of[first - labels] : partition->members->len;
        if (!first) {
            g_hash_table_add(first_gene, (gpointer)&labels[gene]);
            g_ptr_array_add(partition->members, g_array_new(FALSE, FALSE, sizeof(guint)));
        }
        g_array_append_val(partition->members->pdata[partition->group_of[gene]], gene);
    }
    return partition;
}

static guint root_of(guint *parents, guint group)
{
    while (parents[group] != group) group = parents[group] = parents[parents[group]];
    return group;
}

/* The total weight between each two groups, as edges between group numbers. */
static GHashTable *weights_between(const AmptSearchSpace *space, const AmptPartition *fine)
{
    GHashTable *links = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < space->edge_count; i++) {
        const guint a = fine->group_of[space->edges[i].first], b = fine->group_of[space->edges[i].second];
        if (a == b) continue;
        /* The two numbers at the start of an edge are its 64-bit key. */
        const AmptEdge key = {MIN(a, b), MAX(a, b), 0};
        AmptEdge *link = g_hash_table_lookup(links, &key);
        if (!link) g_hash_table_add(links, link = g_memdup2(&key, sizeof key));
        link->weight += space->edges[i].weight;
    }
    return links;
}

/* Every group joins the neighbour that it is most tightly bound to for that neighbour's size. */
static AmptPartition *coarsen(const AmptSearchSpace *space, const AmptPartition *fine)
{
    const guint count = fine->members->len;
    g_autofree double *tightest = g_new0(double, count);
    g_autofree guint *partner = g_new(guint, count), *parents = g_new(guint, count);
    for (guint group = 0; group < count; group++) partner[group] = parents[group] = group;
    g_autoptr(GHashTable) links = weights_between(space, fine);
    GHashTableIter each;
    g_hash_table_iter_init(&each, links);
    for (AmptEdge *link; g_hash_table_iter_next(&each, (gpointer *)&link, NULL);) {
        const guint ends[] = {link->first, link->second};
        for (guint side = 0; side < 2; side++) {
            const guint own = ends[side], other = ends[!side];
            const double tightness = link->weight / ((GArray *)fine->members->pdata[other])->len;
            if (tightness > tightest[own]) tightest[own] = tightness, partner[own] = other;
        }
    }
    for (guint group = 0; group < count; group++) {
        const guint root = root_of(parents, partner[group]);
        parents[root_of(parents, group)] = root;
    }
    g_autofree guint *labels = g_new(guint, space->gene_count);
    for (guint gene = 0; gene < space->gene_count; gene++)
        labels[gene] = root_of(parents, fine->group_of[gene]);
    return partition_by(labels, space->gene_count);
}

/* One level of the Louvain method: each group moves to the neighbouring community where it adds most to the
 * modularity, until none moves. */
static AmptPartition *find_communities(const AmptSearchSpace *space, const AmptPartition *fine)
{
    const guint count = fine->members->len;
    g_autofree double *degrees = g_new0(double, count), *totals = g_new0(double, count),
                      *ties = g_new0(double, count);
    g_autofree guint *communities = g_new(guint, count);
    g_autoptr(GPtrArray) neighbours = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint group = 0; group < count; group++) {
        communities[group] = group;
        g_ptr_array_add(neighbours, g_array_new(FALSE, FALSE, sizeof(AmptEdge)));
    }
    double all = 0;
    for (guint i = 0; i < 2 * space->edge_count; i++) {
        const AmptEdge *edge = &space->edges[i / 2];
        const AmptEdge link = {fine->group_of[i % 2 ? edge->first : edge->second],
                               fine->group_of[i % 2 ? edge->second : edge->first], edge->weight};
        totals[link.first] = degrees[link.first] += link.weight;
        all += link.weight;
        if (link.first != link.second) g_array_append_val(neighbours->pdata[link.first], link);
    }
    for (guint group = 0, unmoved = 0; unmoved < count; group = (group + 1) % count) {
        const GArray *list = neighbours->pdata[group];
        const AmptEdge *links = (const AmptEdge *)(void *)list->data;
        const guint own = communities[group];
        guint best = own;
        totals[own] -= degrees[group];
        for (guint i = 0; i < list->len; i++) ties[communities[links[i].second]] += links[i].weight;
        for (guint i = 0; i < list->len; i++) {
            const guint other = communities[links[i].second];
            if (ties[other] - ties[best] - degrees[group] * (totals[other] - totals[best]) / all >
                1e-9 * degrees[group])
                best = other;
        }
        for (guint i = 0; i < list->len; i++) ties[communities[links[i].second]] = 0;
        totals[communities[group] = best] += degrees[group];
        unmoved = best == own ? unmoved + 1 : 0;
    }
    g_autofree guint *labels = g_new(guint, space->gene_count);
    for (guint gene = 0; gene < space->gene_count; gene++) labels[gene] = communities[fine->group_of[gene]];
    return partition_by(labels, space->gene_count);
}

typedef AmptPartition *Coarsening(const AmptSearchSpace *space, const AmptPartition *fine);

static GPtrArray *build_hierarchy(const AmptSearchSpace *space, Coarsening *coarsening)
{
    GPtrArray *partitions = g_ptr_array_new_with_free_func((GDestroyNotify)free_partition);
    g_autofree guint *labels = g_new(guint, space->gene_count);
    for (guint gene = 0; gene < space->gene_count; gene++) labels[gene] = gene;
    AmptPartition *next = partition_by(labels, space->gene_count), *last;
    do {
        g_ptr_array_add(partitions, last = next);
        next = coarsening(space, last);
    } while (next->members->len < last->members->len);
    free_partition(next);
    return partitions;
}

GPtrArray *ampt_partitions_of_graph(const AmptSearchSpace *space)
{
    return build_hierarchy(space, coarsen);
}

GPtrArray *ampt_partitions_of_communities(const AmptSearchSpace *space)
{
    return build_hierarchy(space, find_communities);
}

typedef enum { BY_ARRAY, BY_KIND, BY_FILE, BY_FUNCTION_AND_KIND, BY_FUNCTION, DIVISION_COUNT } Division;

static guint label_of(const AmptGene *gene, guint number, Division division)
{
    switch (division) {
    case BY_ARRAY: return gene->array < 0 ? number : (guint)gene->array;
    case BY_KIND: return gene->kind;
    case BY_FILE: return g_str_hash(gene->file);
    case BY_FUNCTION_AND_KIND: return g_str_hash(gene->function) * 8 + gene->kind;
    default: return g_str_hash(gene->function);
    }
}

GPtrArray *ampt_partitions_new(const AmptSearchSpace *space)
{
    GPtrArray *partitions = ampt_partitions_of_graph(space);
    g_autofree guint *labels = g_new(guint, space->gene_count);
    for (Division division = 0; division < DIVISION_COUNT; division++) {
        for (guint gene = 0; gene < space->gene_count; gene++)
            labels[gene] = label_of(&space->genes[gene], gene, division);
        g_ptr_array_add(partitions, partition_by(labels, space->gene_count));
    }
    return partitions;
}
