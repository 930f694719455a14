/* The space of inputs, as inputs.c reads it and draw.c takes from it. */
#pragma once

#include "ampt/project.h"

/* One placeholder. */
typedef struct {
    char *name;
    GPtrArray *values; /* a list; NULL for a range */
    double min, max;
    bool whole;
    bool in_build;
} AmptDimension;

struct AmptInputs {
    char *build, *run, *generate;       /* as they are written; the last may be NULL */
    char *run_script, *generate_script; /* with "${N}" for the Nth dimension */
    GPtrArray *environment;             /* "NAME=value", with placeholders */
    GArray *dimensions;
    guint fixed_sets; /* if not 0, input N takes the Nth value of every dimension */
};

/* The name in the "{name}" that `at` starts with, or NULL. "${name}" is the shell's. */
char *ampt_placeholder_at(const char *text, const char *at);
