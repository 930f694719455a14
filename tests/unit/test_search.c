/* The strategies on made-up programs whose every score is known: functions of tightly bound genes, a few of
 * which are too sensitive to lower. The static description does not show how hot a function is, and times are
 * noisy. */
#include "ampt/random.h"
#include "ampt/search.h"

#include <math.h>

enum { FUNCTION_SIZE = 15, IN_FLIGHT = 8, MOST_RUNS = 1000 };
static const double noise = 0.002;

typedef struct {
    guint gene_count, sensitive_count;
    double rest;        /* the error of all the other genes together, over the tolerance */
    guint seeds;        /* how many such programs */
    guint most_runs;    /* on average */
    double least_share; /* of the best gain, on average */
} Case;

typedef struct {
    GArray *genes, *edges;
    AmptWorkload *workload;
    GArray *costs; /* for each item, what it truly adds to the ratio */
    double *errors;
    AmptRandom random;
} Landscape;

static void clear_landscape(Landscape *landscape)
{
    g_array_unref(landscape->genes);
    g_array_unref(landscape->edges);
    g_array_unref(landscape->costs);
    ampt_workload_free(landscape->workload);
    g_free(landscape->errors);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Landscape, clear_landscape)

static guint add_condition(const Landscape *landscape, guint count, const guint *genes)
{
    g_ptr_array_add(landscape->workload->conditions,
                    g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint)), genes, count));
    return landscape->workload->conditions->len - 1;
}

static void add_item(Landscape *landscape, AmptWorkItem item, double cost)
{
    cost *= 0.5 + ampt_random_real(&landscape->random);
    g_array_append_val(landscape->workload->items, item);
    g_array_append_val(landscape->costs, cost);
}

static void add_edge(Landscape *landscape, guint first, guint second, double weight, double heat)
{
    g_array_append_vals(landscape->edges, &(AmptEdge){first, second, weight}, 1);
    const guint both = add_condition(landscape, 2, (guint[]){second, first}), block = first / FUNCTION_SIZE;
    add_item(landscape, (AmptWorkItem){AMPT_ARITHMETIC, both, 0, 0, block, weight}, -0.3 * weight * heat);
    add_item(landscape, (AmptWorkItem){AMPT_CONVERSION, 2 + first, 2 + second, 0, block, weight / 4},
             0.3 * weight * heat);
}

static Landscape make_landscape(const Case *test, guint64 seed)
{
    const guint count = test->gene_count;
    const AmptWorkload workload = {count, 1, g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                                   g_array_new(FALSE, FALSE, sizeof(AmptWorkItem)),
                                   g_array_new(FALSE, FALSE, sizeof(AmptRefinable))};
    Landscape landscape = {g_array_new(FALSE, FALSE, sizeof(AmptGene)),
                           g_array_new(FALSE, FALSE, sizeof(AmptEdge)),
                           g_memdup2(&workload, sizeof workload),
                           g_array_new(FALSE, FALSE, sizeof(double)),
                           g_new0(double, count),
                           {.seed = seed}};
    AmptRandom *random = &landscape.random;
    for (guint i = 0; i < count + 2; i++) add_condition(&landscape, i >= 2, &(guint){i - 2});
    double heat = 1, squares = 0, gain = 0;
    for (guint i = 0; i < count; i++) {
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
        if (place == 0) heat = pow(10, 1.5 * ampt_random_real(random));
        if (gene.kind != AMPT_SCALAR)
            add_item(
                &landscape,
                (AmptWorkItem){place ? AMPT_SQUARE_ROOT : AMPT_ACCESS, 2 + i, 0, 0, i / FUNCTION_SIZE, 1},
                -4 * heat);
        if (place > 0) add_edge(&landscape, i, i - 1, 4, heat);
        if (place > 1) add_edge(&landscape, i, i - 1 - ampt_random_below(random, MIN(place, 4)), 4, heat);
        if (place == 0 && i > 0) add_edge(&landscape, i, ampt_random_below(random, i), 1, heat);
        landscape.errors[i] = exp(1.5 * ampt_random_normal(random));
        squares += landscape.errors[i] * landscape.errors[i];
    }
    for (guint i = 0; i < count; i++) landscape.errors[i] *= test->rest / sqrt(squares);
    for (guint i = 0; i < test->sensitive_count; i++)
        landscape.errors[ampt_random_below(random, count)] = pow(10, 0.3 + 3 * ampt_random_real(random));
    double *costs = (double *)(void *)landscape.costs->data;
    for (guint i = 0; i < landscape.costs->len; i++) gain -= fmin(costs[i], 0);
    for (guint i = 0; i < landscape.costs->len; i++) costs[i] *= 0.6 / gain;
    return landscape;
}

