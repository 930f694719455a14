/* Rank 0's second role in a round. It writes the archive, keeps islands from repeating each other's work,
 * holds them to the budget, passes migrants on, and decides when the round ends. */
#pragma once

#include "tune/job.h"
#include "tune/messages.h"

typedef struct AmptCoordinator AmptCoordinator;

AmptBriefing *ampt_coordinator_brief(const AmptJob *job);

/* The first error goes to `error`, and stops the round. */
AmptCoordinator *ampt_coordinator_new(AmptJob *job, guint islands, GError **error);
/* Returns why the round ended. */
AmptStop ampt_coordinator_finish(AmptCoordinator *coordinator);

/* Takes the message. */
void ampt_coordinator_handle(AmptCoordinator *coordinator, guint island, AmptMessage *message);
void ampt_coordinator_tick(AmptCoordinator *coordinator);
