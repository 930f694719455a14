/* The last stage of every strategy: makes calls and divisions `fast`, on top of the best vector. It tries
 * them all at once, and halves a set that fails, the costliest first. It keeps no state, but retraces its
 * steps through the vectors that the search has seen. */
#include "search/strategy.h"

static const double least_share = 0.002; /* of the time; below it, an edit would only lengthen the patch */

typedef struct {
    guint gene;
    double share;
} Site;

typedef struct {
    guint first, end;
    double share;
} Range;

static int compare_sites(gconstpointer first, gconstpointer second)
{
    const Site *a = first, *b = second;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share) : (int)a->gene - (int)b->gene;
}

/* A part's time is divided among its approximations, by what they cost in float. */
static double *estimate_shares(const AmptSearchSpace *space)
{
    const GArray *uses = space->workload->approximations;
    g_autofree double *totals = g_new0(double, space->workload->part_count);
    double *shares = g_new0(double, space->gene_count + space->extra_count);
    for (guint pass = 0; pass < 2; pass++)
        for (guint i = 0; i < uses->len; i++) {
            const AmptApproximable *use = &g_array_index(uses, AmptApproximable, i);
            const double cost = use->times * space->prices.of[use->work][true];
            if (pass)
                shares[use->gene] += space->shares[use->part] * cost / totals[use->part];
            else
                totals[use->part] += cost;
        }
    return shares;
}

/* A call that had to stay double would fail as `fast` too. */
static GArray *list_sites(const AmptSearchSpace *space, const guint8 *levels)
{
    g_autofree double *shares = estimate_shares(space);
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(Site));
    for (guint gene = 0; gene < space->gene_count + space->extra_count; gene++)
        if (shares[gene] >= least_share && (gene >= space->gene_count || levels[gene] == AMPT_FLOAT))
            g_array_append_vals(sites, &(Site){gene, shares[gene]}, 1);
    g_array_sort(sites, compare_sites);
    return sites;
}

static Range take_costliest(GArray *ranges)
{
    guint costliest = 0;
    for (guint i = 1; i < ranges->len; i++)
        if (g_array_index(ranges, Range, i).share > g_array_index(ranges, Range, costliest).share)
            costliest = i;
    const Range range = g_array_index(ranges, Range, costliest);
    g_array_remove_index(ranges, costliest);
    return range;
}

static void halve(const Site *sites, Range range, GArray *ranges)
{
    Range front = {range.first, range.first, 0};
    do front.share += sites[front.end++].share;
    while (front.end + 1 < range.end && front.share + sites[front.end].share / 2 < range.share / 2);
    g_array_append_vals(ranges, (Range[]){front, {front.end, range.end, range.share - front.share}}, 2);
}

static GBytes *make_fast(GBytes *vector, const Site *sites, Range range)
{
    const gsize size = g_bytes_get_size(vector);
    guint8 *levels = g_memdup2(g_bytes_get_data(vector, NULL), size);
    for (guint i = range.first; i < range.end; i++) levels[sites[i].gene] = AMPT_FAST;
    return g_bytes_new_take(levels, size);
}

GBytes *ampt_approximate_best(const AmptSearch *search)
{
    const AmptIndividual *best = search->passing->pdata[0];
    g_autoptr(GArray) list = list_sites(&search->space, ampt_levels(best));
    const Site *sites = &g_array_index(list, Site, 0);
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    Range all = {0, list->len, 0};
    for (guint i = 0; i < list->len; i++) all.share += sites[i].share;
    g_array_append_vals(ranges, &all, list->len > 0);

    /* That bounds its cost at a tolerance where nothing can pass. */
    const guint patience = 3 + g_bit_storage(list->len);
    for (guint fruitless = 0; ranges->len && fruitless++ < patience;) {
        const Range range = take_costliest(ranges);
        g_autoptr(GBytes) vector = make_fast(best->vector, sites, range);
        const AmptIndividual *tried = g_hash_table_lookup(search->seen, vector);
        if (!tried) return g_steal_pointer(&vector);
        const bool passes = tried->score.excess <= 1;
        if (!passes && range.end - range.first > 1) halve(sites, range, ranges);
        if (passes && tried->score.ratio < best->score.ratio * (1 - search->space.resolution))
            best = tried, fruitless = 0;
    }
    return NULL;
}
