#include "search/breeding.h"

#include "search/groups.h"

#include <math.h>

enum { SEEDED_FUNCTIONS = 5, LITTER_SIZE = 24, MOST_MOVES = 12 };
/* How often each operator is used; crossover gets the rest. Blind mutation is there in case the evidence
 * misleads. */
static const double blind_rate = 0.15, repair_rate = 0.25, extension_rate = 0.45;
static const double tie_saving = 0.01; /* a child this close to the best may still turn out faster */

#define KIND(kind) (1u << (kind))

typedef enum { RAISE, LOWER } Direction;

static guint8 level_towards(const AmptGene *gene, Direction direction)
{
    return direction == LOWER ? ampt_gene_nearest_level(gene, AMPT_LEVEL_COUNT - 1) : gene->original;
}

static GBytes *kinds_lowered(const AmptSearchSpace *space, guint kinds)
{
    guint8 *levels = g_malloc(space->gene_count);
    for (guint i = 0; i < space->gene_count; i++)
        levels[i] = level_towards(&space->genes[i], kinds & KIND(space->genes[i].kind) ? LOWER : RAISE);
    return g_bytes_new_take(levels, space->gene_count);
}

static void move_group(const AmptSearchSpace *space, guint8 *levels, const GArray *group, Direction direction)
{
    for (guint i = 0; i < group->len; i++) {
        const guint gene = g_array_index(group, guint, i);
        levels[gene] = level_towards(&space->genes[gene], direction);
    }
}

static GBytes *only_group_moved(const AmptSearchSpace *space, const GArray *group, Direction direction)
{
    gsize size;
    guint8 *levels = g_bytes_unref_to_data(kinds_lowered(space, direction == LOWER ? 0 : ~0u), &size);
    move_group(space, levels, group, direction);
    return g_bytes_new_take(levels, size);
}

static int compare_shares(gconstpointer first, gconstpointer second, gpointer shares)
{
    const GArray *groups[] = {*(GArray *const *)first, *(GArray *const *)second};
    double sums[2] = {0, 0};
    for (guint side = 0; side < 2; side++)
        for (guint i = 0; i < groups[side]->len; i++)
            sums[side] += ((const double *)shares)[g_array_index(groups[side], guint, i)];
    return (sums[0] < sums[1]) - (sums[0] > sums[1]);
}

GPtrArray *ampt_breed_seeds(const AmptBreeder *breeder)
{
    const guint arrays = KIND(AMPT_STORAGE) | KIND(AMPT_LOAD), calls = KIND(AMPT_CALL) | KIND(AMPT_LITERAL);
    const guint kinds[] = {~0u, ~KIND(AMPT_STORAGE), calls, arrays, ~arrays};
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_ptr_array_add(seeds, kinds_lowered(breeder->space, kinds[i]));

    const AmptPartition *by_function = breeder->partitions->pdata[breeder->partitions->len - 1];
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_ptr_array_extend(functions, by_function->members, NULL, NULL);
    g_ptr_array_sort_with_data(functions, compare_shares, (gpointer)ampt_evidence_shares(breeder->evidence));
    for (guint i = 0; i < MIN(functions->len, SEEDED_FUNCTIONS); i++) {
        g_ptr_array_add(seeds, only_group_moved(breeder->space, functions->pdata[i], RAISE));
        g_ptr_array_add(seeds, only_group_moved(breeder->space, functions->pdata[i], LOWER));
    }
    return seeds;
}

static bool chance(AmptBreeder *breeder, double probability)
{
    return ampt_random_real(&breeder->random) < probability;
}

/* A tournament of three. */
static const AmptIndividual *select_from(AmptBreeder *breeder, const GPtrArray *ranking)
{
    guint64 place = ranking->len;
    for (int i = 0; i < 3; i++) {
        const guint64 rival = ampt_random_below(&breeder->random, ranking->len);
        place = MIN(place, rival);
    }
    return ranking->pdata[place];
}

/* A group of any size around a gene that can move that way, drawn by its weight. NULL if none can. */
static const GArray *draw_group(AmptBreeder *breeder, const guint8 *levels, Direction direction,
                                const double *weights)
{
    const AmptSearchSpace *space = breeder->space;
    double total = 0;
    for (guint gene = 0; gene < space->gene_count; gene++)
        if (levels[gene] != level_towards(&space->genes[gene], direction)) total += weights[gene];
    double left = total * ampt_random_real(&breeder->random);
    const guint64 scale = ampt_random_below(&breeder->random, breeder->partitions->len);
    for (guint gene = 0; gene < space->gene_count; gene++)
        if (levels[gene] != level_towards(&space->genes[gene], direction) && (left -= weights[gene]) < 0)
            return ampt_partition_group(breeder->partitions->pdata[scale], gene);
    return NULL;
}

