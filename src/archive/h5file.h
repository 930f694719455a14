#pragma once

#include "ampt/history.h"

enum { AMPT_FORMAT_VERSION = 1 };

/* The file holds a copy of the journal as well, so that it alone is enough to report from or to resume. */
bool ampt_hdf5_write(const char *path, const AmptHistory *history, const GByteArray *journal, GError **error);
/* Empty if the file cannot be read. */
GByteArray *ampt_hdf5_read_journal(const char *path);
