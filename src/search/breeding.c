#include "search/breeding.h"

#include <math.h>

enum { LINEAGES = 6, MOVES_PER_GENE = 60, MOST_EFFORT = 500000, SHORT_CLIMB = 2 };
static const double cached_genes = 2000; /* beyond so many, the same effort takes longer */
static const double tie = 0.01;          /* a child this close to the best may still turn out faster */
static const double cost_of_gene = 1e-6; /* keeps what gains nothing as it is */

static guint draw_below(const AmptBreeder *breeder, guint count)
{
    return ampt_random_below(&breeder->search->random, count);
}

static bool is_new(const AmptBreeder *breeder)
{
    return !g_hash_table_contains(breeder->seen, &breeder->mutant->fingerprint);
}

/* A tournament of two, among the elites that pass or among those that do not. */
static const guint8 *select_parent(const AmptBreeder *breeder, bool may_fail)
{
    const AmptSearch *search = breeder->search;
    const GPtrArray *ranking = may_fail && search->failing->len ? search->failing : search->passing;
    const guint first = draw_below(breeder, ranking->len), second = draw_below(breeder, ranking->len);
    return ampt_levels(ranking->pdata[MIN(first, second)]);
}

/* Gives a group one level, but for the genes whose risk exceeds `bearable`. Those that change go to
 * `flipped`. */
static void move_group(const AmptBreeder *breeder, const GArray *group, bool low, double bearable,
                       GArray *flipped)
{
    AmptMutant *mutant = breeder->mutant;
    g_array_set_size(flipped, 0);
    for (guint i = 0; i < group->len; i++) {
        const guint gene = g_array_index(group, guint, i);
        if (mutant->levels[gene] == ampt_gene_level(&mutant->space->genes[gene], low) ||
            (low && breeder->risks && breeder->risks[gene] > bearable))
            continue;
        ampt_mutant_flip(mutant, gene);
        g_array_append_val(flipped, gene);
    }
}

static void undo(AmptMutant *mutant, const GArray *flipped)
{
    for (guint i = 0; i < flipped->len; i++) ampt_mutant_flip(mutant, g_array_index(flipped, guint, i));
}

/* Flips a gene with a group around it. Large groups are the less likely the greater `fineness`, from 0 to 1.
 */
static void mutate(const AmptBreeder *breeder, double fineness, GArray *flipped)
{
    AmptMutant *mutant = breeder->mutant;
    const guint gene = draw_below(breeder, mutant->space->gene_count);
    const GArray *group;
    do
        group = ampt_partition_group(
            breeder->partitions->pdata[draw_below(breeder, breeder->partitions->len)], gene);
    while (group->len > 2 && !ampt_search_chance(breeder->search, pow(2.0 / group->len, 0.5 + fineness)));
    static const double bearable[] = {INFINITY, 0.5, 0.2, 0.05};
    move_group(breeder, group, mutant->levels[gene] == mutant->space->genes[gene].original,
               bearable[group->len > 1 ? draw_below(breeder, G_N_ELEMENTS(bearable)) : 0], flipped);
}

/* Takes whole groups from a mate. */
static void cross(const AmptBreeder *breeder, const guint8 *mate)
{
    const AmptPartition *partition =
        breeder->partitions->pdata[draw_below(breeder, breeder->partitions->len)];
    for (guint i = 0; i < partition->members->len; i++) {
        const GArray *group = partition->members->pdata[i];
        if (ampt_search_chance(breeder->search, 0.5)) continue;
        for (guint j = 0; j < group->len; j++) {
            const guint gene = g_array_index(group, guint, j);
            if (breeder->mutant->levels[gene] != mate[gene]) ampt_mutant_flip(breeder->mutant, gene);
        }
    }
}

static void conceive(const AmptBreeder *breeder, bool may_fail, bool crossing)
{
    ampt_mutant_become(breeder->mutant, select_parent(breeder, may_fail));
    if (crossing)
        cross(breeder, select_parent(breeder, !may_fail && ampt_search_chance(breeder->search, 0.5)));
}

/* So the children that are out at once bet on different guesses. */
void ampt_breeder_aim(AmptBreeder *breeder, const GPtrArray *under_way)
{
    AmptMutant *mutant = breeder->mutant;
    const guint8 *best = ampt_levels(breeder->search->passing->pdata[0]);
    ampt_mutant_become(mutant, best);
    double chances[AMPT_GUESSES];
    for (guint guess = 0; guess < AMPT_GUESSES; guess++) breeder->bars[guess] = mutant->ratio;
    for (guint i = 0; i < under_way->len; i++) {
        ampt_mutant_become(mutant, g_bytes_get_data(under_way->pdata[i], NULL));
        ampt_errors_pass_chances(&mutant->errors, mutant->estimate.sharpness, chances);
        for (guint guess = 0; guess < AMPT_GUESSES; guess++)
            breeder->bars[guess] -= chances[guess] * fmax(0, breeder->bars[guess] - mutant->ratio);
    }
    ampt_mutant_become(mutant, best);
}

