/* The floating-point work of a program, for any precision vector, without building it. */
#pragma once

#include "ampt/program.h"

typedef enum {
    AMPT_NO_WORK,
    AMPT_ARITHMETIC, /* a sum, product or comparison */
    AMPT_DIVISION,
    AMPT_SQUARE_ROOT,
    AMPT_EXPONENTIAL, /* or a logarithm */
    AMPT_POWER,
    AMPT_OTHER_CALL,
    AMPT_ACCESS,     /* a value read from or written to memory */
    AMPT_CONVERSION, /* between the levels */
    AMPT_WORK_COUNT,
} AmptWork;

extern const char *const ampt_work_names[AMPT_WORK_COUNT];

/* A condition holds if all of its genes are lowered. These two have none, and the genes' own follow them. */
enum { AMPT_NEVER, AMPT_ALWAYS };

/* An operation is float where its condition holds. A conversion happens where exactly one of its two does. */
typedef struct {
    AmptWork work;
    guint condition, other;
    guint part;   /* of the time: one of ampt_program_kernels if those are timed, or last all the rest */
    guint block;  /* items with the same one lie in one function at one depth of loops */
    double times; /* a guess, which compares only within a part */
} AmptWorkItem;

/* Work that a level below float makes cheaper. */
typedef struct {
    AmptWork work;
    guint gene, part;
    double times;
} AmptRefinable;

typedef struct {
    guint gene_count; /* of those that can go from double to float */
    guint part_count;
    GPtrArray *conditions; /* for each, a GArray of its genes */
    GArray *items;         /* in the order of their parts */
    GArray *refinements;   /* of AmptRefinable */
} AmptWorkload;

AmptWorkload *ampt_workload_new(const AmptProgram *program);
void ampt_workload_free(AmptWorkload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptWorkload, ampt_workload_free)

/* For each item, whether the vector makes it float, or for a conversion makes it happen. NULL is the
 * original. */
bool *ampt_workload_states(const AmptWorkload *workload, const guint8 *vector);
/* For each condition, whether it holds. */
bool *ampt_workload_conditions(const AmptWorkload *workload, const guint8 *vector);
