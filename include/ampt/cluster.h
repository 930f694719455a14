/* The ranks of a job. Without a launcher there is one, and MPI is not started.
 * Only the thread that joined may call these. None of them spins while it waits. */
#pragma once

#include "ampt/gpu.h"

#include <stdbool.h>

typedef struct AmptCluster AmptCluster;

/* Call after ampt_process_start. */
AmptCluster *ampt_cluster_join(void);
void ampt_cluster_leave(AmptCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptCluster, ampt_cluster_leave)

guint ampt_cluster_rank(const AmptCluster *cluster);
guint ampt_cluster_size(const AmptCluster *cluster);

/* Returns at once. Messages from one rank to another, or to itself, arrive in order. */
void ampt_cluster_send(AmptCluster *cluster, guint destination, GBytes *message);
/* NULL if none has arrived. */
GBytes *ampt_cluster_receive(AmptCluster *cluster, guint *source);

/* Every rank must make the calls below, in the same order. */

/* Each rank's bytes, by rank. */
GPtrArray *ampt_cluster_exchange(AmptCluster *cluster, GBytes *own);
/* If `*error` is set on any rank, sets it on all to that of the lowest such rank, and returns false. */
bool ampt_cluster_agree(AmptCluster *cluster, GError **error);
/* Spreads a node's ranks over its GPUs and cores. The cluster owns the result. */
const AmptPlacement *ampt_cluster_place(AmptCluster *cluster, GError **error);