static AmptScore score_of(const Landscape *landscape, const guint8 *levels)
{
    g_autofree bool *states = ampt_workload_states(landscape->workload, levels);
    AmptScore score = {.ratio = 1};
    for (guint i = 0; i < landscape->costs->len; i++)
        score.ratio += states[i] * g_array_index(landscape->costs, double, i);
    for (guint i = 0; i < landscape->genes->len; i++)
        score.excess = hypot(score.excess, levels[i] * landscape->errors[i]);
    return score;
}

static AmptSearch *start_search(const Landscape *landscape, const char *strategy, guint without, guint64 seed)
{
    static const double shares[] = {1};
    return ampt_search_new(&(AmptSearchSpace){
        (AmptGene *)(void *)landscape->genes->data, landscape->genes->len,
        (AmptEdge *)(void *)landscape->edges->data, landscape->edges->len, landscape->workload, shares,
        ampt_gpu_prices, ampt_strategy_named(strategy), without, seed, .islands = 1, .resolution = 0.005});
}

/* Returns the best ratio after each run. */
static GArray *run_search(Landscape *landscape, AmptSearch *search)
{
    g_autoptr(GHashTable) proposed =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    GArray *trace = g_array_new(FALSE, FALSE, sizeof(double));
    GQueue in_flight = G_QUEUE_INIT;
    for (double best = 1; trace->len < MOST_RUNS; g_array_append_val(trace, best)) {
        for (GBytes *vector; in_flight.length < IN_FLIGHT && (vector = ampt_search_propose(search));) {
            g_assert_true(g_hash_table_add(proposed, vector));
            g_queue_push_tail(&in_flight, vector);
        }
        GBytes *vector = g_queue_pop_head(&in_flight);
        if (!vector) break;
        AmptScore score = score_of(landscape, g_bytes_get_data(vector, NULL));
        if (score.excess <= 1) best = fmin(best, score.ratio);
        score.ratio *= 1 + noise * ampt_random_normal(&landscape->random);
        ampt_search_observe(search, vector, score, &score.ratio, AMPT_MEASURED);
    }
    g_queue_clear(&in_flight);
    return trace;
}

static GArray *trace_of(Landscape *landscape, const char *strategy, guint without, guint64 seed)
{
    g_autoptr(AmptSearch) search = start_search(landscape, strategy, without, seed);
    return run_search(landscape, search);
}

static double last_of(const GArray *trace)
{
    return g_array_index(trace, double, trace->len - 1);
}

static guint runs_to_reach(const GArray *trace, double gain)
{
    guint runs = 1;
    while (runs <= trace->len && 1 - g_array_index(trace, double, runs - 1) < gain) runs++;
    return runs <= trace->len ? runs : MOST_RUNS;
}

/* The gain from lowering genes in the order of their errors, as far as the tolerance allows. */
static double gain_knowing_errors(const Landscape *landscape)
{
    const guint count = landscape->genes->len;
    g_autofree guint8 *levels = memset(g_malloc(count), 1, count);
    while (score_of(landscape, levels).excess > 1) {
        guint worst = 0;
        for (guint i = 0; i < count; i++)
            if (levels[i] * landscape->errors[i] > levels[worst] * landscape->errors[worst]) worst = i;
        levels[worst] = 0;
    }
    return 1 - score_of(landscape, levels).ratio;
}

