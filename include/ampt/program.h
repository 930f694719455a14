/* What can be tuned in a program: its genes, what is pinned, and how the genes depend on each other. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Archives store these numbers, so new levels go at the end. */
typedef enum { AMPT_DOUBLE, AMPT_FLOAT, AMPT_FAST, AMPT_HALF, AMPT_BFLOAT16, AMPT_LEVEL_COUNT } AmptLevel;

enum { AMPT_NARROW_LEVELS = 1 << AMPT_HALF | 1 << AMPT_BFLOAT16 };

typedef enum {
    AMPT_SCALAR,
    AMPT_STORAGE,
    AMPT_LOAD,
    AMPT_CALL,
    AMPT_LITERAL,
    AMPT_LOOP, /* the arithmetic of a packed loop */
    AMPT_COPY  /* at the level `fast`, the GPU converts large copies */
} AmptGeneKind;

/* The kernel by which a patch does that. */
#define AMPT_CONVERTER "convert_precision"

/* One decision. A precision vector is an array of guint8 with one AmptLevel for each gene. */
typedef struct {
    const char *name; /* unique, and free of line numbers, so that it survives unrelated edits */
    const char *file; /* relative to the project's folder */
    AmptGeneKind kind;
    guint line;
    const char *function; /* "" for globals and fields */
    AmptLevel original;
    guint levels; /* bit (1 << level) for each level allowed, the original included */
    int array;    /* for a load, its array's gene; otherwise, or if that array is pinned, -1 */
} AmptGene;

/* Something that a user may expect to be a gene, or a remark on code that is slow as written. */
typedef struct {
    const char *name;
    const char *file;
    guint line;
    const char *reason;
    bool storage; /* it is about an array */
} AmptRemark;

/* Two genes whose values meet: giving them different levels costs about `weight` conversions. */
typedef struct {
    guint first, second;
    double weight;
} AmptEdge;

typedef struct AmptProgram AmptProgram;
void ampt_program_free(AmptProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptProgram, ampt_program_free)

/* Each returns an array that the program owns, in an order that depends only on the source. The genes that
 * can go from double to float come first, and then all others. */
const AmptGene *ampt_program_genes(const AmptProgram *program, guint *count);
const AmptRemark *ampt_program_pinned(const AmptProgram *program, guint *count);
const AmptRemark *ampt_program_notes(const AmptProgram *program, guint *count);
const AmptEdge *ampt_program_edges(const AmptProgram *program, guint *count);
/* The names of the launched kernels, without their namespaces. Overloads and instantiations share one. */
const char *const *ampt_program_kernels(const AmptProgram *program, guint *count);

/* Whether the genes were chosen for kernel time (device code and its data) or for wall time. */
bool ampt_program_times_kernels(const AmptProgram *program);

const char *ampt_level_name(AmptLevel level);
const char *ampt_gene_kind_name(AmptGeneKind kind);

/* The vector that changes nothing. */
GBytes *ampt_original_vector(const AmptGene *genes, guint count);

/* `level` if the gene allows it, or else the nearest allowed level above it. */
AmptLevel ampt_gene_nearest_level(const AmptGene *gene, AmptLevel level);
