/* Follows doubles through the syntax: gives each written type a slot, ties the slots that must agree, pins
 * those that cannot change, and records the double expressions. */
#pragma once

#include "analysis/syntax.h"
#include "program/description.h"

/* The best name among tied slots becomes the gene's. */
typedef enum { RANK_NONE, RANK_HELPER, RANK_VARIABLE, RANK_ALLOCATED, RANK_GLOBAL } Rank;

typedef enum {
    SLOT_TIMED = 1 << 0,   /* timed code uses it */
    SLOT_DOUBLES = 1 << 1, /* it is more than a `void *` */
    SLOT_STORAGE = 1 << 2, /* an array, a pointer or a container */
    SLOT_MEMORY = 1 << 3,  /* not kept in registers, so its values are loaded */
    SLOT_DEVICE = 1 << 4,  /* the host may not be able to read it */
    SLOT_MANAGED = 1 << 5,
    SLOT_LISTED = 1 << 6, /* worth listing as pinned although timed code does not use it */
    SLOT_FAST = 1 << 7,   /* it is a double call that has an approximation */
    SLOT_SINGLE = 1 << 8, /* it is float in the original */
    SLOT_WIDE = 1 << 9,   /* it cannot be stored in 16 bits */
    /* The rest are for a division or a float call, whose only other level is `fast`. */
    SLOT_APPROXIMATED = 1 << 10,
    SLOT_EXACT = 1 << 11,      /* some instance of its function cannot take the edit */
    SLOT_BY_INTEGER = 1 << 12, /* the kinds of divisor that instances have, which need different edits */
    SLOT_BY_REAL = 1 << 13,
} SlotFlags;

/* But for `parent`, these hold for a whole set of tied slots and are kept at its root. */
typedef struct {
    AmptSlot parent;
    SlotFlags flags;
    const char *pin;
    TokenId pinned_at;
    Rank rank;
    AmptGeneKind kind;
    const char *name, *function;
    TokenId token;
} Slot;

/* A function as one call sees it, or as all do. */
typedef struct Instance Instance;
struct Instance {
    Function *function;
    Instance *caller;
    AmptInstance id;      /* 0 unless the function can be copied */
    AmptSlot self;        /* of the object, in a class template */
    AmptSlot size;        /* the level at which the result counts bytes, if size_is_returned() */
    AmptSlot *arguments;  /* for each of the function's type parameters */
    guint anchored;       /* a bit for each of those that the signature keeps */
    GHashTable *slots;    /* Decl -> slot */
    GHashTable *words;    /* the tokens that have become words */
    GHashTable *measures; /* sizeof Expr -> Measure */
    GSList *calls;        /* of Call */
    guint body;           /* its position among the instances */
    bool reached;
    bool launch_fixed; /* a kernel with a launch that cannot be edited */
};

typedef struct {
    const Instance *callee;
    double rounds;
} Call;

typedef struct {
    Syntax *syntax;
    const Text *text;
    const AmptAnalysisRequest *request;
    AmptProgram *program;
    GArray *slots;
    GHashTable *shared_slots; /* Decl -> slot, for what belongs to no instance */
    GHashTable *word_at;      /* instance and offset -> index of the word, from 1 */
    GHashTable *last_word;    /* instance and first token of a declaration -> likewise */
    GHashTable *sites;        /* instance and token -> AmptNode.site */
    GHashTable *kept_tokens;  /* that some expression needs to stay double */
    GHashTable *token_slots;  /* token -> slot */
    GPtrArray *instances;
    GHashTable *instances_of; /* Function -> GSList of Instance, the newest first */
    GHashTable *call_sites;   /* caller, token and callee -> Instance */
    GArray *owners;           /* of Owned */
    GPtrArray *measures;
    GArray *loads;      /* of Load */
    TokenId first_copy; /* that the GPU could convert */

    Instance *instance; /* being walked; for initialisers, one without a function */
    Function *function; /* its function, or a lambda in it */
    bool timed;
    double rounds; /* of the loops around what is being walked */
} Flow;

/* A slot that an instance made for a token. */
typedef struct {
    TokenId token;
    AmptSlot slot;
    const Instance *instance;
    bool timed;
} Owned;

/* A value that an operation could take at another level than its own. */
typedef struct {
    guint node;
    const Source *source;
    const char *name;
    TokenId token;
    bool element;
} Load;