static void test_reaches_most_of_the_gain(gconstpointer data)
{
    const Case *test = data;
    /* With -m thorough, this prints the comparison that the docs quote. */
    static const struct {
        const char *strategy, *note;
        guint without;
    } entrants[] = {{"ga", "", 0},
                    {"dd", "", 0},
                    {"hierarchical", "", 0},
                    {"paper", "", 0},
                    {"naive", "", 0},
                    {"random", "", 0},
                    {"ga", " without groups", AMPT_GROUPS},
                    {"ga", " without time-model", AMPT_TIME_MODEL},
                    {"ga", " without error-model", AMPT_ERROR_MODEL},
                    {"ga", " without filter", AMPT_FILTER}};
    const guint seeds = g_test_thorough() ? 10 : test->seeds;
    for (guint i = 0; i < (g_test_thorough() ? G_N_ELEMENTS(entrants) : 1); i++) {
        double share = 0, runs = 0, early = 0;
        for (guint64 seed = 0; seed < seeds; seed++) {
            g_auto(Landscape) landscape = make_landscape(test, seed);
            g_autoptr(GArray) trace = trace_of(&landscape, entrants[i].strategy, entrants[i].without, seed);
            const double known = gain_knowing_errors(&landscape);
            share += (1 - last_of(trace)) / known / seeds;
            runs += (double)trace->len / seeds;
            early += (double)runs_to_reach(trace, 0.9 * known) / seeds;
        }
        g_test_message("%s%s: %.3f of the gain in %.0f runs; 0.9 after %.0f", entrants[i].strategy,
                       entrants[i].note, share, runs, early);
        if (i) continue;
        g_assert_cmpfloat(share, >=, test->least_share);
        g_assert_cmpfloat(runs, <=, test->most_runs);
    }
}

static void test_comes_near_the_true_optimum(void)
{
    enum { GENES = 15, SEEDS = 10 };
    guint near = 0;
    for (guint64 seed = 0; seed < SEEDS; seed++) {
        g_auto(Landscape) landscape = make_landscape(&(Case){GENES, 1, .rest = 3}, seed);
        double optimum = 1;
        for (guint bits = 0; bits < 1 << GENES; bits++) {
            guint8 levels[GENES];
            for (guint gene = 0; gene < GENES; gene++) levels[gene] = bits >> gene & 1;
            const AmptScore score = score_of(&landscape, levels);
            if (score.excess <= 1) optimum = fmin(optimum, score.ratio);
        }
        g_autoptr(GArray) trace = trace_of(&landscape, "ga", 0, seed);
        near += last_of(trace) <= 1.02 * optimum;
    }
    g_test_message("%u of %u within 2%%", near, SEEDS);
    g_assert_cmpuint(near, >=, SEEDS - 1);
}

/* With one sensitive gene among eight, delta debugging halves its way to it. */
static void test_delta_debugging_takes_the_published_steps(void)
{
    static const char *const expected[] = {"11111111", "00001111", "11110000", "00111111",
                                           "11001111", "01111111", "10111111"};
    g_auto(Landscape) landscape = make_landscape(&(Case){.gene_count = 8}, 0);
    g_autoptr(AmptSearch) search = start_search(&landscape, "dd", 0, 0);
    guint count = 0;
    for (GBytes *vector; (vector = ampt_search_propose(search)); g_bytes_unref(vector)) {
        const guint8 *levels = g_bytes_get_data(vector, NULL);
        char text[9] = "";
        AmptScore score = {1, 2.0 * levels[1]};
        for (guint gene = 0; gene < 8; gene++)
            text[gene] = (char)('0' + levels[gene]), score.ratio -= 0.1 * levels[gene];
        g_assert_cmpuint(count, <, G_N_ELEMENTS(expected));
        g_assert_cmpstr(text, ==, expected[count++]);
        ampt_search_observe(search, vector, score, NULL, AMPT_MEASURED);
    }
    g_assert_cmpuint(count, ==, G_N_ELEMENTS(expected));
}

static void test_every_strategy_ends_with_a_gain(gconstpointer name)
{
    for (guint genes = 0; genes <= 32; genes += 1 + genes * 3) {
        g_auto(Landscape) landscape = make_landscape(&(Case){genes, .rest = 0.5}, genes);
        g_autoptr(GArray) trace = trace_of(&landscape, name, 0, genes);
        if (genes) g_assert_cmpfloat(last_of(trace), <, 1);
        if (genes < 10) g_assert_cmpuint(trace->len, <, 1U << genes);
    }
}

/* Not a test of speed: with -m perf it prints a figure for the docs. */
static void time_proposals(void)
{
    g_auto(Landscape) landscape = make_landscape(&(Case){5000, 30, .rest = 0.5}, 0);
    g_test_timer_start();
    g_autoptr(GArray) trace = trace_of(&landscape, "ga", 0, 0);
    g_test_message("%.1f ms for each of %u candidates, to a ratio of %.3f",
                   1000 * g_test_timer_elapsed() / trace->len, trace->len, last_of(trace));
}

