#include "search/mutant.h"

#include "search/strategy.h"

static GPtrArray *new_lists(guint count)
{
    GPtrArray *lists = g_ptr_array_new_full(count, (GDestroyNotify)g_array_unref);
    while (count--) g_ptr_array_add(lists, g_array_new(FALSE, FALSE, sizeof(guint)));
    return lists;
}

AmptMutant *ampt_mutant_new(const AmptSearchSpace *space)
{
    const AmptWorkload *workload = space->workload;
    AmptMutant *mutant = g_new(AmptMutant, 1);
    *mutant = (AmptMutant){.levels = g_malloc(space->gene_count),
                           .space = space,
                           .conditions_of_gene = new_lists(space->gene_count),
                           .items_of_condition = new_lists(workload->conditions->len),
                           .high_genes = g_new(guint, workload->conditions->len)};
    for (guint condition = 0; condition < workload->conditions->len; condition++) {
        const GArray *genes = workload->conditions->pdata[condition];
        for (guint i = 0; i < genes->len; i++)
            g_array_append_val(mutant->conditions_of_gene->pdata[g_array_index(genes, guint, i)], condition);
    }
    for (guint i = 0; i < workload->items->len; i++) {
        const AmptWorkItem *item = &g_array_index(workload->items, AmptWorkItem, i);
        g_array_append_val(mutant->items_of_condition->pdata[item->condition], i);
        g_array_append_val(mutant->items_of_condition->pdata[item->other], i);
    }
    return mutant;
}

void ampt_mutant_free(AmptMutant *mutant)
{
    g_ptr_array_unref(mutant->conditions_of_gene);
    g_ptr_array_unref(mutant->items_of_condition);
    g_free(mutant->high_genes);
    g_free(mutant->levels);
    g_free(mutant);
}

void ampt_mutant_reset(AmptMutant *mutant, const double *weights, const AmptErrors *parts)
{
    const AmptSearchSpace *space = mutant->space;
    for (guint gene = 0; gene < space->gene_count; gene++) mutant->levels[gene] = space->genes[gene].original;
    for (guint i = 0; i < space->workload->conditions->len; i++)
        mutant->high_genes[i] =
            i == AMPT_NEVER ? 1 : ((const GArray *)space->workload->conditions->pdata[i])->len;
    mutant->weights = weights;
    mutant->parts = parts;
    mutant->ratio = 1;
    mutant->errors = parts ? parts[space->gene_count] : (AmptErrors){0};
    mutant->lowered = mutant->conversions = 0;
    mutant->fingerprint = 0;
}

static guint64 mark_of(guint gene)
{
    const guint64 odd = 0x9e3779b97f4a7c15, mixed = (gene + 1) * odd;
    return (mixed ^ mixed >> 29) * odd;
}

static void toggle_items(AmptMutant *mutant, guint condition)
{
    const GArray *list = mutant->items_of_condition->pdata[condition];
    const AmptWorkItem *items = (const AmptWorkItem *)(void *)mutant->space->workload->items->data;
    for (const guint *i = (guint *)(void *)list->data, *end = i + list->len; i != end; i++) {
        const AmptWorkItem *item = &items[*i];
        const int direction =
            !mutant->high_genes[item->condition] != !mutant->high_genes[item->other] ? 1 : -1;
        mutant->ratio += direction * mutant->weights[*i];
        mutant->conversions += item->work == AMPT_CONVERSION ? direction : 0;
    }
    mutant->effort += list->len;
}

void ampt_mutant_flip(AmptMutant *mutant, guint gene)
{
    const AmptGene *about = &mutant->space->genes[gene];
    const bool low = mutant->levels[gene] == about->original;
    const int direction = low ? 1 : -1;
    mutant->levels[gene] = ampt_gene_level(about, low);
    mutant->lowered += direction;
    mutant->fingerprint ^= mark_of(gene);
    for (guint i = 0; mutant->parts && i < AMPT_GUESSES; i++)
        mutant->errors.of[i] += direction * mutant->parts[gene].of[i];
    if (mutant->parts) mutant->errors.hazard += direction * mutant->parts[gene].hazard;
    const GArray *conditions = mutant->conditions_of_gene->pdata[gene];
    for (guint i = 0; i < conditions->len; i++) {
        const guint condition = g_array_index(conditions, guint, i);
        if ((mutant->high_genes[condition] -= direction) == !low) toggle_items(mutant, condition);
    }
    mutant->effort += conditions->len + AMPT_GUESSES / 2;
}

void ampt_mutant_become(AmptMutant *mutant, const guint8 *levels)
{
    for (guint gene = 0; gene < mutant->space->gene_count; gene++)
        if (mutant->levels[gene] != levels[gene]) ampt_mutant_flip(mutant, gene);
}

guint64 ampt_fingerprint(const AmptSearchSpace *space, const guint8 *levels)
{
    guint64 fingerprint = 0;
    for (guint gene = 0; gene < space->gene_count; gene++)
        if (levels[gene] != space->genes[gene].original) fingerprint ^= mark_of(gene);
    return fingerprint;
}
