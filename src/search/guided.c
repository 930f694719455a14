/* The strategy `ga`: a steady-state genetic algorithm that breeds on a time model and an error model, and
 * spends runs only on the children that promise most. Each child is bred on another draw of what the models
 * leave open. */
#include "search/breeding.h"

#include <math.h>

/* More at once take more runs to get as far, above all while the models know little. */
enum { FIRST_PENDING = 2, MOST_PENDING = 4, RUNS_FOR_ONE_MORE = 10, BLIND_TRIES = 200 };
/* Runs teach most if about half pass. Its caution follows, whatever the error model's bias. */
static const double wanted_passes = 0.45, wariness_step = 0.3, least_wariness = -1, most_wariness = 1.5;
/* What a run without an improvement costs in patience. One that the models advised against costs 1. */
static const double cost_of_promising = 0.3, cost_of_recalled = 0.2;
static const double daring = 0.55, noise_in_resolutions = 2;

typedef struct {
    AmptSearch *search;
    GPtrArray *partitions;
    AmptTimeModel *time;
    AmptErrorModel *error;
    AmptBreeder breeder;
    GPtrArray *under_way; /* of vectors */
    GHashTable *doubted;  /* the fingerprints of proposals that the models advised against */
    double spent;         /* of its patience, since the last improvement */
    double fastest;       /* the least ratio of any run, accurate or not */
    double wariness;      /* the logarithm of a factor on its caution */
    const AmptIndividual *stripped;
    bool exhausted; /* breeding has found nothing new since the last lesson */
} Guided;

static bool has(const Guided *guided, AmptAid aid)
{
    return !(guided->search->space.without & aid);
}

