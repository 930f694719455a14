#pragma once

#include "tune/coordinator.h"

/* This rank's part in one round of the search. Rank 0 passes its coordinator, which runs in the same loop.
 * It sees the round to its end even after an error. */
void ampt_island_search(AmptJob *job, const AmptBriefing *briefing, AmptCoordinator *coordinator,
                        GError **error);
