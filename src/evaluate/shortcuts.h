/* Replayed builds and hosted runs, for as long as the original behaves in them as it does without them. */
#pragma once

#include "evaluate/sample.h"

typedef struct AmptShortcuts AmptShortcuts;

/* Builds the original again. Only a fault of the machine is an error. */
AmptShortcuts *ampt_shortcuts_new(const AmptBench *bench, GError **error);
void ampt_shortcuts_free(AmptShortcuts *shortcuts);

/* Runs the original on the input of an ordinary run, by the shortest way that gives the same results. Sets
 * `repeat` to the last such run, or to NULL if no short cut is left. Every run goes to `record`. */
bool ampt_shortcuts_check(AmptShortcuts *shortcuts, const AmptSample *ordinary, AmptEvaluation *record,
                          AmptSample **repeat, GError **error);

/* The AmptShortcut flags in use. */
/* How a run that took them differs from an ordinary one. It completes "it ...", or is NULL. */
const char *ampt_shortcuts_difference(const AmptBench *bench, const AmptSample *sample,
                                      const AmptSample *ordinary);

/* Readies the hosts for so many untimed runs at once. */
void ampt_shortcuts_crowd(const AmptShortcuts *shortcuts, guint runs);

guint ampt_shortcuts_taken(const AmptShortcuts *shortcuts);
/* Why not all are, or NULL. */
const char *ampt_shortcuts_obstacle(const AmptShortcuts *shortcuts);
/* NULL unless runs are hosted. */
AmptHosts *ampt_shortcuts_hosts(const AmptShortcuts *shortcuts);

/* Returns the checksum of the machine code, or NULL if it is up to the project's own command. */
char *ampt_shortcuts_build(const AmptShortcuts *shortcuts, AmptWorkspace *workspace,
                           const AmptRewrite *rewrite);
const char *ampt_shortcuts_original_code(const AmptShortcuts *shortcuts);
const AmptWorkspace *ampt_shortcuts_original(const AmptShortcuts *shortcuts);

/* NULL if it takes none. */
const AmptShortcuts *ampt_evaluator_shortcuts(const AmptEvaluator *evaluator);
