/* Turns a precision vector into edited source. Safe to call from several threads at once. */
#pragma once

#include "ampt/program.h"

typedef struct {
    const char *path; /* relative to the project's folder; owned by the program */
    GString *text;    /* the whole new content */
} AmptEditedFile;

typedef struct {
    GArray *files;  /* of AmptEditedFile; only those that change */
    GString *patch; /* for `patch -p1`; empty for the original vector */
} AmptRewrite;

AmptRewrite *ampt_rewrite(const AmptProgram *program, const guint8 *vector);
void ampt_rewrite_free(AmptRewrite *rewrite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptRewrite, ampt_rewrite_free)
