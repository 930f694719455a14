/* The search on made-up programs whose best vector is known: functions of tightly bound genes, a few of which
 * are too sensitive to lower. */
#include "ampt/random.h"
#include "ampt/search.h"

#include <math.h>

enum { FUNCTION_SIZE = 15, IN_FLIGHT = 4, MOST_SEEDS = 8, GENES_IN_ALL = 1000 };

typedef struct {
    guint gene_count, sensitive_count;
    double least_share; /* of the best gain, on average */
    guint most_runs;    /* on average */
} Case;

typedef struct {
    GArray *genes, *edges;
    double *work, *error;
    double total_work;
} Landscape;

static void add_edge(Landscape *landscape, guint first, guint second, double weight)
{
    const AmptEdge edge = {first, second, weight};
    g_array_append_val(landscape->edges, edge);
}

static Landscape make_landscape(const Case *test, guint64 seed)
{
    AmptRandom random = {.seed = seed};
    Landscape landscape = {g_array_new(FALSE, FALSE, sizeof(AmptGene)),
                           g_array_new(FALSE, FALSE, sizeof(AmptEdge)), g_new0(double, test->gene_count),
                           g_new0(double, test->gene_count), 0};
    double heat = 1;
    for (guint i = 0; i < test->gene_count; i++) {
        const guint place = i % FUNCTION_SIZE;
        g_autofree char *function = g_strdup_printf("f%u", i / FUNCTION_SIZE);
        const AmptGene gene = {.kind = place == 0       ? AMPT_STORAGE
                                       : place % 5 == 0 ? AMPT_CALL
                                                        : AMPT_SCALAR,
                               .file = "main.c",
                               .function = g_intern_string(function),
                               .levels = 1u << AMPT_DOUBLE | 1u << AMPT_FLOAT,
                               .array = -1};
        g_array_append_val(landscape.genes, gene);
        /* The edges do not show how hot a function is. */
        if (place == 0) heat = pow(10, 1.5 * ampt_random_real(&random));
        landscape.total_work += landscape.work[i] = heat * (gene.kind == AMPT_SCALAR ? 1 : 3);
        if (place > 0) add_edge(&landscape, i, i - 1, 4);
        if (place > 1) add_edge(&landscape, i, i - 1 - ampt_random_below(&random, MIN(place, 4)), 4);
        if (place == 0 && i > 0) add_edge(&landscape, i, ampt_random_below(&random, i), 1);
        landscape.error[i] = 0.5 * ampt_random_real(&random) / test->gene_count;
    }
    for (guint i = 0; i < test->sensitive_count; i++)
        landscape.error[ampt_random_below(&random, test->gene_count)] =
            pow(10, 0.3 + 3 * ampt_random_real(&random));
    return landscape;
}

static AmptScore score_of(const Landscape *landscape, const guint8 *levels)
{
    AmptScore score = {.ratio = 1};
    for (guint i = 0; i < landscape->genes->len; i++) {
        score.ratio -= levels[i] * 0.6 * landscape->work[i] / landscape->total_work;
        score.excess += levels[i] * landscape->error[i];
    }
    for (guint i = 0; i < landscape->edges->len; i++) {
        const AmptEdge *edge = &g_array_index(landscape->edges, AmptEdge, i);
        if (levels[edge->first] != levels[edge->second])
            score.ratio += 0.08 * edge->weight *
                           fmin(landscape->work[edge->first], landscape->work[edge->second]) /
                           landscape->total_work;
    }
    return score;
}

/* Returns the share of the gain of lowering every gene that is not sensitive. */
static double search_landscape(const Landscape *landscape, guint64 seed, guint *runs)
{
    const AmptSearchSpace space = {&g_array_index(landscape->genes, AmptGene, 0),
                                   landscape->genes->len,
                                   &g_array_index(landscape->edges, AmptEdge, 0),
                                   landscape->edges->len,
                                   seed,
                                   .islands = 1,
                                   .resolution = 0.005};
    g_autoptr(AmptSearch) search = ampt_search_new(&space);
    g_autoptr(GHashTable) proposed =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    GQueue in_flight = G_QUEUE_INIT;
    double best = 1;
    for (;; ++*runs) {
        for (GBytes *vector; in_flight.length < IN_FLIGHT && (vector = ampt_search_propose(search));) {
            g_assert_true(g_hash_table_add(proposed, vector));
            g_queue_push_tail(&in_flight, vector);
        }
        GBytes *vector = g_queue_pop_head(&in_flight);
        if (!vector) break;
        const AmptScore score = score_of(landscape, g_bytes_get_data(vector, NULL));
        ampt_search_observe(search, vector, score, AMPT_MEASURED);
        if (score.excess <= 1) best = fmin(best, score.ratio);
    }
    g_autofree guint8 *ideal = g_malloc0(space.gene_count);
    for (guint i = 0; i < space.gene_count; i++) ideal[i] = landscape->error[i] < 1;
    return (1 - best) / (1 - score_of(landscape, ideal).ratio);
}

static void test_reaches_most_of_the_gain(gconstpointer data)
{
    const Case *test = data;
    const guint seeds = CLAMP(GENES_IN_ALL / test->gene_count, 1, MOST_SEEDS);
    double share = 0;
    guint runs = 0;
    for (guint64 seed = 0; seed < seeds; seed++) {
        const Landscape landscape = make_landscape(test, seed);
        share += search_landscape(&landscape, seed, &runs) / seeds;
        g_array_unref(landscape.genes);
        g_array_unref(landscape.edges);
        g_free(landscape.work);
        g_free(landscape.error);
    }
    g_test_message("%u genes, %u sensitive: %.3f of the gain in %u runs", test->gene_count,
                   test->sensitive_count, share, runs / seeds);
    g_assert_cmpfloat(share, >=, test->least_share);
    g_assert_cmpuint(runs / seeds, <=, test->most_runs);
}

static void test_small_space_is_exhausted(void)
{
    const AmptGene gene = {
        .file = "", .function = "", .levels = 1u << AMPT_DOUBLE | 1u << AMPT_FLOAT, .array = -1};
    const AmptGene genes[] = {gene, gene, gene};
    for (guint64 seed = 0; seed < 20; seed++) {
        g_autoptr(AmptSearch) search =
            ampt_search_new(&(AmptSearchSpace){genes, 3, .seed = seed, .islands = 1});
        guint proposals = 0;
        for (GBytes *vector; (vector = ampt_search_propose(search)); g_bytes_unref(vector))
            ampt_search_observe(search, vector, (AmptScore){.ratio = 0.5 + 0.01 * proposals++},
                                AMPT_MEASURED);
        g_assert_cmpuint(proposals, ==, 7);
    }
}

static void test_no_genes_no_proposals(void)
{
    g_autoptr(AmptSearch) search = ampt_search_new(&(AmptSearchSpace){.islands = 1});
    g_assert_null(ampt_search_propose(search));
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        {30, 0, 0.99, 60}, {30, 3, 0.95, 120}, {300, 6, 0.95, 350}, {1500, 15, 0.95, 1000}};
    g_test_init(&argc, &argv, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strdup_printf("/search/reaches-most-of-the-gain/%u-genes-%u-sensitive",
                                                cases[i].gene_count, cases[i].sensitive_count);
        g_test_add_data_func(name, &cases[i], test_reaches_most_of_the_gain);
    }
    g_test_add_func("/search/small-space-is-exhausted", test_small_space_is_exhausted);
    g_test_add_func("/search/no-genes-no-proposals", test_no_genes_no_proposals);
    return g_test_run();
}