/* slots.c */
AmptSlot slot_new(Flow *flow);
/* For a value of that type; 0 if it carries none. */
AmptSlot slot_for_type(Flow *flow, const Type *type);
bool slot_is_single(const Flow *flow, AmptSlot slot);
/* Rules out 16 bits, which pins an array of floats. */
void slot_keep_wide(Flow *flow, AmptSlot slot, const char *reason, TokenId at);
bool slot_can_narrow(const Flow *flow, AmptSlot slot);
Slot *slot_root(const Flow *flow, AmptSlot slot);
AmptSlot slot_find(const Flow *flow, AmptSlot slot);
void slot_tie(Flow *flow, AmptSlot first, AmptSlot second, TokenId at);
void slot_pin(Flow *flow, AmptSlot slot, const char *reason, TokenId at);
void slot_mark(Flow *flow, AmptSlot slot, SlotFlags flags);
void slot_name(Flow *flow, AmptSlot slot, Rank rank, AmptGeneKind kind, const char *name, TokenId token);

/* A slot for a gene that a token stands for. Other instances of the function may come to share it. */
AmptSlot slot_for_token(Flow *flow, AmptGeneKind kind, const char *name, TokenId token);
/* One that all instances share from the start. */
AmptSlot slot_at_token(Flow *flow, TokenId token);
AmptSlot slot_of(Flow *flow, const Decl *decl);
void record_pin(Flow *flow, Record *record, const char *reason, TokenId at);

/* places.c: where the text can be edited. */
AmptSpan flow_span(const Flow *flow, TokenId first, TokenId last);
bool flow_can_edit(const Flow *flow, TokenId token);
bool flow_can_wrap(const Flow *flow, const Expr *expr);
bool flow_can_rename(const Flow *flow, const Expr *call);
AmptInstance flow_owner(const Flow *flow, TokenId token);
guint flow_top(const Flow *flow);
guint flow_file_top(const Text *text, const TextFile *file);
/* Of the original text; it lasts as long as the syntax. */
const char *flow_source(const Flow *flow, TokenId first, TokenId last);
/* A copy that lasts as long as the program. */
const char *flow_keep(const Flow *flow, const char *string);
void *flow_key(guint high, guint low);

/* spelling.c: the words that make a written type double. */
enum { MOST_WORDS = 8 };

typedef struct {
    TokenId first, last;
    const char *high, *low;
    AmptSlot written;
    guint twin; /* as in AmptWord */
    bool single;
} Word;

typedef struct {
    Word words[MOST_WORDS];
    guint count;
    AmptSlot follows; /* a template argument that the type holds other than as a word */
    guint parameters; /* a bit for each type parameter that it names */
    const char *problem;
    bool deduced;
    TokenId first, end; /* of the tokens that were read */
} Spelling;

Spelling spelling_of_tokens(Flow *flow, TokenId first, TokenId end, TokenId use);
/* Finds the words for float instead. */
Spelling spelling_of_singles(Flow *flow, TokenId first, TokenId end, TokenId use);
Spelling spelling_of_declaration(Flow *flow, const Written *written, const Type *type);
Spelling spelling_of_result(Flow *flow, const Declaration *declaration, const Type *type);
Spelling spelling_of_expr(Flow *flow, const Expr *expr);
bool spelling_is_empty(const Spelling *spelling);

/* words.c */
void words_add(Flow *flow, AmptWord word, TokenId token);
void words_bind(Flow *flow, const Spelling *spelling, AmptSlot slot);

/* Keeps the type parameters as they are written, and so gives the slot their level. */
void words_follow(Flow *flow, const Spelling *spelling, AmptSlot slot);

/* Binds the written types of a variable or field, and returns whether its type is deduced. */
bool words_declare(Flow *flow, const Decl *decl);

/* Keeps a type parameter double wherever the walk of an instance has not met it. */
void words_keep_unmet_parameters(Flow *flow);

/* Gives the instances of a function one gene for each token, where their callers leave them free. */
void words_share(Flow *flow);

/* walk.c: returns the slot of what an expression names or points to, or 0. */
AmptSlot walk(Flow *flow, Expr *expr);
void walk_for_effect(Flow *flow, Expr *expr);

/* As walk(), but an element of an array of floats has that array's slot too. */
AmptSlot walk_place(Flow *flow, Expr *expr);

/* Hands a value to code that needs it as it is. */
void walk_escaping(Flow *flow, Expr *expr, const char *reason);

/* Stores a value in something of type `type`. If `exact`, no implicit conversion may be needed. */
void walk_into(Flow *flow, Expr *expr, const Type *type, AmptSlot slot, bool exact);
AmptSlot walk_field(Flow *flow, const Decl *field, AmptSlot object);

/* conversions.c */
bool expr_is_null(const Flow *flow, Expr *expr);
AmptSlot walk_conversion(Flow *flow, Expr *expr);
void walk_list(Flow *flow, Expr *list, const Type *type, AmptSlot slot);

