/* The last stages of every strategy, on top of its best vector: fast math, and then 16 bits. Each tries a
 * level on all its genes at once, and halves a set that fails, the costliest first. They keep no state, but
 * retrace their steps through the vectors that the search has seen. */
#include "search/strategy.h"

#include <math.h>

static const double least_share = 0.002; /* of the time; below it, an edit would only lengthen the patch */
/* One rounding to half errs by 2e-4 on average, and one to bfloat16 by eight times that. */
static const double least_tolerance[] = {[AMPT_HALF] = 3e-5, [AMPT_BFLOAT16] = 2.4e-4};
static const AmptScore unknown = {NAN, NAN};

typedef struct {
    guint gene;
    double share;
} Site;

typedef struct {
    guint first, end;
    double share;
} Range;

typedef struct {
    const AmptSearch *search;
    const AmptIndividual *best;
    const GPtrArray *ruined; /* the individuals whose 16-bit genes would fail on top of any vector */
    GBytes *next;            /* the first vector on the way that has not been run */
} Path;

static int compare_sites(gconstpointer first, gconstpointer second)
{
    const Site *a = first, *b = second;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share) : (int)a->gene - (int)b->gene;
}

/* A part's time is divided among the uses of that kind of gene, by what they cost in float. */
static double *estimate_shares(const AmptSearchSpace *space, AmptGeneKind kind)
{
    const GArray *uses = space->workload->refinements;
    g_autofree double *totals = g_new0(double, space->workload->part_count);
    double *shares = g_new0(double, space->gene_count + space->extra_count);
    for (guint pass = 0; pass < 2; pass++)
        for (guint i = 0; i < uses->len; i++) {
            const AmptRefinable *use = &g_array_index(uses, AmptRefinable, i);
            if (space->genes[use->gene].kind != kind) continue;
            const double cost = use->times * space->prices.of[use->work][true];
            if (pass)
                shares[use->gene] += space->shares[use->part] * cost / totals[use->part];
            else
                totals[use->part] += cost;
        }
    return shares;
}

/* What had to stay double would fail at a lower level too. */
static GArray *list_sites(const Path *path, AmptGeneKind kind, AmptLevel level)
{
    const AmptSearchSpace *space = &path->search->space;
    const guint8 *levels = ampt_levels(path->best);
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(Site));
    if (space->relative_tolerance < least_tolerance[level]) return sites;
    g_autofree double *shares = estimate_shares(space, kind);
    for (guint gene = 0; gene < space->gene_count + space->extra_count; gene++)
        if (shares[gene] >= least_share && space->genes[gene].levels & 1U << level &&
            levels[gene] == (gene < space->gene_count ? AMPT_FLOAT : space->genes[gene].original))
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

static GBytes *lower_sites(const Path *path, const Site *sites, guint count, AmptLevel level)
{
    const gsize size = g_bytes_get_size(path->best->vector);
    guint8 *levels = g_memdup2(ampt_levels(path->best), size);
    for (guint i = 0; i < count; i++) levels[sites[i].gene] = level;
    return g_bytes_new_take(levels, size);
}

/* Returns the vector's score, and makes it the best if it gains. NaN if it has yet to be run. */
static AmptScore try_vector(Path *path, GBytes *vector)
{
    if (path->next) return unknown;
    const AmptIndividual *tried = g_hash_table_lookup(path->search->seen, vector);
    if (!tried) {
        path->next = g_bytes_ref(vector);
        return unknown;
    }
    if (tried->score.excess <= 1 &&
        tried->score.ratio < path->best->score.ratio * (1 - path->search->space.resolution))
        path->best = tried;
    return tried->score;
}

static bool has_level(const AmptIndividual *individual, AmptLevel level)
{
    const gsize size = g_bytes_get_size(individual->vector);
    return size && memchr(ampt_levels(individual), level, size);
}

static GPtrArray *list_ruined(const AmptSearch *search)
{
    enum { CLEAR_EXCESS = 4 };
    GPtrArray *ruined = g_ptr_array_new();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, search->seen);
    for (AmptIndividual *tried; g_hash_table_iter_next(&iter, NULL, (gpointer *)&tried);)
        if (tried && tried->score.excess > CLEAR_EXCESS &&
            (has_level(tried, AMPT_HALF) || has_level(tried, AMPT_BFLOAT16)))
            g_ptr_array_add(ruined, tried);
    return ruined;
}

