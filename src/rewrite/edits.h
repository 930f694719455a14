/* The steps from a retyped program to new text. */
#pragma once

#include "program/description.h"

/* Where several edits begin at one offset, they come in this order. */
typedef enum { EDIT_CLOSE, EDIT_INSERT, EDIT_OPEN, EDIT_REPLACE } EditRole;

typedef struct {
    AmptSpan span; /* what it replaces, often nothing */
    const char *text;
    EditRole role;
    guint width; /* of what a bracket encloses, so that brackets nest */
} Edit;

typedef struct {
    const AmptProgram *program;
    const AmptRetyped *retyped;
    GArray **edits; /* of Edit, for each instance; NULL until it has one */
    GStringChunk *strings;
    guint *support; /* of Support, for each file */
} Editor;

/* edits.c */
GArray *editor_edits(Editor *editor, AmptInstance instance);
void editor_add(Editor *editor, AmptInstance instance, AmptSpan span, EditRole role, const char *text);
const char *editor_string(Editor *editor, const char *format, ...) G_GNUC_PRINTF(2, 3);
const AmptFile *editor_file_at(const Editor *editor, guint offset);

/* "\r\n" or "\n", as the file at `offset` has it. */
const char *editor_line_end(const Editor *editor, guint offset);

/* Inserts whole lines at `top`, set off by blank ones, and if `first` above any others. It changes `code`. */
void editor_define(Editor *editor, const AmptFile *file, guint top, GString *code, bool first);

/* Sorts the edits, and drops those that stand twice. */
void edits_normalise(GArray *edits);

/* Appends the text of `span` with those of the sorted `edits` applied that lie within it. */
void edits_apply(GString *out, const char *text, AmptSpan span, const Edit *edits, guint count);

/* levels.c: types, literals, casts and byte counts. */
void edit_levels(Editor *editor);

/* wrappers.c: the calls that convert a buffer, and the functions that they call. */
void edit_crossings(Editor *editor);

/* approximations.c: the calls and divisions that are `fast`, and the functions that they call. */
void edit_approximations(Editor *editor);

/* packing.c: the loops over arrays that are stored in 16 bits, and their kernels' launches. */
void edit_loops(Editor *editor);

/* support.c: what a file gets at its top, if its edits need it. */
typedef enum {
    SUPPORT_HALF = 1,
    SUPPORT_BFLOAT16 = 2,
    SUPPORT_PACKED = 4,
    SUPPORT_PAIRS = 8,
    SUPPORT_CONVERTER = 16
} Support;
void editor_need(Editor *editor, guint offset, Support support);
/* The level's type, for an edit at that offset. */
const char *editor_type(Editor *editor, guint offset, AmptLevel level);
void edit_support(Editor *editor);

/* copies.c: moves the edits of every instance to instance 0, with copies of helpers where they differ. */
void edit_helpers(Editor *editor);

/* patch.c: appends the unified diff of one file. */
void patch_append_file(GString *patch, const char *text, const AmptFile *file, const Edit *edits,
                       guint count);