static gpointer start(AmptSearch *search)
{
    const AmptSearchSpace *space = &search->space;
    Guided *guided = g_new(Guided, 1);
    *guided = (Guided){.search = search,
                       .partitions = ampt_partitions_new(space),
                       .under_way = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                       .time = ampt_time_model_new(space->workload, &space->prices, space->shares,
                                                   noise_in_resolutions * space->resolution),
                       .doubted = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                       .fastest = 1};
    const AmptPartition *by_function = guided->partitions->pdata[guided->partitions->len - 1];
    guided->error = ampt_error_model_new(space->workload, by_function->group_of, search->random);
    if (!has(guided, AMPT_GROUPS)) g_ptr_array_set_size(guided->partitions, 1);
    guided->breeder = (AmptBreeder){search, guided->partitions,
                                    ampt_mutant_new(space, ampt_error_model_roundings(guided->error)),
                                    .seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    return guided;
}

static void stop(gpointer state)
{
    Guided *guided = state;
    g_ptr_array_unref(guided->partitions);
    g_ptr_array_unref(guided->under_way);
    ampt_time_model_free(guided->time);
    ampt_error_model_free(guided->error);
    ampt_mutant_free(guided->breeder.mutant);
    g_hash_table_unref(guided->breeder.seen);
    g_hash_table_unref(guided->doubted);
    g_free(guided);
}

static void note(GHashTable *set, guint64 fingerprint)
{
    g_hash_table_add(set, g_memdup2(&fingerprint, sizeof fingerprint));
}

static void learn(gpointer state, const AmptLesson *lesson)
{
    Guided *guided = state;
    const guint8 *levels = ampt_levels(lesson->individual);
    const guint64 fingerprint = ampt_mutant_fingerprint_of(guided->breeder.mutant, levels);
    note(guided->breeder.seen, fingerprint);
    guint place;
    if (g_ptr_array_find_with_equal_func(guided->under_way, lesson->individual->vector, g_bytes_equal,
                                         &place))
        g_ptr_array_remove_index(guided->under_way, place);
    if (g_hash_table_size(guided->search->seen) == 1) return; /* the original */
    if (lesson->parts) ampt_time_model_learn(guided->time, levels, lesson->parts);
    ampt_error_model_learn(guided->error, levels, lesson->individual->score.excess);
    const bool doubted = g_hash_table_remove(guided->doubted, &fingerprint);
    if (lesson->origin != AMPT_IMPORTED)
        guided->spent += lesson->origin == AMPT_RECALLED ? cost_of_recalled : doubted ? 1 : cost_of_promising;
    if (lesson->improves) guided->spent = 0;
    const AmptScore score = lesson->individual->score;
    guided->fastest = fmin(guided->fastest, score.ratio);
    if (lesson->origin == AMPT_MEASURED)
        guided->wariness = CLAMP(guided->wariness + wariness_step * (wanted_passes - (score.excess <= 1)),
                                 least_wariness, most_wariness);
    guided->exhausted = false;
}

/* Without a time model, every operation that is lowered counts the same, and conversions are free. */
static double *draw_weights(const Guided *guided, double boldness)
{
    if (has(guided, AMPT_TIME_MODEL))
        return ampt_time_model_weights(guided->time, boldness, &guided->search->random);
    const GArray *items = guided->search->space.workload->items;
    double *weights = g_new(double, items->len);
    for (guint i = 0; i < items->len; i++)
        weights[i] = g_array_index(items, AmptWorkItem, i).work == AMPT_CONVERSION ? 0 : -1.0 / items->len;
    return weights;
}

static void start_from_best(Guided *guided, const double *weights)
{
    AmptMutant *mutant = guided->breeder.mutant;
    ampt_mutant_reset(mutant, weights,
                      has(guided, AMPT_ERROR_MODEL) ? ampt_error_model_estimate(guided->error)
                                                    : (AmptErrorEstimate){0});
    ampt_breeder_aim(&guided->breeder, guided->under_way);
}

static GBytes *offer(const Guided *guided, const guint8 *levels)
{
    const AmptSearchSpace *space = &guided->search->space;
    note(guided->breeder.seen, ampt_mutant_fingerprint_of(guided->breeder.mutant, levels));
    GBytes *vector = ampt_search_if_new(guided->search, g_memdup2(levels, space->gene_count));
    if (vector) g_ptr_array_add(guided->under_way, g_bytes_ref(vector));
    return vector;
}

static GBytes *offer_all_low(const Guided *guided)
{
    const AmptSearchSpace *space = &guided->search->space;
    g_autofree guint8 *levels = g_malloc(space->gene_count);
    for (guint gene = 0; gene < space->gene_count; gene++)
        levels[gene] = ampt_gene_level(&space->genes[gene], true);
    return offer(guided, levels);
}

static GBytes *strip_best(Guided *guided)
{
    const AmptIndividual *best = guided->search->passing->pdata[0];
    if (guided->stripped == best || guided->search->pending) return NULL;
    guided->stripped = best;
    g_autofree double *weights = draw_weights(guided, 0);
    start_from_best(guided, weights);
    ampt_breed_leaner(&guided->breeder, guided->search->space.resolution / 4);
    return offer(guided, guided->breeder.mutant->levels);
}

/* It is less once most of what any run has gained is had within the tolerance. */
static double patience(const Guided *guided)
{
    const AmptSearch *search = guided->search;
    const double seen = 1 - guided->fastest;
    const double missing = seen > search->space.resolution ? (search->record - guided->fastest) / seen : 1;
    return fmax(3, 2.2 * sqrt((double)search->space.gene_count / search->space.islands) *
                       fmin(1, 0.25 + 2.5 * missing));
}

static guint remaining(gconstpointer state)
{
    const Guided *guided = state;
    const double left = patience(guided) - guided->spent - cost_of_promising * guided->search->pending;
    return guided->exhausted ? 0 : (guint)ceil(fmax(0, 2 * left));
}

static GBytes *breed(Guided *guided)
{
    static const double cautions[] = {0.6, 1.2, 0.4, 2.4};
    AmptSearch *search = guided->search;
    AmptBreeder *breeder = &guided->breeder;
    g_autofree double *weights = draw_weights(guided, daring);
    start_from_best(guided, weights);
    /* Islands differ in the risk that they like, and each takes another's now and then. */
    breeder->caution =
        cautions[(search->space.island + ampt_random_below(&search->random, 2)) % G_N_ELEMENTS(cautions)] *
        exp(guided->wariness);
    bool found = has(guided, AMPT_FILTER) && ampt_breed_on_models(breeder);
    for (guint tries = 0; !found && tries < BLIND_TRIES; tries++)
        found = ampt_breed_blindly(breeder, 1 + tries / 20);
    guided->exhausted = !found;
    if (!found) return NULL;

    /* What promises nothing is run only when nothing else is out, to catch a wrong model. */
    const AmptMutant *child = breeder->mutant;
    const double gain = ampt_breeder_expected_gain(breeder);
    const bool doubted = has(guided, AMPT_FILTER) && gain < search->space.resolution * search->record;
    if (doubted && search->pending) return NULL;
    if (doubted) note(guided->doubted, child->fingerprint);
    return offer(guided, child->levels);
}

static GBytes *propose(gpointer state)
{
    Guided *guided = state;
    GBytes *vector = offer_all_low(guided);
    if (vector ||
        guided->search->pending >=
            MIN(MOST_PENDING, FIRST_PENDING + g_hash_table_size(guided->search->seen) / RUNS_FOR_ONE_MORE))
        return vector;
    /* Until a run has spoken, the error model knows nothing. */
    if (guided->search->pending + 1 == g_hash_table_size(guided->search->seen) && guided->search->pending)
        return NULL;
    if (remaining(guided)) vector = breed(guided);
    return vector ? vector : strip_best(guided);
}

static AmptPrediction predict(gpointer state, const guint8 *vector)
{
    Guided *guided = state;
    AmptMutant *mutant = guided->breeder.mutant;
    g_autofree double *weights = draw_weights(guided, 0);
    start_from_best(guided, weights);
    ampt_mutant_become(mutant, vector);
    return (AmptPrediction){mutant->ratio,
                            ampt_errors_pass_chance(&mutant->errors, mutant->estimate.sharpness)};
}

const AmptStrategy ampt_guided_ga = {"ga", start, stop, propose, remaining, learn, predict};
