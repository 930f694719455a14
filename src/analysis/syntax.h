/* The whole program as plain trees, merged over translation units and over the host's and the device's
 * view. Only the import_*.c files, which build it, speak to libclang. */
#pragma once

#include "ampt/analysis.h"
#include "analysis/text.h"

typedef struct Record Record;
typedef struct Function Function;
typedef struct Source Source;
typedef struct Expr Expr;

/* What a type comes down to without its pointers, arrays and references. */
typedef enum {
    LEAF_OTHER,
    LEAF_VOID,
    LEAF_INTEGER,
    LEAF_BOOL,
    LEAF_FLOAT,
    LEAF_DOUBLE,
    LEAF_VECTOR,  /* double2 and its kin */
    LEAF_LIBRARY, /* a class from outside the project */
    LEAF_RECORD,  /* a class of the project */
    LEAF_FUNCTION,
} Leaf;

typedef struct {
    Leaf leaf;
    const char *name; /* of a class */
    Record *record;   /* also where it is a library template's argument */
    guint pointers;
    bool lowers; /* it changes with a level: it has doubles, or it is a pointer to floats or an array of them
                  */
    bool array;  /* anywhere */
    bool decays; /* it is an array */
    bool reference; /* or a const one: */
    bool constant;
} Type;

static inline bool type_is_value(const Type *type, Leaf leaf)
{
    return type->leaf == leaf && !type->pointers && !type->array;
}

static inline bool type_is_floating(const Type *type)
{
    return type_is_value(type, LEAF_FLOAT) || type_is_value(type, LEAF_DOUBLE);
}

static inline bool type_is_single(const Type *type)
{
    return type->lowers && type->leaf == LEAF_FLOAT;
}

static inline bool type_has_doubles(const Type *type)
{
    return type->lowers && type->leaf != LEAF_FLOAT;
}

/* Whether it comes down to numbers whose size follows their level, or to `void`. */
static inline bool type_is_numeric(const Type *type)
{
    return type->leaf == LEAF_DOUBLE || type->leaf == LEAF_VECTOR || type->leaf == LEAF_VOID ||
           type_is_single(type);
}

/* A `void *` may point to doubles, so it is followed like a `double *`. */
static inline bool type_carries(const Type *type)
{
    return type->lowers || (type->leaf == LEAF_VOID && type->pointers);
}

/* Whether a value of this type can be passed on only to the very same type. */
static inline bool type_is_shared(const Type *type)
{
    return type_carries(type) && (!type_is_value(type, LEAF_DOUBLE) || type->reference);
}

/* "double" or a name like "double2" if that is all there is to the type, or else NULL. */
static inline const char *type_plain_name(const Type *type)
{
    if (type->pointers || type->array || type->reference || type->constant) return NULL;
    return type->leaf == LEAF_DOUBLE ? "double" : type->leaf == LEAF_VECTOR ? type->name : NULL;
}

/* Where a type is written. If it comes from a macro, `first` is the use and `spelt` is in the #define. */
typedef struct {
    TokenId first, spelt;
    TokenId name; /* of the declarator, or 0 */
} Written;

typedef enum { DECL_LOCAL, DECL_PARAMETER, DECL_RESULT, DECL_GLOBAL, DECL_FIELD } DeclKind;

typedef struct {
    DeclKind kind;
    const char *name;
    const Type *type;
    TokenId token;
    GSList *written;    /* of Written, one for each declaration; parameters and results use their Source's */
    Function *function; /* for locals, parameters and results */
    Record *record;     /* for fields */
    GSList *values;     /* of Expr: all that is assigned to an integer */
    guint uses;
    double number;
    bool is_number; /* a const global or integer whose value is `number` */
    bool defined;   /* the project defines it, and no header of a library declares it */
    bool addressed; /* `&` is applied to it */
    bool dynamic_shared;
    bool drawn;     /* it is given a random draw or a clock reading */
    TokenId unseen; /* where code without a syntax tree names it */
} Decl;

/* A template parameter that stands for a type with doubles, or a function's that stands for float. */
typedef struct {
    const char *name;
    const Type *type;
    int position; /* among a function template's parameters, or -1 for its class's */
    bool pack;
} TypeParameter;

struct Record {
    const char *name;
    TokenId token;
    GSList *fields;     /* of Decl, in order */
    GSList *bases;      /* of Record */
    GSList *methods;    /* of Function */
    GSList *parameters; /* of TypeParameter */
    bool is_union, is_base, has_constructor;
    bool pinned;
};

typedef struct {
    TokenId first, last, name;
    TokenId top; /* the start of the outermost declaration around it */
    guint order; /* in which the declarations were met */
    Written result;
    Written *parameters;
    guint parameter_count;
    bool definition;
} Declaration;

/* How a function serves callers that hold their data at different levels. */
typedef enum {
    SHARING_SINGLE, /* it does not: their data is tied */
    SHARING_COPIES, /* each call is followed apart, and the text is copied where the edits differ */
    SHARING_GENERIC /* each call is followed apart, but the text gets only edits that suit them all */
} Sharing;

/* The text of a function, or of a template with all its instantiations. */
struct Source {
    const char *name, *qualified_name;
    GSList *declarations; /* of Declaration */
    GSList *functions;    /* of Function */
    GSList *locals;       /* of Decl, parameters included */
    const Declaration *definition;
    bool is_template, is_method;
    const char *rejected; /* why clang does */
    bool left;            /* the project file says to leave it */
    bool uncopied;        /* something speaks against copying its text */
    bool stateful;        /* all its callers must go on sharing its static variables */
    TokenId unseen;
    Sharing sharing;
    guint id; /* among the description's copied functions */
};

