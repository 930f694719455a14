/* The strategies `naive`, a textbook genetic algorithm, and `paper`, which is that with AMPT-GA's three
 * additions: a static cost of operations and casts, mutation of groups along the dependency graph, and a
 * filter that does not run what would cost more than the best. And `random`. */
#include "ampt/model.h"
#include "search/groups.h"
#include "search/strategy.h"

#include <math.h>

enum { POPULATION = 20, ELITES = 2, STALE_GENERATIONS = 15, BREEDING_TRIES = 200, RANDOM_VECTORS = 1000 };
static const double crossover_rate = 0.8;
static const AmptPrices paper_prices = {{[AMPT_ARITHMETIC] = {2, 1},
                                         [AMPT_DIVISION] = {2, 1},
                                         [AMPT_SQUARE_ROOT] = {2, 1},
                                         [AMPT_EXPONENTIAL] = {2, 1},
                                         [AMPT_POWER] = {2, 1},
                                         [AMPT_OTHER_CALL] = {2, 1},
                                         [AMPT_CONVERSION] = {0, 4}}};

typedef struct {
    AmptSearch *search;
    GPtrArray *partitions; /* these two only for `paper` */
    double *weights;
    GPtrArray *parents;  /* of AmptIndividual, best first */
    GPtrArray *children; /* likewise, as they are scored */
    guint born;          /* in this generation */
    guint stale;         /* generations without an improvement */
} Evolution;

static gpointer start_naive(AmptSearch *search)
{
    const Evolution evolution = {search, .parents = g_ptr_array_new(), .children = g_ptr_array_new()};
    return g_memdup2(&evolution, sizeof evolution);
}

static gpointer start_paper(AmptSearch *search)
{
    Evolution *evolution = start_naive(search);
    const AmptSearchSpace *space = &search->space;
    evolution->partitions = ampt_partitions_of_graph(space);
    AmptTimeModel *model = ampt_time_model_new(space->workload, &paper_prices, space->shares, 0);
    evolution->weights = ampt_time_model_weights(model, 0, NULL);
    ampt_time_model_free(model);
    return evolution;
}

static void stop(gpointer state)
{
    Evolution *evolution = state;
    g_clear_pointer(&evolution->partitions, g_ptr_array_unref);
    g_free(evolution->weights);
    g_ptr_array_unref(evolution->parents);
    g_ptr_array_unref(evolution->children);
    g_free(evolution);
}

/* What passes comes first, by its time; the rest by its error. */
static int compare_individuals(gconstpointer first, gconstpointer second)
{
    const AmptScore a = (*(AmptIndividual *const *)first)->score,
                    b = (*(AmptIndividual *const *)second)->score;
    if (a.excess <= 1 && b.excess <= 1) return (a.ratio > b.ratio) - (a.ratio < b.ratio);
    return (a.excess > b.excess) - (a.excess < b.excess);
}

static void learn(gpointer state, const AmptLesson *lesson)
{
    Evolution *evolution = state;
    g_ptr_array_add(evolution->children, (gpointer)lesson->individual);
    if (lesson->improves) evolution->stale = 0;
}

static void turn_generation(Evolution *evolution)
{
    for (guint i = 0; i < MIN(ELITES, evolution->parents->len); i++)
        g_ptr_array_add(evolution->children, evolution->parents->pdata[i]);
    g_ptr_array_sort(evolution->children, compare_individuals);
    g_ptr_array_set_size(evolution->children, (int)MIN(evolution->children->len, POPULATION));
    g_ptr_array_unref(evolution->parents);
    evolution->parents = evolution->children;
    evolution->children = g_ptr_array_new();
    evolution->born = 0;
    evolution->stale++;
}

static guint draw_below(const Evolution *evolution, guint count)
{
    return ampt_random_below(&evolution->search->random, count);
}

static guint8 *random_levels(AmptSearch *search, double share)
{
    guint8 *levels = g_malloc(search->space.gene_count);
    for (guint gene = 0; gene < search->space.gene_count; gene++)
        levels[gene] = ampt_gene_level(&search->space.genes[gene], ampt_search_chance(search, share));
    return levels;
}

