#pragma once

#include "ampt/project.h"
#include "project/document.h"

/* The values of the keys that inputs depend on. All but the first two may be NULL. */
typedef struct {
    AmptNode *build, *run, *generate, *environment;
    AmptNode *drawn, *fixed;
} AmptInputKeys;

/* Gives a placeholder's position among a script's arguments, from 1. */
typedef guint AmptNumbering(gpointer context, const char *name);
/* Turns the placeholders of a command into those arguments. */
char *ampt_script_read(AmptDocument *document, AmptNode *node, const char *command, const char *const *names,
                       AmptNumbering *number, gpointer context);

/* Sets the project's `build_varies`. */
AmptInputs *ampt_inputs_read(AmptDocument *document, const AmptInputKeys *keys, AmptProject *project);
void ampt_inputs_free(AmptInputs *inputs);
