#pragma once

#include "ampt/history.h"

/* Writes the first `size` bytes of the journal as tables, durably and all at once. */
bool ampt_hdf5_write(const char *path, int journal, guint64 size, GError **error);

/* Of the file's copy of the journal; 0 if it has none. */
guint64 ampt_hdf5_journal_size(const char *path);
/* Writes that copy to `fd`, from byte `start` on. */
bool ampt_hdf5_copy_journal(const char *path, guint64 start, int fd, GError **error);
