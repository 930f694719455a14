#include "search/mutant.h"

#include "search/strategy.h"

static GPtrArray *new_lists(guint count)
{
    GPtrArray *lists = g_ptr_array_new_full(count, (GDestroyNotify)g_array_unref);
    while (count--) g_ptr_array_add(lists, g_array_new(FALSE, FALSE, sizeof(guint)));
    return lists;
}

AmptMutant *ampt_mutant_new(const AmptSearchSpace *space, const GArray *roundings)
{
    const AmptWorkload *workload = space->workload;
    AmptMutant *mutant = g_new(AmptMutant, 1);
    *mutant = (AmptMutant){.levels = g_malloc(space->gene_count),
                           .space = space,
                           .roundings = roundings,
                           .roundings_of_condition = new_lists(workload->conditions->len),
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
    for (guint i = 0; i < roundings->len; i++) {
        const AmptRounding *rounding = &g_array_index(roundings, AmptRounding, i);
        g_array_append_val(mutant->roundings_of_condition->pdata[rounding->condition], i);
        g_array_append_val(mutant->roundings_of_condition->pdata[rounding->unless], i);
    }
    mutant->workless = memset(g_new(bool, space->gene_count + 1), true, space->gene_count);
    for (guint condition = 0; condition < workload->conditions->len; condition++) {
        const GArray *genes = workload->conditions->pdata[condition],
                     *items = mutant->items_of_condition->pdata[condition];
        for (guint i = 0; i < genes->len && items->len; i++)
            mutant->workless[g_array_index(genes, guint, i)] = false;
    }
    return mutant;
}

void ampt_mutant_free(AmptMutant *mutant)
{
    g_ptr_array_unref(mutant->conditions_of_gene);
    g_ptr_array_unref(mutant->items_of_condition);
    g_ptr_array_unref(mutant->roundings_of_condition);
    g_free(mutant->workless);
    g_free(mutant->high_genes);
    g_free(mutant->levels);
    g_free(mutant);
}

void ampt_mutant_reset(AmptMutant *mutant, const double *weights, AmptErrorEstimate estimate)
{
    const AmptSearchSpace *space = mutant->space;
    for (guint gene = 0; gene < space->gene_count; gene++) mutant->levels[gene] = space->genes[gene].original;
    for (guint i = 0; i < space->workload->conditions->len; i++)
        mutant->high_genes[i] =
            i == AMPT_NEVER ? 1 : ((const GArray *)space->workload->conditions->pdata[i])->len;
    mutant->weights = weights;
    mutant->estimate = estimate;
    mutant->ratio = 1;
    mutant->errors = estimate.parts ? estimate.parts[mutant->roundings->len] : (AmptErrors){0};
    mutant->lowered = mutant->conversions = 0;
    mutant->fingerprint = 0;
}

static guint64 mark_of(guint number)
{
    const guint64 odd = 0x9e3779b97f4a7c15, mixed = (number + 1) * odd;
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
        mutant->fingerprint ^= mark_of(mutant->space->gene_count + *i);
        mutant->ratio += direction * mutant->weights[*i];
        mutant->conversions += item->work == AMPT_CONVERSION ? direction : 0;
    }
    mutant->effort += list->len;
}

static void toggle_roundings(AmptMutant *mutant, guint condition)
{
    const GArray *list = mutant->roundings_of_condition->pdata[condition];
    const AmptRounding *roundings = (const AmptRounding *)(void *)mutant->roundings->data;
    for (const guint *i = (guint *)(void *)list->data, *end = i + list->len; i != end; i++) {
        const bool holds = !mutant->high_genes[roundings[*i].condition],
                   excused = !mutant->high_genes[roundings[*i].unless];
        if (condition == roundings[*i].condition ? excused : !holds) continue;
        const double direction = holds && !excused ? 1 : -1;
        const AmptErrors *part = &mutant->estimate.parts[*i];
        for (guint guess = 0; guess < AMPT_GUESSES; guess++)
            mutant->errors.of[guess] += direction * part->of[guess];
        mutant->errors.hazard += direction * part->hazard;
        mutant->effort += AMPT_GUESSES / 4;
    }
}

void ampt_mutant_flip(AmptMutant *mutant, guint gene)
{
    const AmptGene *about = &mutant->space->genes[gene];
    const bool low = mutant->levels[gene] == about->original;
    const int direction = low ? 1 : -1;
    mutant->levels[gene] = ampt_gene_level(about, low);
    mutant->lowered += direction;
    if (mutant->workless[gene]) mutant->fingerprint ^= mark_of(gene);
    const GArray *conditions = mutant->conditions_of_gene->pdata[gene];
    for (guint i = 0; i < conditions->len; i++) {
        const guint condition = g_array_index(conditions, guint, i);
        if ((mutant->high_genes[condition] -= direction) != !low) continue;
        toggle_items(mutant, condition);
        if (mutant->estimate.parts) toggle_roundings(mutant, condition);
    }
    mutant->effort += conditions->len;
}

void ampt_mutant_become(AmptMutant *mutant, const guint8 *levels)
{
    for (guint gene = 0; gene < mutant->space->gene_count; gene++)
        if (mutant->levels[gene] != levels[gene]) ampt_mutant_flip(mutant, gene);
}

guint64 ampt_mutant_fingerprint_of(const AmptMutant *mutant, const guint8 *levels)
{
    const AmptSearchSpace *space = mutant->space;
    g_autofree bool *states = ampt_workload_states(space->workload, levels),
                    *original = ampt_workload_states(space->workload, NULL);
    guint64 fingerprint = 0;
    for (guint gene = 0; gene < space->gene_count; gene++)
        if (mutant->workless[gene] && levels[gene] != space->genes[gene].original)
            fingerprint ^= mark_of(gene);
    for (guint i = 0; i < space->workload->items->len; i++)
        if (states[i] != original[i]) fingerprint ^= mark_of(space->gene_count + i);
    return fingerprint;
}
