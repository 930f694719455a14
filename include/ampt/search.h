/* Proposes precision vectors and learns from their scores. It does no I/O, and several proposals may be out
 * at once. A vector is a GBytes with one AmptLevel for each gene. */
#pragma once

#include "ampt/program.h"

typedef struct {
    const AmptGene *genes;
    guint gene_count;
    const AmptEdge *edges;
    guint edge_count;
    guint64 seed;
    guint island, islands;
    double resolution; /* the least relative change of time that is not noise */
} AmptSearchSpace;

typedef struct {
    double ratio;  /* its time over the original's; NaN if it never ran to its end */
    double excess; /* its error over the tolerance, with a margin: at most 1 passes; infinite for a fault */
} AmptScore;

typedef enum {
    AMPT_MEASURED, /* a proposal that was run */
    AMPT_RECALLED, /* a proposal whose patch was known already */
    AMPT_IMPORTED, /* not a proposal: a migrant, or a result from before this search */
} AmptOrigin;

typedef struct AmptSearch AmptSearch;

/* The genes and edges must outlive the search. */
AmptSearch *ampt_search_new(const AmptSearchSpace *space);
void ampt_search_free(AmptSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptSearch, ampt_search_free)

/* Puts a vector among the first proposals. */
void ampt_search_suggest(AmptSearch *search, GBytes *vector);

/* A vector that it has not proposed or observed, or NULL if it has stalled. An observation can revive it. */
GBytes *ampt_search_propose(AmptSearch *search);
void ampt_search_observe(AmptSearch *search, GBytes *vector, AmptScore score, AmptOrigin origin);

/* How many more vectors it will propose if none of them is an improvement. */
guint ampt_search_remaining(const AmptSearch *search);
guint ampt_search_generation(const AmptSearch *search);

typedef struct {
    GBytes *vector;
    AmptScore score;
} AmptIndividual;

/* The elites that are due to go to another island: each only once, and owned by the search. */
GPtrArray *ampt_search_emigrants(AmptSearch *search);