struct Function {
    const char *name;
    const char *space; /* the outermost namespace, or "" */
    Source *source;    /* NULL for a library's; a lambda has that of the function around it */
    Record *record;
    Decl **parameters;
    guint parameter_count;
    Decl *result;
    GSList *bodies;          /* of Expr: one for each view */
    GSList *type_parameters; /* of TypeParameter */
    GSList *callees;         /* of Function */
    Declaration *lambda;
    guint calls, size;
    bool kernel, device;
    bool member; /* of a class; a method is one that is not static */
    bool method, constructor, is_virtual, variadic, is_template, declared_outside;
    bool addressed;
    bool overloaded;
    bool twin;            /* another overload differs from it only in precision */
    bool generator;       /* it returns random draws or clock readings */
    bool reached;         /* by timed code */
    bool reached_untimed; /* by host code that is not, such as a check of the result */
    bool listed;          /* its body is out of sight, but the program has it for float too */
    bool visited, active;
};

/* The parameters in order, and then the result. */
static inline Decl *function_part(const Function *function, guint index)
{
    return index < function->parameter_count ? function->parameters[index] : function->result;
}

typedef enum {
    EXPR_OTHER,
    EXPR_STATEMENT,
    EXPR_LOOP,
    EXPR_RANGE_FOR, /* the range, then the body */
    EXPR_RETURN,
    EXPR_DECLARE,    /* `decl`, with its initialiser if it has one */
    EXPR_DESIGNATED, /* a field and its initialiser, in a list or a constructor */
    EXPR_NAME,
    EXPR_MEMBER,
    EXPR_FUNCTION,
    EXPR_THIS,
    EXPR_NUMBER,
    EXPR_STRING,
    EXPR_PAREN,
    EXPR_IMPLICIT,
    EXPR_CAST,
    EXPR_UNARY,
    EXPR_BINARY,
    EXPR_ASSIGN,
    EXPR_COMPOUND,
    EXPR_CHOICE,
    EXPR_INDEX,
    EXPR_CALL, /* its children are the arguments */
    EXPR_NEW,
    EXPR_DELETE,
    EXPR_SIZEOF,
    EXPR_LIST,
    EXPR_LAMBDA,
} ExprKind;

struct Expr {
    ExprKind kind;
    const Type *type;
    Expr *child, *next, *parent;
    const char *name; /* of an operator, or of what is named */
    Decl *decl;
    Function *function;
    Expr *callee, *object, *launch; /* of a call */
    const Type *named_type;         /* that a sizeof or a temporary names */
    double number;
    TokenId first, last; /* as far as they lie outside #defines */
    TokenId spelt;       /* the first token, which may be in a #define */
    TokenId word;        /* its name or literal, likewise */
    guint marks;
    bool whole;     /* [first, last] is this expression and no other, so it can be wrapped */
    bool is_number; /* `number` is its value */
    bool drawn;
};

typedef struct {
    const Type *type;
    TokenId first, name, end; /* of its statement; `end` is the semicolon */
    TokenId scope, scope_end; /* the function or class that it belongs to, or 0 */
    const char *class;
    bool alone; /* the statement declares nothing else, and no macro brings it */
    guint twin; /* its AmptDefinition, counted from 1, once it has one */
} Alias;

typedef struct {
    Text text;
    GPtrArray *functions, *sources, *records; /* in the order found */
    GPtrArray *globals;                       /* of Decl, with fields */
    GPtrArray *initialisers;                  /* of Expr, for those */
    GHashTable *aliases;                      /* name -> GSList of Alias */
    GHashTable *outside_types; /* name -> plain type, from -D options and from libraries' headers */
    GHashTable *templates;     /* the names of the project's class templates */
    GHashTable *specialised;   /* the names of templates that have a version for one type */
    GHashTable *listed; /* of those that work for float, but whose signature is repeated for given types */
    GHashTable *library_names; /* of functions */
    GPtrArray *memory;
} Syntax;

Syntax *syntax_new(void);
void syntax_free(Syntax *syntax);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Syntax, syntax_free)

/* Zeroed memory, list cells and strings that last as long as the syntax. */
void *syntax_alloc(Syntax *syntax, size_t size);
void syntax_append(Syntax *syntax, GSList **list, void *item);
void syntax_prepend(Syntax *syntax, GSList **list, void *item);
const char *syntax_string(Syntax *syntax, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds to the list that `table` holds under `name`. */
void syntax_index(Syntax *syntax, GHashTable *table, const char *name, void *item);

static inline bool expr_is_double(const Expr *expr)
{
    return type_is_value(expr->type, LEAF_DOUBLE);
}

/* Without parentheses and implicit conversions; expr_bare also drops written casts. */
Expr *expr_plain(Expr *expr);
Expr *expr_bare(Expr *expr);
Expr *expr_child(const Expr *expr, guint index);

/* Calls `visit` on every node of the tree, children first. */
void expr_walk(Expr *expr, void (*visit)(Expr *, void *), void *data);

bool name_matches(char **patterns, const char *name);

/* import_unit.c */
bool syntax_import(Syntax *syntax, const AmptAnalysisRequest *request, GError **error);

/* unseen.c: marks what is named by code that has no syntax tree. */
void syntax_mark_unseen(Syntax *syntax);

/* templates.c: fills `specialised` and `listed`. */
void syntax_mark_templates(Syntax *syntax);

/* inputs.c: marks the functions and expressions that draw random numbers or read a clock. */
void syntax_mark_draws(Syntax *syntax);

/* callgraph.c: finds what is timed, what is overloaded and how each function is shared. */
void syntax_link(Syntax *syntax, bool kernels_only);
