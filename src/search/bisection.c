/* The strategies `dd`, Precimonious's delta debugging, and `hierarchical`, HiFPTuner's, which does the same
 * on ever finer communities of the dependency graph. Every island takes the same steps, and whichever claims
 * a vector first runs it. */
#include "search/groups.h"
#include "search/strategy.h"

typedef struct {
    AmptSearch *search;
    GPtrArray *partitions; /* the finest first */
    guint scales_left;     /* the present one included */
    GBytes *result;        /* so far; it is the ceiling for what follows */
    GPtrArray *high;       /* the groups that it keeps high */
    guint chunks;          /* 1 to try all of them low */
    GPtrArray *round;      /* of vectors */
} Bisection;

static bool is_high(const AmptSearchSpace *space, GBytes *vector, const GArray *group)
{
    const guint8 *levels = g_bytes_get_data(vector, NULL);
    for (guint i = 0; i < group->len; i++)
        if (levels[g_array_index(group, guint, i)] == space->genes[g_array_index(group, guint, i)].original)
            return true;
    return false;
}

static void list_high(Bisection *bisection)
{
    const GPtrArray *groups =
        ((const AmptPartition *)bisection->partitions->pdata[bisection->scales_left - 1])->members;
    g_ptr_array_set_size(bisection->high, 0);
    for (guint i = 0; i < groups->len; i++)
        if (is_high(&bisection->search->space, bisection->result, groups->pdata[i]))
            g_ptr_array_add(bisection->high, groups->pdata[i]);
}

/* Lowers the high groups inside the range, or those outside it. */
static void add_trial(const Bisection *bisection, guint first, guint end, bool inside)
{
    const AmptSearchSpace *space = &bisection->search->space;
    const gsize size = g_bytes_get_size(bisection->result);
    guint8 *levels = g_memdup2(g_bytes_get_data(bisection->result, NULL), size);
    for (guint i = 0; i < bisection->high->len; i++) {
        const GArray *group = bisection->high->pdata[i];
        for (guint j = 0; (i >= first && i < end) == inside && j < group->len; j++)
            levels[g_array_index(group, guint, j)] =
                ampt_gene_level(&space->genes[g_array_index(group, guint, j)], true);
    }
    g_ptr_array_add(bisection->round, g_bytes_new_take(levels, size));
}

static void plan_round(Bisection *bisection, guint chunks)
{
    list_high(bisection);
    const guint count = bisection->high->len;
    bisection->chunks = chunks = MAX(1, MIN(chunks, count));
    g_ptr_array_set_size(bisection->round, 0);
    for (guint64 i = 0; i < chunks && count; i++) {
        if (chunks > 1) add_trial(bisection, i * count / chunks, (i + 1) * count / chunks, false);
        if (chunks != 2) add_trial(bisection, i * count / chunks, (i + 1) * count / chunks, true);
    }
}

static gpointer start(AmptSearch *search, GPtrArray *partitions)
{
    Bisection *bisection = g_new(Bisection, 1);
    *bisection = (Bisection){
        search,
        partitions,
        partitions->len,
        ampt_original_vector(search->space.genes, search->space.gene_count + search->space.extra_count),
        g_ptr_array_new(),
        .round = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    plan_round(bisection, 1);
    return bisection;
}

static gpointer start_flat(AmptSearch *search)
{
    GPtrArray *partitions = ampt_partitions_of_graph(&search->space);
    g_ptr_array_set_size(partitions, 1);
    return start(search, partitions);
}

static gpointer start_hierarchical(AmptSearch *search)
{
    return start(search, ampt_partitions_of_communities(&search->space));
}

static void stop(gpointer state)
{
    Bisection *bisection = state;
    g_ptr_array_unref(bisection->partitions);
    g_ptr_array_unref(bisection->high);
    g_ptr_array_unref(bisection->round);
    g_bytes_unref(bisection->result);
    g_free(bisection);
}

/* A vector passes if it is accurate and faster than the original. The round's fastest becomes the result. */
static void end_round(Bisection *bisection)
{
    const AmptIndividual *fastest = NULL;
    for (guint i = 0; i < bisection->round->len; i++) {
        const AmptIndividual *tried =
            g_hash_table_lookup(bisection->search->seen, bisection->round->pdata[i]);
        if (tried->score.excess <= 1 && tried->score.ratio < (fastest ? fastest->score.ratio : 1))
            fastest = tried;
    }
    if (fastest) {
        g_bytes_unref(bisection->result);
        bisection->result = g_bytes_ref(fastest->vector);
        plan_round(bisection, 2);
    } else if (bisection->chunks < bisection->high->len) {
        plan_round(bisection, 2 * bisection->chunks);
    } else if (--bisection->scales_left) {
        plan_round(bisection, 1);
    }
}

static GBytes *propose(gpointer state)
{
    Bisection *bisection = state;
    while (bisection->scales_left) {
        for (guint i = 0; i < bisection->round->len; i++)
            if (!g_hash_table_contains(bisection->search->seen, bisection->round->pdata[i]))
                return g_bytes_ref(bisection->round->pdata[i]);
        if (bisection->search->pending) return NULL;
        end_round(bisection);
    }
    return NULL;
}

static guint remaining(gconstpointer state)
{
    const Bisection *bisection = state;
    return bisection->scales_left ? 4 * bisection->high->len : 0;
}

const AmptStrategy ampt_delta_debugging = {"dd", start_flat, stop, propose, .remaining = remaining};
const AmptStrategy ampt_hierarchical = {"hierarchical", start_hierarchical, stop, propose,
                                        .remaining = remaining};
