/* Sets of genes that tend to gain only when they change together. */
#pragma once

#include "ampt/search.h"

/* A division of all the genes into groups. */
typedef struct {
    guint *group_of;    /* for each gene, its position in `members` */
    GPtrArray *members; /* of GArray of guint */
} AmptPartition;

/* Each is an array of AmptPartition. It starts with the single genes and goes on through ever larger clusters
 * of the dependency graph. The divisions by kind, by file and, last, by function follow. */
GPtrArray *ampt_partitions_new(const AmptSearchSpace *space);

const GArray *ampt_partition_group(const AmptPartition *partition, guint gene);
