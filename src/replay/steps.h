/* Commands as lists of words. */
#pragma once

#include "project/original.h"

/* What nvcc would run for a command line. */
typedef struct {
    GPtrArray *steps; /* of char ** */
    char **environment;
} AmptRecipe;

/* The steps keep their files in `folder`, which must exist. */
bool ampt_recipe_ask(AmptRecipe *recipe, char **argv, const char *directory, const char *folder,
                     GError **error);
void ampt_recipe_clear(AmptRecipe *recipe);

/* The command at a low priority, so that the program under test never waits for a core. */
char **ampt_step_in_background(char **argv);
/* Runs it that way. */
bool ampt_step_run(char **argv, const char *directory, char **environment, const char *log, GError **error);

bool ampt_is_nvcc(const AmptCompileLine *line);

/* Each of these takes over `words`, and returns the result. */
char **ampt_words_append(char **words, const char *const *more);
/* Replaces a text wherever it stands in a word. */
char **ampt_words_replace(char **words, const char *from, const char *to);
/* Drops each word that matches the glob, and `operands` words after it. */
char **ampt_words_drop(char **words, const char *glob, guint operands);

/* The first word that matches the glob, or with `offset` 1 the word after it; NULL if there is none. */
const char *ampt_words_find(char **words, const char *glob, guint offset);

/* The line's options; see ampt_compile_line_options. */
char **ampt_words_of_line(const AmptCompileLine *line, bool for_link);
