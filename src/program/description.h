/* The plain description of a program that the analysis builds and the rewriter reads.
 *
 * A slot is something that has a level: a declared type, a cast, a math call. Slots that must agree share
 * a gene; one without a gene keeps its type, which is double unless its user says `single`. Every integer of
 * the program keeps its value in every candidate, except for the byte counts that are listed here. */
#pragma once

#include "ampt/workload.h"

/* 0 is always double. */
typedef guint AmptSlot;

/* Bytes of AmptProgram.text. It is absent if `begin` is 0. */
typedef struct {
    guint begin, end;
} AmptSpan;

typedef struct {
    const char *path;
    AmptSpan span;
    guint top; /* where a definition can go that all its code may use */
} AmptFile;

/* Edits belong to an instance: one call of a helper that can be copied, or 0 for all other text. */
typedef guint AmptInstance;

/* Text that spells a level: a type, a function's name, a length in a scanf format. */
typedef struct {
    AmptSpan span;
    const char *text[AMPT_LEVEL_COUNT];
    AmptSlot slot;
    AmptSlot written; /* the level that the unedited text means, which a template's caller may decide */
    AmptInstance instance;
    guint twin; /* the AmptDefinition that the lowered text needs, counted from 1, or 0 */
    /* A later declarator shares the span with the word before it, and can be split off at its comma. */
    int previous; /* or -1 */
    AmptSpan specifiers, comma;
    guint declarator;
    bool single;
} AmptWord;

/* The float twin of an alias such as `typedef double Triple[3];`, and where it goes. */
typedef struct {
    guint offset;
    const char *text;
} AmptDefinition;

/* A number of bytes that is measured at one level and needed at another. */
typedef struct {
    AmptSpan span;
    AmptSlot from, to;
    AmptInstance instance;
    bool operand; /* of a larger expression */
    bool compound;
    bool single;
} AmptScale;

typedef enum {
    AMPT_NODE_VALUE,    /* has its slot's level */
    AMPT_NODE_SINGLE,   /* a float of the original, in a double operation */
    AMPT_NODE_INTEGER,  /* likewise */
    AMPT_NODE_CONSTANT, /* this and a cast follow what they meet */
    AMPT_NODE_CAST,
    AMPT_NODE_OPERATION, /* follows its operands or, if they only promote a float, its slot */
    AMPT_NODE_CALL,      /* has its slot's level, and wants its arguments there */
} AmptNodeKind;

/* An expression that is double in the original. Children come before their parent; 0 is no node. */
typedef struct {
    AmptNodeKind kind;
    AmptWork work;
    guint child, next;
    AmptSlot slot;
    AmptSlot load;   /* the level at which an operation is to compute with this value */
    AmptSlot target; /* the level that a held node must have, by a cast if need be */
    AmptInstance instance, token_instance;
    AmptSpan span;  /* where a cast can go around it */
    AmptSpan token; /* what `lowered` replaces */
    const char *lowered;
    guint site; /* the same for all nodes that share the token, as the uses of a macro do */
    bool compound;
    bool held;
    bool uniform; /* its operands must have one type */
} AmptNode;

typedef struct {
    guint node;
    AmptSlot wanted;
    AmptSlot kept; /* where the value goes, or 0 */
    bool stored;   /* that is in memory */
    guint body;    /* the function, as one call sees it */
    double rounds; /* of the loops around it; 0 if it is not timed */
} AmptRoot;

/* How often a function's body runs, in one part of the program's time. */
typedef struct {
    guint part;
    double times;
} AmptVisits;

/* A buffer that a library function reads or writes. */
typedef struct {
    int argument;
    const char *count; /* of values, as C; $ stands for the type that the function sees */
    bool read, written;
    int datatype; /* the argument that must be MPI_DOUBLE, or 0 */
} AmptBuffer;

enum { AMPT_MOST_BUFFERS = 2, AMPT_MOST_PARAMETERS = 12 };

/* A library function that the patch can call through a wrapper that converts its buffers. */
typedef struct {
    const char *name, *result;
    const char *parameters[AMPT_MOST_PARAMETERS + 1];
    AmptBuffer buffers[AMPT_MOST_BUFFERS]; /* until one has no count */
    const char *direction;                 /* for a copy, the kind that this entry serves */
    const char *filled;                    /* how many values it wrote, if not all */
    bool waits;                            /* for the `stream`, before and after */
} AmptGate;

/* Ends with an entry that has no name. */
extern const AmptGate ampt_gates[];

/* A call of a gate. It converts if `held` and `wire` differ in level. */
typedef struct {
    const AmptGate *gate;
    AmptSpan name;
    AmptSlot held, wire;
    AmptInstance instance;
    guint top; /* where the wrapper can be defined */
    bool uses_defaults;
    bool single;
    bool can_launch; /* the GPU can do the converting */
} AmptCrossing;

