/* What a strategy works with, and what it must provide. */
#pragma once

#include "ampt/random.h"
#include "ampt/search.h"

struct AmptSearch {
    AmptSearchSpace space;
    gpointer state; /* the strategy's */
    AmptRandom random;
    GHashTable *seen;             /* each vector to its AmptIndividual, or to NULL while it is out */
    GPtrArray *passing, *failing; /* the elites, best first. The original keeps `passing` from being empty */
    guint pending, measured;

    GQueue suggested;
    GHashTable *emigrated;
    guint measured_at_migration;
    double record; /* the ratio at the last clear improvement */
    bool improved; /* since the last migration */
};

typedef struct {
    const AmptIndividual *individual;
    const double *parts;
    AmptOrigin origin;
    bool improves; /* clearly, on the best so far */
} AmptLesson;

struct AmptStrategy {
    const char *name;
    gpointer (*start)(AmptSearch *search);
    GDestroyNotify stop;
    GBytes *(*propose)(gpointer state); /* one that is not in `seen` */
    guint (*remaining)(gconstpointer state);
    /* These may be NULL. */
    void (*learn)(gpointer state, const AmptLesson *lesson);
    AmptPrediction (*predict)(gpointer state, const guint8 *vector);
};

extern const AmptStrategy ampt_guided_ga, ampt_paper_ga, ampt_naive_ga, ampt_delta_debugging,
    ampt_hierarchical, ampt_random_search;

static inline const guint8 *ampt_levels(const AmptIndividual *individual)
{
    return g_bytes_get_data(individual->vector, NULL);
}

static inline guint8 ampt_gene_level(const AmptGene *gene, bool low)
{
    return low ? ampt_gene_nearest_level(gene, AMPT_FLOAT) : gene->original;
}

/* The next vector that takes some of the best one's genes below float, or NULL. No proposal may be out. */
GBytes *ampt_refine_best(const AmptSearch *search);

/* Takes over the levels, and adds the extra genes' original ones. NULL if the search has seen them. */
GBytes *ampt_search_if_new(const AmptSearch *search, guint8 *levels);
bool ampt_search_chance(AmptSearch *search, double probability);