static void mutate(AmptBreeder *breeder, guint8 *levels, Direction direction, const double *weights)
{
    const AmptSearchSpace *space = breeder->space;
    const GArray *group = draw_group(breeder, levels, direction, weights);
    if (!group) return;
    g_autofree guint8 *before = g_memdup2(levels, space->gene_count);
    move_group(space, levels, group, direction);
    /* Storing at one level and computing at another can pay, but more often the loads should follow. */
    const bool follow = chance(breeder, 0.7);
    for (guint i = 0; follow && i < space->gene_count; i++) {
        const int array = space->genes[i].array;
        if (array >= 0 && levels[array] != before[array])
            levels[i] = ampt_gene_nearest_level(&space->genes[i], levels[array]);
    }
}

/* The logarithm of the time that a child of `parent` is expected to win over the best. */
static double promise(const AmptBreeder *breeder, const AmptIndividual *parent, const guint8 *levels)
{
    const AmptIndividual *best = breeder->passing->pdata[0];
    const AmptIndividual *anchor = isnan(parent->score.ratio) ? best : parent;
    const double saving = ampt_evidence_saving(breeder->evidence, levels) -
                          ampt_evidence_saving(breeder->evidence, g_bytes_get_data(anchor->vector, NULL));
    const double lead = (best->score.ratio - anchor->score.ratio + saving) / tie_saving;
    /* Grows as the lead where that is clear, and falls off smoothly below it. */
    return asinh(lead) + ampt_evidence_log_pass_chance(breeder->evidence, levels);
}

/* Keeps the most promising of a litter of mutants, again and again while that helps. Large groups win at
 * first; as failures accuse them, their parts do, so the search goes from coarse to fine. */
static void mutate_guided(AmptBreeder *breeder, const AmptIndividual *parent, guint8 *levels,
                          Direction direction)
{
    const guint count = breeder->space->gene_count;
    const double *weights =
        direction == LOWER ? ampt_evidence_shares(breeder->evidence) : ampt_evidence_blame(breeder->evidence);
    double highest = -INFINITY;
    for (int move = 0, improved = true; improved && move < MOST_MOVES; move++) {
        g_autofree guint8 *start = g_memdup2(levels, count);
        improved = false;
        for (int i = 0; i < LITTER_SIZE; i++) {
            g_autofree guint8 *mutant = g_memdup2(start, count);
            mutate(breeder, mutant, direction, weights);
            const double value = promise(breeder, parent, mutant);
            if (value <= highest) continue;
            memcpy(levels, mutant, count);
            highest = value;
            improved = true;
        }
    }
}

/* Takes whole groups from the mate: either at random, or wherever it is lower, which joins two gains. */
static void cross(AmptBreeder *breeder, const AmptIndividual *parent, const AmptIndividual *mate,
                  guint8 *levels)
{
    const guint count = breeder->space->gene_count;
    const guint8 *own = g_bytes_get_data(parent->vector, NULL), *other = g_bytes_get_data(mate->vector, NULL);
    double highest = -INFINITY;
    for (int i = 0; i < LITTER_SIZE / 2; i++) {
        const AmptPartition *partition =
            breeder->partitions->pdata[ampt_random_below(&breeder->random, breeder->partitions->len)];
        g_autofree guint8 *child = g_malloc(count);
        g_autofree bool *taken = g_new(bool, partition->members->len);
        for (guint group = 0; group < partition->members->len; group++) taken[group] = chance(breeder, 0.5);
        for (guint gene = 0; gene < count; gene++)
            child[gene] =
                (i ? taken[partition->group_of[gene]] : other[gene] > own[gene]) ? other[gene] : own[gene];
        const double value = promise(breeder, parent, child);
        if (value <= highest || memcmp(child, own, count) == 0 || memcmp(child, other, count) == 0) continue;
        memcpy(levels, child, count);
        highest = value;
    }
}

GBytes *ampt_breed_blindly(AmptBreeder *breeder, guint moves)
{
    const guint count = breeder->space->gene_count;
    guint8 *levels = g_memdup2(g_bytes_get_data(select_from(breeder, breeder->passing)->vector, NULL), count);
    while (moves--)
        mutate(breeder, levels, chance(breeder, 0.5) ? LOWER : RAISE,
               ampt_evidence_shares(breeder->evidence));
    return g_bytes_new_take(levels, count);
}

GBytes *ampt_breed_child(AmptBreeder *breeder)
{
    const guint count = breeder->space->gene_count;
    double draw = ampt_random_real(&breeder->random);
    if ((draw -= blind_rate) < 0) return ampt_breed_blindly(breeder, 1);
    const bool repair = (draw -= repair_rate) < 0 && breeder->failing->len;
    const AmptIndividual *parent = select_from(breeder, repair ? breeder->failing : breeder->passing);
    guint8 *levels = g_memdup2(g_bytes_get_data(parent->vector, NULL), count);
    if (repair) {
        mutate_guided(breeder, parent, levels, RAISE);
    } else if (draw < extension_rate) {
        mutate_guided(breeder, parent, levels, LOWER);
    } else {
        const bool failing_mate = breeder->failing->len && chance(breeder, 0.5);
        cross(breeder, parent, select_from(breeder, failing_mate ? breeder->failing : breeder->passing),
              levels);
    }
    return g_bytes_new_take(levels, count);
}
