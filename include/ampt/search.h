/* Proposes precision vectors and learns from their scores. It does no I/O, and several proposals may be out
 * at once. A vector is a GBytes with one AmptLevel for each gene. */
#pragma once

#include "ampt/model.h"

typedef struct AmptStrategy AmptStrategy;

/* NULL if there is none of that name. */
const AmptStrategy *ampt_strategy_named(const char *name);
/* "ga, paper, ...", the default first. */
char *ampt_strategy_names(void);

/* What the strategy `ga` can do without. */
typedef enum {
    AMPT_GROUPS = 1,
    AMPT_TIME_MODEL = 2,
    AMPT_ERROR_MODEL = 4,
    AMPT_FILTER = 8,
} AmptAid;

/* Reads names such as "groups,filter". */
bool ampt_aids_parse(const char *list, guint *aids, GError **error);
/* "ga without groups filter" */
char *ampt_strategy_describe(const char *name, guint without);

typedef struct {
    const AmptGene *genes;
    guint gene_count; /* of those that can go from double to float, on which the strategies work */
    const AmptEdge *edges;
    guint edge_count;
    const AmptWorkload *workload;
    const double *shares; /* of each of the workload's parts in the original's time */
    AmptPrices prices;
    const AmptStrategy *strategy;
    guint without; /* of AmptAid */
    guint64 seed;
    guint island, islands;
    double resolution;         /* the least relative change of time that is not noise */
    guint extra_count;         /* of the genes after those */
    double relative_tolerance; /* the loosest against the original; infinite for another kind, 0 for none */
} AmptSearchSpace;

typedef struct {
    double ratio;  /* its time over the original's; NaN if it never ran to its end */
    double excess; /* its error over the tolerance, with a margin: at most 1 passes; infinite for a fault */
} AmptScore;

typedef enum {
    AMPT_MEASURED, /* a proposal that was run */
    AMPT_RECALLED, /* a proposal whose patch was known already */
    AMPT_IMPORTED, /* not a proposal: another island's result, or one from before this search */
} AmptOrigin;

typedef struct AmptSearch AmptSearch;

/* What the space points to must outlive the search. */
AmptSearch *ampt_search_new(const AmptSearchSpace *space);
void ampt_search_free(AmptSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptSearch, ampt_search_free)

/* Puts a vector among the first proposals. */
void ampt_search_suggest(AmptSearch *search, GBytes *vector);

/* A vector that it has not proposed or observed. NULL if it wants to hear of those that are out or, if there
 * are none, has stalled. An observation can revive it. */
GBytes *ampt_search_propose(AmptSearch *search);
/* `parts` divides the ratio among the workload's parts, and may be NULL. */
void ampt_search_observe(AmptSearch *search, GBytes *vector, AmptScore score, const double *parts,
                         AmptOrigin origin);

typedef struct {
    double ratio, pass_chance;
} AmptPrediction;

/* What the models expect; NaN for a strategy without them. */
AmptPrediction ampt_search_predict(AmptSearch *search, GBytes *vector);

/* About how many more vectors it will propose if none of them is an improvement. */
guint ampt_search_remaining(const AmptSearch *search);
guint ampt_search_generation(const AmptSearch *search);

typedef struct {
    GBytes *vector;
    AmptScore score;
} AmptIndividual;

/* The elites that are due to go to another island: each only once, and owned by the search. */
GPtrArray *ampt_search_emigrants(AmptSearch *search);
