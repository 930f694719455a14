/* What all strategies share: the record of vectors, the elites, and their migration. */
#include "ampt/error.h"
#include "search/strategy.h"

#include <math.h>

enum { ELITES = 6, MIGRATION_INTERVAL = 4 };
static const double excess_penalty = 0.03; /* in relative time, for each factor e beyond the tolerance */

static const AmptStrategy *const strategies[] = {&ampt_guided_ga,    &ampt_paper_ga,
                                                 &ampt_naive_ga,     &ampt_delta_debugging,
                                                 &ampt_hierarchical, &ampt_random_search};

static const char *const aid_names[] = {"groups", "time-model", "error-model", "filter"};

const AmptStrategy *ampt_strategy_named(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(strategies); i++)
        if (g_str_equal(strategies[i]->name, name)) return strategies[i];
    return NULL;
}

char *ampt_strategy_names(void)
{
    GString *names = g_string_new("");
    for (guint i = 0; i < G_N_ELEMENTS(strategies); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", strategies[i]->name);
    return g_string_free(names, FALSE);
}

bool ampt_aids_parse(const char *list, guint *aids, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++) {
        guint bit = 0;
        while (bit < G_N_ELEMENTS(aid_names) && !g_str_equal(aid_names[bit], g_strstrip(*name))) bit++;
        if (bit == G_N_ELEMENTS(aid_names))
            return ampt_fail(error, AMPT_ERROR_USAGE, "--without takes %s, %s, %s or %s, not '%s'",
                             aid_names[0], aid_names[1], aid_names[2], aid_names[3], *name);
        *aids |= 1U << bit;
    }
    return true;
}

char *ampt_strategy_describe(const char *name, guint without)
{
    GString *text = g_string_append(g_string_new(name), without ? " without" : "");
    for (guint bit = 0; bit < G_N_ELEMENTS(aid_names); bit++)
        if (without & 1U << bit) g_string_append_printf(text, " %s", aid_names[bit]);
    return g_string_free(text, FALSE);
}

static void free_individual(AmptIndividual *individual)
{
    if (individual) g_bytes_unref(individual->vector);
    g_free(individual);
}

AmptSearch *ampt_search_new(const AmptSearchSpace *space)
{
    AmptSearch *search = g_new(AmptSearch, 1);
    *search =
        (AmptSearch){.space = *space,
                     .random = {space->seed, AMPT_RANDOM_SEARCH, space->island, 0},
                     .seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                                   (GDestroyNotify)free_individual),
                     .passing = g_ptr_array_new(),
                     .failing = g_ptr_array_new(),
                     .emigrated = g_hash_table_new(NULL, NULL),
                     .record = 1};
    search->state = space->strategy->start(search);
    g_autoptr(GBytes) original = ampt_original_vector(space->genes, space->gene_count + space->extra_count);
    ampt_search_observe(search, original, (AmptScore){.ratio = 1, .excess = 0}, NULL, AMPT_IMPORTED);
    g_hash_table_add(search->emigrated, search->passing->pdata[0]);
    return search;
}

void ampt_search_free(AmptSearch *search)
{
    search->space.strategy->stop(search->state);
    g_ptr_array_unref(search->passing);
    g_ptr_array_unref(search->failing);
    g_hash_table_unref(search->seen);
    g_hash_table_unref(search->emigrated);
    g_queue_clear_full(&search->suggested, (GDestroyNotify)g_bytes_unref);
    g_free(search);
}

static bool is_refined(GBytes *vector)
{
    gsize size;
    const guint8 *levels = g_bytes_get_data(vector, &size);
    while (size > 0 && levels[size - 1] <= AMPT_FLOAT) size--;
    return size > 0;
}

/* The strategies learn nothing from a vector with genes below float, so they get it without those too. */
void ampt_search_suggest(AmptSearch *search, GBytes *vector)
{
    guint8 *levels = g_memdup2(g_bytes_get_data(vector, NULL), search->space.gene_count);
    for (guint gene = 0; gene < search->space.gene_count; gene++)
        levels[gene] = MIN(levels[gene], AMPT_FLOAT);
    GBytes *exact = ampt_search_if_new(search, levels);
    if (exact) g_queue_push_head(&search->suggested, exact);
    if (is_refined(vector)) g_queue_push_head(&search->suggested, g_bytes_ref(vector));
}

