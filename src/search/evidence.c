/* Blame is group testing: a failure accuses the genes that it lowered, except those that a far more accurate
 * candidate lowered too. Credit for time is shared among the genes in which two similar candidates differ. */
#include "search/evidence.h"

#include <math.h>

enum { PRIOR_PASSES = 3 };
static const double all_low_saving = 0.4;    /* expected before any run */
static const double heavy_kind_factor = 3;   /* calls and arrays cost more than their edges show */
static const double expected_culprits = 1.5; /* before any run */
static const double acquitting_factor = 3;   /* so much less error clears a gene of a failure */
static const double known_failure_chance = 0.01, most_blame = 0.999;

struct AmptEvidence {
    const AmptSearchSpace *space;
    const GPtrArray *individuals;
    guint absorbed;
    double *shares, *worth, *blame;
    double *least_excess;   /* for each gene, among the candidates that lowered it */
    double cost_of_weight;  /* the time that an edge of weight 1 costs when its ends differ */
    GPtrArray *accusations; /* for each failure, a GArray of the genes that may have caused it */
};

static bool is_low(const AmptEvidence *evidence, const guint8 *vector, guint gene)
{
    return vector[gene] != evidence->space->genes[gene].original;
}

static const guint8 *levels_of(const AmptIndividual *individual)
{
    return g_bytes_get_data(individual->vector, NULL);
}

static void estimate_shares(AmptEvidence *evidence)
{
    const AmptSearchSpace *space = evidence->space;
    double weights = 0, total = 0;
    for (const AmptEdge *edge = space->edges; edge != space->edges + space->edge_count; edge++) {
        evidence->shares[edge->first] += edge->weight;
        evidence->shares[edge->second] += edge->weight;
        weights += edge->weight;
    }
    for (guint gene = 0; gene < space->gene_count; gene++) {
        const AmptGeneKind kind = space->genes[gene].kind;
        evidence->shares[gene] += weights > 0 ? weights / space->gene_count / 2 : 1;
        if (kind == AMPT_CALL || kind == AMPT_STORAGE) evidence->shares[gene] *= heavy_kind_factor;
        total += evidence->shares[gene];
    }
    for (guint gene = 0; gene < space->gene_count; gene++) {
        evidence->shares[gene] /= total;
        evidence->worth[gene] = all_low_saving * evidence->shares[gene];
    }
    evidence->cost_of_weight = total > 0 ? all_low_saving / total : 0;
}

AmptEvidence *ampt_evidence_new(const AmptSearchSpace *space, const GPtrArray *individuals)
{
    const guint count = space->gene_count;
    AmptEvidence *evidence = g_new(AmptEvidence, 1);
    *evidence = (AmptEvidence){.space = space,
                               .individuals = individuals,
                               .shares = g_new0(double, count),
                               .worth = g_new0(double, count),
                               .blame = g_new0(double, count),
                               .least_excess = g_new(double, count),
                               .accusations = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    for (guint gene = 0; gene < count; gene++) evidence->least_excess[gene] = INFINITY;
    estimate_shares(evidence);
    return evidence;
}

void ampt_evidence_free(AmptEvidence *evidence)
{
    g_free(evidence->shares);
    g_free(evidence->worth);
    g_free(evidence->blame);
    g_free(evidence->least_excess);
    g_ptr_array_unref(evidence->accusations);
    g_free(evidence);
}

double ampt_evidence_saving(const AmptEvidence *evidence, const guint8 *vector)
{
    const AmptSearchSpace *space = evidence->space;
    double saving = 0;
    for (guint gene = 0; gene < space->gene_count; gene++)
        if (is_low(evidence, vector, gene)) saving += evidence->worth[gene];
    for (guint i = 0; i < space->edge_count; i++)
        if (vector[space->edges[i].first] != vector[space->edges[i].second])
            saving -= evidence->cost_of_weight * space->edges[i].weight;
    return saving;
}

/* The share of the work that lies in the genes in which two vectors differ. */
static double distance(const AmptEvidence *evidence, const guint8 *first, const guint8 *second)
{
    double sum = 0;
    for (guint gene = 0; gene < evidence->space->gene_count; gene++)
        if (first[gene] != second[gene]) sum += evidence->shares[gene];
    return sum;
}

static void assign_credit(AmptEvidence *evidence, const AmptIndividual *added)
{
    const guint8 *levels = levels_of(added);
    const AmptIndividual *nearest = NULL;
    double least = INFINITY;
    for (guint i = 0; i < evidence->absorbed; i++) {
        const AmptIndividual *other = evidence->individuals->pdata[i];
        const double apart = isnan(other->score.ratio) ? 0 : distance(evidence, levels, levels_of(other));
        if (apart > 0 && apart < least) least = apart, nearest = other;
    }
    if (!nearest) return;
    const double expected =
        ampt_evidence_saving(evidence, levels) - ampt_evidence_saving(evidence, levels_of(nearest));
    const double surprise = nearest->score.ratio - added->score.ratio - expected;
    for (guint gene = 0; gene < evidence->space->gene_count; gene++) {
        const int direction = is_low(evidence, levels, gene) - is_low(evidence, levels_of(nearest), gene);
        evidence->worth[gene] += direction * surprise * evidence->shares[gene] / least;
    }
}

static GArray *accuse(const AmptEvidence *evidence, const AmptIndividual *failure, const guint8 *best)
{
    const guint8 *levels = levels_of(failure);
    const double acquitting = fmax(1, fmin(failure->score.excess, G_MAXDOUBLE) / acquitting_factor);
    GArray *accused = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint gene = 0; gene < evidence->space->gene_count; gene++)
        if (is_low(evidence, levels, gene) && evidence->least_excess[gene] > acquitting)
            g_array_append_val(accused, gene);
    if (accused->len) return accused;
    /* Each gene passes somewhere else, so it is their sum that fails. */
    for (guint gene = 0; gene < evidence->space->gene_count; gene++)
        if (is_low(evidence, levels, gene) && !is_low(evidence, best, gene))
            g_array_append_val(accused, gene);
    return accused;
}

