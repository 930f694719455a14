/* Copies of a project's folder. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each adds what the target lacks. */
typedef enum {
    AMPT_COPY_SOURCES,  /* everything but objects, libraries and executables */
    AMPT_COPY_PRODUCTS, /* only those, dated so that any build takes them for stale */
    AMPT_COPY_FOR_RUN,  /* everything, with links in place of code and of large files */
} AmptCopyKind;

typedef struct {
    AmptCopyKind kind;
    const char *from, *to;       /* canonical */
    const char *const *left_out; /* paths relative to `from`, or NULL */
    GPtrArray *copied; /* if not NULL, receives the relative paths of the files outside build trees */
    /* Likewise relative, or NULL: all that is to be in the copy, and of that what is only linked to. */
    const char *const *only, *const *linked;
} AmptCopy;

bool ampt_tree_copy(const AmptCopy *copy, GError **error);

/* Replaces the path `from`, wherever it stands whole in `text`. */
char *ampt_replace_path(const char *text, const char *from, const char *to);