GBytes *ampt_search_if_new(const AmptSearch *search, guint8 *levels)
{
    const guint count = search->space.gene_count + search->space.extra_count;
    levels = g_realloc(levels, count);
    for (guint gene = search->space.gene_count; gene < count; gene++)
        levels[gene] = search->space.genes[gene].original;
    g_autoptr(GBytes) vector = g_bytes_new_take(levels, count);
    return g_hash_table_contains(search->seen, vector) ? NULL : g_steal_pointer(&vector);
}

bool ampt_search_chance(AmptSearch *search, double probability)
{
    return ampt_random_real(&search->random) < probability;
}

GBytes *ampt_search_propose(AmptSearch *search)
{
    GBytes *vector;
    while ((vector = g_queue_pop_head(&search->suggested)) && g_hash_table_contains(search->seen, vector))
        g_bytes_unref(vector);
    if (!vector && search->space.gene_count) vector = search->space.strategy->propose(search->state);
    /* Elites travel to all islands, so one is enough for the last stage. */
    if (!vector && !search->pending && !search->space.island) vector = ampt_refine_best(search);
    if (!vector) return NULL;
    g_hash_table_insert(search->seen, g_bytes_ref(vector), NULL);
    search->pending++;
    return vector;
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
    /* Vectors with one patch or one machine code have one score, and would crowd out the others. */
    for (guint i = 0; i < ranking->len; i++)
        if (((AmptIndividual *)ranking->pdata[i])->score.ratio == individual->score.ratio) return;
    guint place = 0;
    while (place < ranking->len && fitness(ranking->pdata[place]) >= fitness(individual)) place++;
    g_ptr_array_insert(ranking, (int)place, individual);
    g_ptr_array_set_size(ranking, (int)MIN(ranking->len, ELITES));
}

void ampt_search_observe(AmptSearch *search, GBytes *vector, AmptScore score, const double *parts,
                         AmptOrigin origin)
{
    if (origin == AMPT_IMPORTED && g_hash_table_contains(search->seen, vector)) return;
    AmptIndividual *individual = g_memdup2(&(AmptIndividual){g_bytes_ref(vector), score}, sizeof *individual);
    g_hash_table_insert(search->seen, g_bytes_ref(vector), individual);
    search->pending -= origin != AMPT_IMPORTED;
    search->measured += origin == AMPT_MEASURED;
    if (is_refined(vector)) return;
    admit(score.excess <= 1 ? search->passing : search->failing, individual);
    const bool improves = score.excess <= 1 && score.ratio < search->record * (1 - search->space.resolution);
    if (improves) search->record = score.ratio;
    search->improved |= improves;
    if (search->space.strategy->learn)
        search->space.strategy->learn(search->state, &(AmptLesson){individual, parts, origin, improves});
}

AmptPrediction ampt_search_predict(AmptSearch *search, GBytes *vector)
{
    const AmptStrategy *strategy = search->space.strategy;
    return strategy->predict ? strategy->predict(search->state, g_bytes_get_data(vector, NULL))
                             : (AmptPrediction){NAN, NAN};
}

guint ampt_search_remaining(const AmptSearch *search)
{
    return search->space.gene_count ? search->space.strategy->remaining(search->state) : 0;
}

guint ampt_search_generation(const AmptSearch *search)
{
    return search->measured / ELITES;
}

GPtrArray *ampt_search_emigrants(AmptSearch *search)
{
    GPtrArray *emigrants = g_ptr_array_new();
    if (!search->improved && search->measured < search->measured_at_migration + MIGRATION_INTERVAL)
        return emigrants;
    search->improved = false;
    search->measured_at_migration = search->measured;
    const GPtrArray *rankings[] = {search->passing, search->failing};
    for (guint i = 0; i < G_N_ELEMENTS(rankings); i++)
        for (guint place = 0; place < MIN(rankings[i]->len, ELITES / 2); place++)
            if (g_hash_table_add(search->emigrated, rankings[i]->pdata[place]))
                g_ptr_array_add(emigrants, rankings[i]->pdata[place]);
    return emigrants;
}
