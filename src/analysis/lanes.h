/* Whether the body of a loop over elements can run for several neighbouring ones together. */
#pragma once

#include "analysis/flow.h"

/* An array of which the body takes one element in each round, always the next. */
typedef struct {
    const Decl *decl;
    const char *offset; /* of its first element, or "" */
    bool reads, writes;
    guint depth; /* the fewest conditions around an access. With none, all the elements exist */
    bool refused;
} Lane;

typedef struct {
    const Flow *flow;
    const Decl *index;
    bool serial;         /* one thread runs all the rounds, in order */
    GHashTable *varying; /* the variables from before the loop that differ between threads */
    GArray *lanes;
    GHashTable *locals; /* of the body */
} Body;

/* lanes.c. A body is a statement and those that follow it. */

/* Whether the expression has no effect, and is the same for all threads that share the loop. */
bool body_is_uniform(const Body *body, const Expr *expr);
/* Whether it has no effect. */
bool body_is_pure(const Body *body, const Expr *expr);
/* Fills `lanes` and `locals`, and returns whether packing keeps the loop's meaning. */
bool body_find_lanes(Body *body, const Expr *first);
const Lane *body_lane(const Body *body, const Decl *decl);

/* pairs.c: the body's statements for two elements at once, each after `indent`, or NULL. */
char *body_for_pairs(const Body *body, const Expr *first, const char *indent);
