/* Turns a precision vector into edited source. Safe to call from several threads at once. */
#pragma once

#include "ampt/program.h"

typedef struct {
    const char *path; /* relative to the project's folder; owned by the program */
    GString *text;    /* the whole new content */
    GArray *edits;    /* where they lie in the old one */
} AmptEditedFile;

/* Replaces bytes of a file's old content. */
typedef struct {
    guint begin, end;
    char *text;
} AmptSplice;

/* An array of AmptSplice that owns their texts. */
GArray *ampt_splices_new(void);
/* The new content with the splices, which are in order, made too. NULL if one would replace an edit. */
GString *ampt_edited_file_splice(const AmptEditedFile *file, const GArray *splices);

typedef struct {
    GArray *files;  /* of AmptEditedFile; only those that change */
    GString *patch; /* for `patch -p1`; empty for the original vector */
} AmptRewrite;

AmptRewrite *ampt_rewrite(const AmptProgram *program, const guint8 *vector);
void ampt_rewrite_free(AmptRewrite *rewrite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptRewrite, ampt_rewrite_free)