/* A use of an array's element. */
typedef struct {
    AmptSlot slot;
    AmptInstance instance;
    AmptSpan cast; /* what must be cast to float if it is stored in 16 bits */
    guint body;
    double rounds; /* 0 if it is not timed */
} AmptElement;

/* A kernel's loop over elements. It is packed if one of its arrays is stored in 16 bits. */
typedef struct {
    GArray *arrays; /* of AmptSlot */
    AmptSlot arithmetic;
    AmptInstance instance;
    guint body;
    AmptSpan head; /* what the call of packed::for_each replaces */
    guint end;     /* where the call's remaining arguments go */
    /* The call's parts: up to its first function's body, that body's end, the function on pairs or NULL, and
     * the arrays. */
    const char *opening, *closing, *pairs, *arguments;
    GArray
        *signatures; /* of guint: where the kernel's declarations get a parameter for the original blocks */
    bool spread;     /* over the threads, so that fewer are needed */
} AmptLoop;

/* The name of that parameter. */
#define AMPT_BLOCKS "unpacked_blocks"

typedef struct {
    guint body; /* of the kernel */
    AmptInstance instance;
    AmptSpan grid;
    guint end; /* of the last argument */
} AmptLaunch;

/* How the names of the patch's approximate functions begin. */
#define AMPT_APPROXIMATE "approx_"

typedef struct {
    const char *exact,
        *name; /* the first is the float function that it stands for, or NULL for a reciprocal */
    AmptWork work;
    const char *definition, *overload;
} AmptFormula;

/* By the name of the double function or the float one. NULL if it has none. */
const AmptFormula *ampt_formula_named(const char *name);
extern const AmptFormula *const ampt_reciprocal;

/* A call or division that can be `fast`, as one instance meets it. A double call is renamed by its word. */
typedef struct {
    const AmptFormula *formula; /* NULL for a division by a constant */
    AmptSlot slot;
    AmptWork work;
    AmptSpan token; /* a float function's name, or the sign of a division */
    AmptSpan divisor;
    bool integer, compound; /* of the divisor */
    guint top;              /* where the formula can be defined */
    guint body;
    double rounds;
} AmptApproximation;

typedef struct {
    AmptSpan whole, name;
} AmptDeclaration;

/* A function whose text is copied when its callers need different edits. */
typedef struct {
    const char *name;
    GArray *declarations; /* of AmptDeclaration */
    GArray *instances;    /* of AmptInstance */
} AmptHelper;

typedef struct {
    AmptSpan name;
    AmptInstance caller, callee;
    guint helper;
} AmptHelperCall;

struct AmptProgram {
    GString *text; /* all files, one after another */
    GArray *files;
    GArray *genes, *pinned, *notes, *edges;
    GArray *kernels;      /* of const char * */
    GPtrArray *visits;    /* for each body, a GArray of AmptVisits */
    GArray *gene_of_slot; /* of int, -1 for none */
    GArray *words, *definitions, *scales, *nodes, *roots, *crossings, *helpers, *helper_calls,
        *approximations, *elements, *loops, *launches;
    AmptSlot copies;
    guint instance_count, site_count;
    bool times_kernels;
    GStringChunk *strings;
};

AmptProgram *ampt_program_new(void);

/* A program under one precision vector. */
typedef struct {
    const AmptProgram *program;
    const guint8 *vector;
    guint8 *token; /* for each node, the level that its token is to spell, or AMPT_UNCHANGED */
    guint8 *cast;  /* likewise, of the cast around it */
} AmptRetyped;

enum { AMPT_UNCHANGED = AMPT_LEVEL_COUNT };

AmptRetyped *ampt_retype(const AmptProgram *program, const guint8 *vector);
void ampt_retyped_free(AmptRetyped *retyped);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptRetyped, ampt_retyped_free)

static inline AmptLevel ampt_retyped_choice(const AmptRetyped *retyped, AmptSlot slot)
{
    const int gene = g_array_index(retyped->program->gene_of_slot, int, slot);
    return gene < 0 ? AMPT_DOUBLE : retyped->vector[gene];
}

/* The type that goes with that choice. */
static inline AmptLevel ampt_retyped_level(const AmptRetyped *retyped, AmptSlot slot)
{
    return MIN(ampt_retyped_choice(retyped, slot), AMPT_FLOAT);
}

/* The level of an array's elements. */
static inline AmptLevel ampt_retyped_storage(const AmptRetyped *retyped, AmptSlot slot, bool single)
{
    const AmptLevel choice = ampt_retyped_choice(retyped, slot);
    return choice >= AMPT_HALF ? choice : single ? AMPT_FLOAT : MIN(choice, AMPT_FLOAT);
}

/* The name of the C type for one of those. */
const char *ampt_type_name(AmptLevel level);