/* A later round has another best vector, but the same sites fail it. */
static bool is_ruled_out(const Path *path, GBytes *vector)
{
    gsize size;
    const guint8 *levels = g_bytes_get_data(vector, &size);
    for (guint i = 0; i < path->ruined->len; i++) {
        const guint8 *failed = ampt_levels(path->ruined->pdata[i]);
        gsize gene = 0;
        while (gene < size && (failed[gene] < AMPT_HALF || failed[gene] == levels[gene])) gene++;
        if (gene == size) return true;
    }
    return false;
}

static void bisect(Path *path, AmptGeneKind kind, AmptLevel level)
{
    g_autoptr(GArray) list = list_sites(path, kind, level);
    const Site *sites = &g_array_index(list, Site, 0);
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    Range all = {0, list->len, 0};
    for (guint i = 0; i < list->len; i++) all.share += sites[i].share;
    g_array_append_vals(ranges, &all, list->len > 0);

    /* That bounds its cost at a tolerance where nothing can pass. */
    const guint patience = 3 + g_bit_storage(list->len);
    for (guint fruitless = 0; ranges->len && !path->next && fruitless++ < patience;) {
        const Range range = take_costliest(ranges);
        const AmptIndividual *before = path->best;
        const guint count = range.end - range.first;
        g_autoptr(GBytes) vector = lower_sites(path, sites + range.first, count, level);
        const bool fails = is_ruled_out(path, vector) || try_vector(path, vector).excess > 1;
        if (fails && count > 1) halve(sites, range, ranges);
        if (path->best != before) fruitless = 0;
    }
}

/* All arrays and all packed arithmetic at once. */
static AmptScore try_format(Path *path, AmptLevel level)
{
    g_autoptr(GArray) sites = list_sites(path, AMPT_STORAGE, level),
                      loops = list_sites(path, AMPT_LOOP, level);
    if (!sites->len) return unknown;
    g_array_append_vals(sites, loops->data, loops->len);
    g_autoptr(GBytes) vector = lower_sites(path, &g_array_index(sites, Site, 0), sites->len, level);
    return try_vector(path, vector);
}

/* Whether the trial of a whole format leaves nothing to look for in its parts: it passes, or it does not
 * change the time. One that is much slower may only have failed to converge. */
static bool settles(const Path *path, AmptScore whole)
{
    enum { SLOWER_IN_RESOLUTIONS = 5 };
    const double change = (whole.ratio / path->best->score.ratio - 1) / path->search->space.resolution;
    return whole.excess <= 1 || (isfinite(whole.excess) && change >= -1 && change <= SLOWER_IN_RESOLUTIONS);
}

static void narrow(Path *path)
{
    enum { HOPELESS_EXCESS = 100 };
    const AmptScore in_half = try_format(path, AMPT_HALF);
    if (settles(path, in_half)) return;
    /* If bfloat16 is clearly worse, half has failed by its roundings, and not by its range. */
    const AmptScore in_bfloat16 = try_format(path, AMPT_BFLOAT16);
    const bool by_rounding = isfinite(in_bfloat16.excess) && in_bfloat16.excess > 4 * in_half.excess;
    if (settles(path, in_bfloat16) || (by_rounding && in_half.excess > HOPELESS_EXCESS)) return;
    bisect(path, AMPT_STORAGE, AMPT_HALF);
    if (!by_rounding) bisect(path, AMPT_STORAGE, AMPT_BFLOAT16);
    for (AmptLevel level = AMPT_HALF; level <= AMPT_BFLOAT16; level++)
        if (has_level(path->best, level)) bisect(path, AMPT_LOOP, level);
}

GBytes *ampt_refine_best(const AmptSearch *search)
{
    g_autoptr(GPtrArray) ruined = list_ruined(search);
    Path path = {search, search->passing->pdata[0], ruined, NULL};
    bisect(&path, AMPT_CALL, AMPT_FAST);
    narrow(&path);
    return path.next;
}
