/* The host's or one architecture's view of a CUDA source: nvcc's step that preprocesses it, and the front end
 * that reads the result. Both skip the system headers that the source begins with, its lead. */
#pragma once

#include "replay/steps.h"

/* Stands in the front end's input between the lead and the rest. */
#define AMPT_END_OF_LEAD "typedef int ampt_end_of_lead;"

/* Where a source is compiled. */
typedef struct {
    const char *original_root,
        *root;             /* the project's copies: the one that the steps name, and the one to read */
    const char *directory; /* the compiler's, in the original's copy */
    const char *folder;    /* for the files between the steps */
    char **environment;
} AmptPlace;

/* Runs a step whose files are all in the folder. */
bool ampt_place_run(const AmptPlace *place, char **argv, GError **error);
/* Runs a step that reads the project. */
bool ampt_place_run_on_source(const AmptPlace *place, char **argv, GError **error);

typedef struct AmptView AmptView;

/* The front end names its files relative to the folder. The place is the original's, and its folder stays the
 * view's. */
AmptView *ampt_view_new(char **preprocess, char **front_end, const AmptPlace *place, GError **error);
void ampt_view_free(AmptView *view);

/* Does the work of both steps. */
bool ampt_view_translate(const AmptView *view, const AmptPlace *place, GError **error);