/* It falls off smoothly below a lead of `smoothing`, so that a climb can start anywhere. Sets the chance to
 * pass. */
static double mean_gain(const AmptBreeder *breeder, double smoothing, double *chance)
{
    const AmptMutant *mutant = breeder->mutant;
    const double ratio = mutant->ratio + cost_of_gene * mutant->lowered;
    double chances[AMPT_GUESSES], sum = 0;
    *chance = ampt_errors_pass_chances(&mutant->errors, mutant->estimate.sharpness, chances);
    for (guint guess = 0; guess < AMPT_GUESSES; guess++) {
        const double lead = breeder->bars[guess] - ratio;
        sum += chances[guess] * (lead + sqrt(lead * lead + smoothing * smoothing));
    }
    return sum / (2 * AMPT_GUESSES);
}

double ampt_breeder_expected_gain(const AmptBreeder *breeder)
{
    return mean_gain(breeder, 0, &(double){0}) * exp(-breeder->mutant->errors.hazard);
}

static double promise(const AmptBreeder *breeder)
{
    double chance;
    const double gain = mean_gain(breeder, tie, &chance);
    return log(gain) + (breeder->caution - 1) * log(chance) -
           breeder->caution * breeder->mutant->errors.hazard;
}

/* Keeps each mutation that helps, from coarse to fine. Without an error model, a long climb could only end at
 * all-low. */
static double climb(const AmptBreeder *breeder)
{
    AmptMutant *mutant = breeder->mutant;
    g_autoptr(GArray) flipped = g_array_new(FALSE, FALSE, sizeof(guint));
    const double moves = MOVES_PER_GENE * mutant->space->gene_count, start = (double)mutant->effort;
    const double effort = MOST_EFFORT / fmax(1, pow(mutant->space->gene_count / cached_genes, 2));
    double highest = is_new(breeder) ? promise(breeder) : -INFINITY, progress = 0;
    for (guint move = 0, kept = 0; progress < 1 && (mutant->estimate.parts || kept < SHORT_CLIMB); move++) {
        mutate(breeder, progress, flipped);
        const double value = promise(breeder);
        if (value > highest && is_new(breeder))
            highest = value, kept++;
        else
            undo(mutant, flipped);
        mutant->effort += 2 * AMPT_GUESSES;
        progress = fmax(move / moves, ((double)mutant->effort - start) / effort);
    }
    return highest;
}

bool ampt_breed_on_models(AmptBreeder *breeder)
{
    AmptMutant *mutant = breeder->mutant;
    g_autofree guint8 *best = g_memdup2(mutant->levels, mutant->space->gene_count);
    g_autofree double *risks = g_new0(double, mutant->space->gene_count);
    for (guint gene = 0; mutant->estimate.parts && gene < mutant->space->gene_count; gene++)
        risks[gene] =
            -log(ampt_errors_pass_chance(&mutant->estimate.parts[gene], mutant->estimate.sharpness));
    breeder->risks = risks;
    double highest = -INFINITY;
    for (guint lineage = 0; lineage < (mutant->estimate.parts ? LINEAGES : 1); lineage++) {
        /* The last goes on from the best of the others, crossed with an elite. */
        if (lineage + 1 < LINEAGES) {
            conceive(breeder, lineage % 2, lineage >= 3);
        } else {
            ampt_mutant_become(mutant, best);
            cross(breeder, select_parent(breeder, false));
        }
        const double value = climb(breeder);
        if (value > highest) memcpy(best, mutant->levels, mutant->space->gene_count);
        highest = fmax(highest, value);
    }
    breeder->risks = NULL;
    ampt_mutant_become(mutant, best);
    return highest > -INFINITY;
}

bool ampt_breed_blindly(AmptBreeder *breeder, guint moves)
{
    g_autoptr(GArray) flipped = g_array_new(FALSE, FALSE, sizeof(guint));
    conceive(breeder, ampt_search_chance(breeder->search, 0.25), ampt_search_chance(breeder->search, 0.25));
    while (moves--) mutate(breeder, 0, flipped);
    return is_new(breeder);
}

void ampt_breed_leaner(AmptBreeder *breeder, double allowance)
{
    AmptMutant *mutant = breeder->mutant;
    g_autoptr(GArray) flipped = g_array_new(FALSE, FALSE, sizeof(guint));
    const double limit = mutant->ratio + allowance;
    for (guint scale = breeder->partitions->len; scale-- > 0;) {
        const GPtrArray *groups = ((const AmptPartition *)breeder->partitions->pdata[scale])->members;
        for (guint i = 0; i < groups->len; i++) {
            const int conversions = mutant->conversions;
            move_group(breeder, groups->pdata[i], false, INFINITY, flipped);
            if (mutant->ratio > limit || mutant->conversions > conversions) undo(mutant, flipped);
        }
    }
}
