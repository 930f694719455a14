/* One island of a steady-state genetic algorithm. A child joins the population as soon as it is scored, and
 * only a better one displaces an elite. */
#include "ampt/search.h"

#include "search/breeding.h"
#include "search/groups.h"

#include <math.h>

enum { POPULATION = 6, GUIDED_TRIES = 20, MOST_TRIES = 300, MIGRATION_INTERVAL = 4, LEAST_PATIENCE = 6 };
static const double cost_of_recalled = 0.2; /* of a run, in patience */
static const double excess_penalty = 0.03;  /* in relative time, for each factor e beyond the tolerance */

struct AmptSearch {
    AmptSearchSpace space;
    AmptBreeder breeder;
    GPtrArray *partitions;
    GPtrArray *individuals; /* all that were observed */
    GHashTable *seen;       /* vectors proposed or observed */
    GHashTable *emigrated;  /* of individuals */
    GQueue seeds;
    guint pending, measured, measured_at_migration;
    double patience, spent; /* in runs since the last improvement */
    double record;          /* the ratio at that improvement */
    bool improved;          /* since the last migration */
    bool exhausted;         /* breeding found nothing new since the last observation */
};

static void free_individual(AmptIndividual *individual)
{
    g_bytes_unref(individual->vector);
    g_free(individual);
}

AmptSearch *ampt_search_new(const AmptSearchSpace *space)
{
    AmptSearch *search = g_new0(AmptSearch, 1);
    search->space = *space;
    search->partitions = ampt_partitions_new(space);
    search->individuals = g_ptr_array_new_with_free_func((GDestroyNotify)free_individual);
    search->seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    search->emigrated = g_hash_table_new(NULL, NULL);
    search->breeder = (AmptBreeder){.space = &search->space,
                                    .partitions = search->partitions,
                                    .evidence = ampt_evidence_new(&search->space, search->individuals),
                                    .random = {space->seed, AMPT_RANDOM_SEARCH, space->island, 0},
                                    .passing = g_ptr_array_new(),
                                    .failing = g_ptr_array_new()};
    search->patience = fmax(LEAST_PATIENCE, (16 + 2.5 * sqrt(space->gene_count)) / space->islands);
    search->record = 1;

    guint8 *levels = g_malloc(space->gene_count);
    for (guint gene = 0; gene < space->gene_count; gene++) levels[gene] = space->genes[gene].original;
    g_autoptr(GBytes) original = g_bytes_new_take(levels, space->gene_count);
    ampt_search_observe(search, original, (AmptScore){.ratio = 1, .excess = 0}, AMPT_IMPORTED);
    g_hash_table_add(search->emigrated, search->individuals->pdata[0]);

    /* Every island needs the first seed, all-low, to repair; they divide the others. */
    g_autoptr(GPtrArray) seeds = ampt_breed_seeds(&search->breeder);
    for (guint i = 0; i < seeds->len; i++)
        if (i == 0 || i % space->islands == space->island)
            g_queue_push_tail(&search->seeds, g_bytes_ref(seeds->pdata[i]));
    return search;
}

void ampt_search_free(AmptSearch *search)
{
    ampt_evidence_free(search->breeder.evidence);
    g_ptr_array_unref(search->breeder.passing);
    g_ptr_array_unref(search->breeder.failing);
    g_ptr_array_unref(search->partitions);
    g_ptr_array_unref(search->individuals);
    g_hash_table_unref(search->seen);
    g_hash_table_unref(search->emigrated);
    g_queue_clear_full(&search->seeds, (GDestroyNotify)g_bytes_unref);
    g_free(search);
}

void ampt_search_suggest(AmptSearch *search, GBytes *vector)
{
    g_queue_push_head(&search->seeds, g_bytes_ref(vector));
}

/* A failure is worth repairing if it is fast and near the tolerance. A fault says nothing of either. */
static double fitness(const AmptIndividual *individual)
{
    const AmptScore score = individual->score;
    if (score.excess <= 1) return -score.ratio;
    return isfinite(score.excess) ? -score.ratio * (1 + excess_penalty * log(score.excess)) : -G_MAXDOUBLE;
}