static const guint8 *select_parent(const Evolution *evolution)
{
    const guint first = draw_below(evolution, evolution->parents->len);
    const guint second = draw_below(evolution, evolution->parents->len);
    return ampt_levels(evolution->parents->pdata[MIN(first, second)]);
}

static void mutate(const Evolution *evolution, guint8 *levels, guint gene)
{
    const AmptGene *genes = evolution->search->space.genes;
    const bool low = levels[gene] == genes[gene].original;
    levels[gene] = ampt_gene_level(&genes[gene], low);
    if (!evolution->partitions) return;
    const GArray *group = ampt_partition_group(
        evolution->partitions->pdata[draw_below(evolution, evolution->partitions->len)], gene);
    for (guint i = 0; i < group->len; i++)
        levels[g_array_index(group, guint, i)] = ampt_gene_level(&genes[g_array_index(group, guint, i)], low);
}

/* The first generation has all-low, and vectors with every share of lowered genes. */
static guint8 *make_child(const Evolution *evolution)
{
    AmptSearch *search = evolution->search;
    const guint count = search->space.gene_count;
    if (!evolution->parents->len)
        return random_levels(search, evolution->born ? ampt_random_real(&search->random) : 1);
    guint8 *levels = g_memdup2(select_parent(evolution), count);
    const guint cut = ampt_search_chance(search, crossover_rate) ? draw_below(evolution, count) : count;
    memcpy(levels + cut, select_parent(evolution) + cut, count - cut);
    for (guint gene = 0; gene < count; gene++)
        if (ampt_search_chance(search, 1.0 / count)) mutate(evolution, levels, gene);
    return levels;
}

static bool passes_filter(const Evolution *evolution, const guint8 *levels)
{
    const AmptWorkload *workload = evolution->search->space.workload;
    return !evolution->weights || !evolution->parents->len ||
           ampt_weights_ratio(workload, evolution->weights, levels) <=
               ampt_weights_ratio(workload, evolution->weights,
                                  ampt_levels(evolution->search->passing->pdata[0]));
}

static guint remaining(gconstpointer state)
{
    const Evolution *evolution = state;
    return (STALE_GENERATIONS - MIN(evolution->stale, STALE_GENERATIONS)) * POPULATION;
}

static GBytes *propose(gpointer state)
{
    Evolution *evolution = state;
    while (remaining(evolution)) {
        while (evolution->born < POPULATION) {
            GBytes *child = NULL;
            for (guint tries = 0; !child && tries < BREEDING_TRIES; tries++)
                child = ampt_search_if_new(evolution->search, make_child(evolution));
            evolution->born++;
            if (child && passes_filter(evolution, g_bytes_get_data(child, NULL))) return child;
            g_bytes_unref(child);
        }
        if (evolution->search->pending) return NULL;
        turn_generation(evolution);
    }
    return NULL;
}

const AmptStrategy ampt_naive_ga = {"naive", start_naive, stop, propose, remaining, .learn = learn};
const AmptStrategy ampt_paper_ga = {"paper", start_paper, stop, propose, remaining, .learn = learn};

static guint remaining_at_random(gconstpointer state)
{
    const AmptSearch *search = ((const Evolution *)state)->search;
    return (RANDOM_VECTORS - MIN(search->measured * search->space.islands, RANDOM_VECTORS)) /
           search->space.islands;
}

static GBytes *propose_at_random(gpointer state)
{
    AmptSearch *search = ((Evolution *)state)->search;
    GBytes *vector = NULL;
    for (guint tries = 0; !vector && tries < BREEDING_TRIES && remaining_at_random(state) > search->pending;
         tries++)
        vector = ampt_search_if_new(search, random_levels(search, 0.5));
    return vector;
}

const AmptStrategy ampt_random_search = {"random", start_naive, stop, propose_at_random,
                                         .remaining = remaining_at_random};
