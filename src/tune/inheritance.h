/* What a job takes over from an earlier one, whose source may have been another: vectors by their genes'
 * names, the inputs that were hard, and the reference. It takes over no measurement. */
#pragma once

#include "tune/job.h"

typedef struct {
    GPtrArray *ancestors, *heirlooms;
    GArray *inputs;
    guint used_inputs;
    char *reference, *merged_patches;
} AmptInheritance;

/* Empty if `earlier` is NULL. */
AmptInheritance ampt_inheritance_find(const AmptJob *job, const AmptHistory *earlier);
void ampt_inheritance_clear(AmptInheritance *inheritance);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AmptInheritance, ampt_inheritance_clear)

bool ampt_inheritance_record(const AmptInheritance *inheritance, AmptArchive *archive, GError **error);

/* The patch that was in force, unless it has been merged or changes nothing today. */
const AmptHeirloom *ampt_inheritance_incumbent(const AmptHistory *history);

/* Sets what became of that patch, and returns the regression, or NULL. */
char *ampt_inheritance_judge(const AmptJob *job, AmptVerdict *verdict);