static void admit(GPtrArray *ranking, AmptIndividual *individual)
{
    guint place = 0;
    while (place < ranking->len && fitness(ranking->pdata[place]) >= fitness(individual)) place++;
    g_ptr_array_insert(ranking, (int)place, individual);
    g_ptr_array_set_size(ranking, (int)MIN(ranking->len, POPULATION));
}

void ampt_search_observe(AmptSearch *search, GBytes *vector, AmptScore score, AmptOrigin origin)
{
    if (!g_hash_table_add(search->seen, g_bytes_ref(vector)) && origin == AMPT_IMPORTED) return;
    AmptIndividual *individual = g_memdup2(&(AmptIndividual){g_bytes_ref(vector), score}, sizeof *individual);
    g_ptr_array_add(search->individuals, individual);
    search->pending -= origin != AMPT_IMPORTED;
    search->measured += origin == AMPT_MEASURED;
    search->spent += origin == AMPT_MEASURED ? 1 : origin == AMPT_RECALLED ? cost_of_recalled : 0;
    search->exhausted = false;

    /* Vectors with one patch have one score, and would crowd out the others. */
    GPtrArray *ranking = score.excess <= 1 ? search->breeder.passing : search->breeder.failing;
    for (guint i = 0; i < ranking->len; i++)
        if (origin != AMPT_MEASURED && ((AmptIndividual *)ranking->pdata[i])->score.ratio == score.ratio)
            return;
    admit(ranking, individual);
    if (score.excess <= 1 && score.ratio < search->record * (1 - search->space.resolution)) {
        search->record = score.ratio;
        search->spent = 0;
        search->improved = true;
    }
}

guint ampt_search_remaining(const AmptSearch *search)
{
    if (search->exhausted || !search->space.gene_count) return 0;
    return (guint)ceil(fmax(0, search->patience - search->spent - search->pending));
}

GBytes *ampt_search_propose(AmptSearch *search)
{
    if (!ampt_search_remaining(search)) return NULL;
    const AmptIndividual *best = search->breeder.passing->pdata[0];
    ampt_evidence_update(search->breeder.evidence, g_bytes_get_data(best->vector, NULL));
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const bool seeded = !g_queue_is_empty(&search->seeds);
        /* In a small space, or around a settled best, the evidence keeps pointing at what was tried. */
        g_autoptr(GBytes) vector = seeded ? g_queue_pop_head(&search->seeds)
                                   : tries < GUIDED_TRIES
                                       ? ampt_breed_child(&search->breeder)
                                       : ampt_breed_blindly(&search->breeder, tries / GUIDED_TRIES);
        if (!g_hash_table_add(search->seen, g_bytes_ref(vector))) continue;
        search->pending++;
        /* Seeds are meant to inform, so it is no sign of a stall that they do not win. */
        if (seeded) search->spent -= 0.5;
        return g_steal_pointer(&vector);
    }
    search->exhausted = true;
    return NULL;
}

guint ampt_search_generation(const AmptSearch *search)
{
    return search->measured / POPULATION;
}

GPtrArray *ampt_search_emigrants(AmptSearch *search)
{
    GPtrArray *emigrants = g_ptr_array_new();
    if (!search->improved && search->measured < search->measured_at_migration + MIGRATION_INTERVAL)
        return emigrants;
    search->improved = false;
    search->measured_at_migration = search->measured;
    const GPtrArray *rankings[] = {search->breeder.passing, search->breeder.failing};
    for (guint i = 0; i < G_N_ELEMENTS(rankings); i++)
        for (guint place = 0; place < MIN(rankings[i]->len, POPULATION / 2); place++)
            if (g_hash_table_add(search->emigrated, rankings[i]->pdata[place]))
                g_ptr_array_add(emigrants, rankings[i]->pdata[place]);
    return emigrants;
}