static int compare_lengths(gconstpointer first, gconstpointer second)
{
    return (int)(*(GArray *const *)first)->len - (int)(*(GArray *const *)second)->len;
}

/* Bayes' rule, one failure at a time. Narrow accusations go first, and explain the wide ones away. */
static double assign_blame(AmptEvidence *evidence, double prior)
{
    const guint count = evidence->space->gene_count;
    double *blame = evidence->blame, total = 0;
    for (guint gene = 0; gene < count; gene++)
        blame[gene] = evidence->least_excess[gene] <= 1 ? prior / 10 : prior;
    for (guint i = 0; i < evidence->accusations->len; i++) {
        const GArray *accused = evidence->accusations->pdata[i];
        const guint *genes = (const guint *)(void *)accused->data;
        double all_innocent = 1;
        for (guint j = 0; j < accused->len; j++) all_innocent *= 1 - blame[genes[j]];
        for (guint j = 0; j < accused->len; j++)
            blame[genes[j]] = fmin(most_blame, blame[genes[j]] / (1 - all_innocent));
    }
    for (guint gene = 0; gene < count; gene++) total += blame[gene];
    return total;
}

void ampt_evidence_update(AmptEvidence *evidence, const guint8 *best)
{
    const GPtrArray *individuals = evidence->individuals;
    const guint count = evidence->space->gene_count;
    if (evidence->absorbed == individuals->len) return;
    for (; evidence->absorbed < individuals->len; evidence->absorbed++) {
        const AmptIndividual *added = individuals->pdata[evidence->absorbed];
        if (!isnan(added->score.ratio)) assign_credit(evidence, added);
        for (guint gene = 0; gene < count; gene++)
            if (is_low(evidence, levels_of(added), gene))
                evidence->least_excess[gene] = fmin(evidence->least_excess[gene], added->score.excess);
    }
    g_ptr_array_set_size(evidence->accusations, 0);
    for (guint i = 0; i < individuals->len; i++) {
        const AmptIndividual *individual = individuals->pdata[i];
        if (individual->score.excess > 1)
            g_ptr_array_add(evidence->accusations, accuse(evidence, individual, best));
    }
    g_ptr_array_sort(evidence->accusations, compare_lengths);
    /* The more culprits have come to light, the less an untried gene is trusted. */
    double culprits = expected_culprits;
    for (int pass = 0; pass < PRIOR_PASSES; pass++)
        culprits = fmax(expected_culprits, assign_blame(evidence, culprits / (count + culprits)));
}

const double *ampt_evidence_blame(const AmptEvidence *evidence)
{
    return evidence->blame;
}

const double *ampt_evidence_shares(const AmptEvidence *evidence)
{
    return evidence->shares;
}

static bool lowers_all(const AmptEvidence *evidence, const guint8 *vector, const GArray *genes)
{
    for (guint i = 0; i < genes->len; i++)
        if (!is_low(evidence, vector, g_array_index(genes, guint, i))) return false;
    return genes->len > 0;
}

double ampt_evidence_log_pass_chance(const AmptEvidence *evidence, const guint8 *vector)
{
    double sum = 0;
    for (guint gene = 0; gene < evidence->space->gene_count; gene++)
        if (is_low(evidence, vector, gene)) sum += log1p(-evidence->blame[gene]);
    for (guint i = 0; i < evidence->accusations->len; i++)
        if (lowers_all(evidence, vector, evidence->accusations->pdata[i])) sum += log(known_failure_chance);
    return sum;
}
