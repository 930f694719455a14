/* What the scores so far say about single genes: which are to blame for errors, and which earn time.
 * It only ranks the offspring of a parent, and never stands in for a run. */
#pragma once

#include "ampt/search.h"

typedef struct AmptEvidence AmptEvidence;

/* `individuals` holds every AmptIndividual observed, and only grows. */
AmptEvidence *ampt_evidence_new(const AmptSearchSpace *space, const GPtrArray *individuals);
void ampt_evidence_free(AmptEvidence *evidence);

/* Takes in the individuals added since the last call. `best` is the fastest passing vector. */
void ampt_evidence_update(AmptEvidence *evidence, const guint8 *best);

/* For each gene: the chance that lowering it breaks the tolerance, and its share of the work as written. */
const double *ampt_evidence_blame(const AmptEvidence *evidence);
const double *ampt_evidence_shares(const AmptEvidence *evidence);

double ampt_evidence_log_pass_chance(const AmptEvidence *evidence, const guint8 *vector);
/* The part of the original's time that the vector is expected to save. */
double ampt_evidence_saving(const AmptEvidence *evidence, const guint8 *vector);
