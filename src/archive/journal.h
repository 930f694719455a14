/* The journal is a line that names its format, then one checksummed frame for each row. */
#pragma once

#include "ampt/history.h"

extern const char ampt_journal_signature[];

/* Appends a row's frame, and returns the row as a replay will give it. */
gpointer ampt_journal_frame(GByteArray *bytes, AmptTable table, gconstpointer row);

/* Takes the row. `position` is where its frame begins. */
typedef void AmptJournalVisitor(AmptTable table, gpointer row, guint64 position, gpointer context);

/* Visits the whole frames among the first `size` bytes, and returns where they end: 0 without the signature,
 * and -1, with errno, if the file cannot be read. */
gint64 ampt_journal_replay(int fd, guint64 size, AmptJournalVisitor *visit, gpointer context);

/* A kill can only tear the last frame. Anything else is damage, and cutting there would lose results. */
bool ampt_journal_is_torn_end(int fd, guint64 size, guint64 sound);

/* NULL if no whole frame begins there. */
gpointer ampt_journal_fetch(int fd, guint64 size, guint64 position);
