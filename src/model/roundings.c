/* A gene's error depends on its neighbours: a value that is float already loses nothing in a float variable,
 * and an operation is float only if all its operands are. So errors add up by roundings, not by genes. */
#include "model/roundings.h"

/* That of its last gene, since fields and arrays come before the locals that say where it happens. */
static guint family_of(const AmptWorkload *workload, const guint *families, guint condition)
{
    const GArray *genes = workload->conditions->pdata[condition];
    return families[g_array_index(genes, guint, genes->len - 1)];
}

GArray *ampt_roundings_list(const AmptWorkload *workload, const guint *families)
{
    GArray *roundings = g_array_new(FALSE, FALSE, sizeof(AmptRounding));
    /* The two numbers at the start of a rounding are its 64-bit key. */
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < workload->gene_count + workload->items->len; i++) {
        AmptRounding rounding = {.condition = AMPT_ALWAYS + 1 + i, .unless = AMPT_NEVER};
        if (i >= workload->gene_count) {
            const AmptWorkItem *item =
                &g_array_index(workload->items, AmptWorkItem, i - workload->gene_count);
            rounding.condition = item->work == AMPT_CONVERSION ? item->other : item->condition;
            rounding.unless = item->work == AMPT_CONVERSION ? item->condition : AMPT_NEVER;
        }
        if (rounding.condition <= AMPT_ALWAYS || rounding.unless == AMPT_ALWAYS ||
            !g_hash_table_add(listed, g_memdup2(&rounding, sizeof rounding)))
            continue;
        rounding.family = family_of(workload, families, rounding.condition);
        g_array_append_val(roundings, rounding);
    }
    return roundings;
}
