/* Changes that the original and every candidate get alike, and that no patch contains: the project's harness
 * patch, and code that writes the arrays which its outputs name. */
#pragma once

#include "ampt/workspace.h"

/* The output's position, and the MPI rank. */
#define AMPT_CAPTURE_FILE "ampt-array-%u-%s.f64"

bool ampt_harness_is_needed(const AmptProject *project);
/* Changes a copy of the sources. */
bool ampt_harness_apply(const AmptOriginal *original, const char *tree, GError **error);
/* For each source file that differs between the two trees, a GArray of AmptSplice. */
GHashTable *ampt_harness_find_splices(const AmptOriginal *original, const char *plain, const char *harnessed,
                                      GError **error);