/* Every gene can only become `fast`, and then gains half of its share of the time. Returns the number of
 * runs. */
static guint approximate(guint count, guint64 harmful, double *best)
{
    static const double shares[] = {1};
    g_autofree AmptGene *genes = g_new(AmptGene, count);
    g_auto(Landscape) landscape = make_landscape(&(Case){0}, 0);
    for (guint i = 0; i < count; i++) {
        genes[i] = (AmptGene){
            .kind = AMPT_CALL, .original = AMPT_FLOAT, .levels = 1u << AMPT_FLOAT | 1u << AMPT_FAST};
        g_array_append_vals(landscape.workload->refinements, &(AmptRefinable){AMPT_DIVISION, i, 0, 1}, 1);
    }
    g_autoptr(AmptSearch) search = ampt_search_new(&(AmptSearchSpace){
        genes, .workload = landscape.workload, shares, ampt_gpu_prices, ampt_strategy_named("ga"),
        .islands = 1, .resolution = 0.005, .extra_count = count});
    guint runs = 0;
    *best = 1;
    for (GBytes *vector; (vector = ampt_search_propose(search)); g_bytes_unref(vector), runs++) {
        const guint8 *levels = g_bytes_get_data(vector, NULL);
        AmptScore score = {1, 0};
        for (guint i = 0; i < count; i++) {
            score.ratio -= (levels[i] == AMPT_FAST) * 0.5 / count;
            score.excess += levels[i] == AMPT_FAST ? 2 * (harmful >> i & 1) : 0;
        }
        if (score.excess <= 1) *best = fmin(*best, score.ratio);
        ampt_search_observe(search, vector, score, NULL, AMPT_MEASURED);
    }
    return runs;
}

static void test_approximations_cost_few_runs(void)
{
    double best;
    g_assert_cmpuint(approximate(32, 0, &best), ==, 1);
    g_assert_cmpfloat(best, ==, 0.5);
    g_assert_cmpuint(approximate(32, G_MAXUINT64, &best), <=, 9);
    g_assert_cmpfloat(best, ==, 1);
    for (guint harmful = 0; harmful < 32; harmful++) {
        g_assert_cmpuint(approximate(32, 1UL << harmful, &best), <=, 11);
        g_assert_cmpfloat(best, ==, 0.5 + 0.5 / 32);
    }
}

typedef struct {
    double tolerance, relative_tolerance;
    guint tiny; /* a bit for each array whose values underflow in half */
    bool bound_by_latency;
    bool second_round; /* the search knows that each tiny array alone has failed in half */
} Narrowing;

/* Four arrays of floats, each of which can gain an eighth of the time in 16 bits. Returns the number of runs.
 */
static guint narrow(Narrowing program, guint8 best[4])
{
    static const double shares[] = {1};
    AmptGene genes[4];
    g_auto(Landscape) landscape = make_landscape(&(Case){0}, 0);
    for (guint i = 0; i < G_N_ELEMENTS(genes); i++) {
        genes[i] = (AmptGene){
            .kind = AMPT_STORAGE, .original = AMPT_FLOAT, .levels = 1u << AMPT_FLOAT | AMPT_NARROW_LEVELS};
        g_array_append_vals(landscape.workload->refinements, &(AmptRefinable){AMPT_ACCESS, i, 0, 1}, 1);
    }
    g_autoptr(AmptSearch) search = ampt_search_new(&(AmptSearchSpace){
        genes, .workload = landscape.workload, shares, ampt_gpu_prices, ampt_strategy_named("ga"),
        .islands = 1, .resolution = 0.005, .extra_count = G_N_ELEMENTS(genes), program.relative_tolerance});
    guint runs = 0;
    double record = 1;
    for (guint i = 0; i < G_N_ELEMENTS(genes) && program.second_round; i++) {
        guint8 levels[] = {AMPT_FLOAT, AMPT_FLOAT, AMPT_FLOAT, AMPT_FLOAT};
        levels[i] = AMPT_HALF;
        g_autoptr(GBytes) vector = g_bytes_new(levels, sizeof levels);
        if (program.tiny >> i & 1)
            ampt_search_observe(search, vector, (AmptScore){NAN, INFINITY}, NULL, AMPT_IMPORTED);
    }
    memset(best, AMPT_FLOAT, G_N_ELEMENTS(genes));
    for (GBytes *vector; (vector = ampt_search_propose(search)); g_bytes_unref(vector), runs++) {
        const guint8 *levels = g_bytes_get_data(vector, NULL);
        AmptScore score = {1, 0};
        for (guint i = 0; i < G_N_ELEMENTS(genes); i++) {
            const double error = levels[i] == AMPT_BFLOAT16 ? 1.6e-3 : program.tiny >> i & 1 ? 1 : 2e-4;
            score.ratio -= (levels[i] != AMPT_FLOAT && !program.bound_by_latency) / 8.0;
            score.excess += levels[i] != AMPT_FLOAT ? error / program.tolerance : 0;
        }
        if (score.excess <= 1 && score.ratio < record)
            record = score.ratio, memcpy(best, levels, G_N_ELEMENTS(genes));
        ampt_search_observe(search, vector, score, NULL, AMPT_MEASURED);
    }
    return runs;
}