/* values.c: returns the node of an expression of type double. */
guint value_of(Flow *flow, Expr *expr);
AmptNode *value_node(const Flow *flow, guint node);
guint value_operand(Flow *flow, Expr *expr);
guint value_combine(Flow *flow, AmptNodeKind kind, const Expr *expr, const guint *operands, guint count);
void value_hold(Flow *flow, guint node, AmptSlot slot, TokenId at);
void value_use(Flow *flow, guint node, AmptSlot wanted);
void value_set_token(Flow *flow, guint node, TokenId first, TokenId last, const char *lowered);
void value_compare(Flow *flow, Expr *expr);
AmptSlot value_update(Flow *flow, Expr *expr);
void value_finish(Flow *flow);

/* math.c */
bool math_is_library(const Expr *call);
bool math_knows(const Expr *call);

/* Returns the first token of the function's name with its namespaces, or 0 if it cannot be replaced. */
TokenId math_name_start(const Flow *flow, const Expr *call);
AmptWork math_work(const char *name);
guint math_call(Flow *flow, Expr *call);

/* approximations.c: notes the expression if it is a division or a float call. */
void approximate(Flow *flow, const Expr *expr);

/* Returns the function's name at the level `fast`, or NULL. */
const char *approximate_double_call(Flow *flow, const Expr *call, AmptSlot slot);

/* elements.c: notes how an element of an array is used. */
void element_note(Flow *flow, const Expr *element, AmptSlot array);

/* loops.c: what can be packed. */
void loops_note_launch(Flow *flow, const Expr *call, Instance *kernel);
void loops_find(Flow *flow);

/* calls.c */
AmptSlot walk_call(Flow *flow, Expr *call);
AmptSlot walk_size_call(Flow *flow, Expr *call);
AmptSlot walk_function_address(Flow *flow, const Expr *name);
void walk_lambda(Flow *flow, Expr *lambda);

/* instances.c */
Instance *instance_for_call(Flow *flow, Function *function, TokenId site);
AmptSlot instance_slot(Flow *flow, Instance *instance, const Decl *decl);
void instance_bind_signature(Flow *flow, Function *function);
void instance_pin_signature(Flow *flow, Instance *instance, const Function *function, const char *reason,
                            TokenId at);
bool instance_follows_argument(const Flow *flow, const Instance *instance, AmptSlot slot);
bool flow_selects(const Flow *flow, const Function *function);
void walk_program(Flow *flow);
void instance_visit(Flow *flow, Instance *instance, void (*visit)(Flow *flow));

/* library.c */
AmptSlot library_call(Flow *flow, Expr *call);

/* memory.c: each returns whether it knows the function and has walked the call. */
bool memory_call(Flow *flow, Expr *call, AmptSlot *result);
bool memory_allocation(Flow *flow, Expr *call, const Type *type, AmptSlot *result);
Expr *memory_untyped(Expr *pointer);
bool memory_holds_values(const Type *pointer);
bool memory_is_allocator(const Function *function);

/* boundary.c */
bool boundary_call(Flow *flow, Expr *call);
bool boundary_copy(Flow *flow, Expr *call, AmptSlot to, AmptSlot from, AmptSlot *wire);
void boundary_finish(Flow *flow);
/* Once all slots are tied. */
void boundary_offer_converter(Flow *flow);

/* sizes.c */
void size_walk(Flow *flow, Expr *size);

/* Walks an operation whose result is the same at every level, such as sizeof a / sizeof a[0], if it is one.
 */
bool size_cancels(Flow *flow, Expr *operation);

/* Whether a template's function only returns a count of bytes, as a container's bytes() does. */
bool size_is_returned(const Function *function);

/* Makes a count of bytes fit values at `slot`'s level. If it is `exact`, it must not be left too large. */
void size_fit(Flow *flow, Expr *count, AmptSlot slot, bool exact);

/* Does so only if the count has a sizeof as a factor, and returns whether it has. */
bool size_fit_factor(Flow *flow, Expr *count, AmptSlot slot);
bool size_counts_records(Flow *flow, Expr *count, const Record *record);
void size_finish(Flow *flow);

/* frequency.c: guesses at how often code runs. */
void frequency_walk_loop(Flow *flow, const Expr *loop, Expr *first_part);
void frequency_note_call(Flow *flow, const Instance *callee);
void frequency_finish(Flow *flow);

/* irregularity.c: `met` keeps a template's instantiations from noting one place twice. */
void flow_note_irregularity(Flow *flow, const Function *function, GHashTable *met);

/* genes.c and notes.c */
bool slot_can_lower(const Flow *flow, AmptSlot slot); /* from double to float */
void flow_make_genes(Flow *flow);
void flow_make_notes(Flow *flow);
void flow_add_remark(const Flow *flow, GArray *remarks, const char *name, TokenId token, const char *reason);
