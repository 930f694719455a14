/* Sets of genes that tend to gain only when they change together. */
#pragma once

#include "ampt/search.h"

/* A division of all the genes into groups. */
typedef struct {
    guint *group_of;    /* for each gene, its position in `members` */
    GPtrArray *members; /* of GArray of guint */
} AmptPartition;

/* Each returns an array of AmptPartition that starts with the single genes. */

/* Ever larger clusters of the dependency graph. */
GPtrArray *ampt_partitions_of_graph(const AmptSearchSpace *space);
/* Its communities, level by level, by the Louvain method. */
GPtrArray *ampt_partitions_of_communities(const AmptSearchSpace *space);
/* The clusters, and the divisions by array, by kind, by file and, last, by function. */
GPtrArray *ampt_partitions_new(const AmptSearchSpace *space);

const GArray *ampt_partition_group(const AmptPartition *partition, guint gene);