static void test_16_bits_cost_few_runs(void)
{
    guint8 best[4];
    g_assert_cmpuint(narrow((Narrowing){1e-6, 1e-6, 0, false, false}, best), ==, 0);
    g_assert_cmpuint(narrow((Narrowing){1e-6, INFINITY, 0, false, false}, best), ==, 2);
    g_assert_cmpuint(narrow((Narrowing){1e-2, 1e-2, 0, false, false}, best), ==, 1);
    g_assert_cmpmem(best, 4, ((guint8[]){AMPT_HALF, AMPT_HALF, AMPT_HALF, AMPT_HALF}), 4);
    const guint first_round = narrow((Narrowing){3e-3, 3e-3, 1 << 2, false, false}, best);
    g_assert_cmpuint(first_round, <=, 10);
    g_assert_cmpmem(best, 4, ((guint8[]){AMPT_HALF, AMPT_HALF, AMPT_BFLOAT16, AMPT_HALF}), 4);
    g_assert_cmpuint(narrow((Narrowing){3e-3, 3e-3, 1 << 2, true, false}, best), ==, 1);
    g_assert_cmpuint(narrow((Narrowing){3e-3, 3e-3, 1 << 2, false, true}, best), ==, first_round - 1);
    g_assert_cmpmem(best, 4, ((guint8[]){AMPT_HALF, AMPT_HALF, AMPT_BFLOAT16, AMPT_HALF}), 4);
}

int main(int argc, char **argv)
{
    static const Case cases[] = {{30, 0, 0.5, 3, 20, 0.99},
                                 {30, 3, 0.5, 4, 50, 0.97},
                                 {150, 0, 3, 1, 250, 0.95},
                                 {150, 6, 0.5, 1, 200, 0.95},
                                 {600, 12, 0.5, 0, 400, 0.9}};
    static const char *const strategies[] = {"ga", "paper", "naive", "dd", "hierarchical", "random"};
    g_test_init(&argc, &argv, NULL);
    for (const Case *test = cases; test < cases + G_N_ELEMENTS(cases); test++) {
        g_autofree char *name = g_strdup_printf("/search/reaches-most-of-the-gain/%u-genes-%u-sensitive",
                                                test->gene_count, test->sensitive_count);
        if (test->seeds || g_test_thorough()) g_test_add_data_func(name, test, test_reaches_most_of_the_gain);
    }
    for (guint i = 0; i < G_N_ELEMENTS(strategies); i++) {
        g_autofree char *name = g_strconcat("/search/ends-with-a-gain/", strategies[i], NULL);
        g_test_add_data_func(name, strategies[i], test_every_strategy_ends_with_a_gain);
    }
    g_test_add_func("/search/comes-near-the-true-optimum", test_comes_near_the_true_optimum);
    g_test_add_func("/search/delta-debugging-takes-the-published-steps",
                    test_delta_debugging_takes_the_published_steps);
    g_test_add_func("/search/approximations-cost-few-runs", test_approximations_cost_few_runs);
    if (g_test_perf()) g_test_add_func("/search/time-proposals", time_proposals);
    g_test_add_func("/search/16-bits-cost-few-runs", test_16_bits_cost_few_runs);
    return g_test_run();
}
