/* A history on disk. Every row goes to a checksummed journal at once, and a thread writes archive.h5 whole
 * from time to time and puts it in place by a rename, so a kill at any moment leaves both readable. */
#pragma once

#include "ampt/history.h"

typedef struct AmptArchive AmptArchive;

/* Creates the folder if need be, and keeps other jobs out until it is closed or this process dies.
 * An existing archive is not changed before the first append. */
AmptArchive *ampt_archive_open(const char *folder, GError **error);
void ampt_archive_close(AmptArchive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptArchive, ampt_archive_close)

const AmptHistory *ampt_archive_history(const AmptArchive *archive);

typedef void AmptEvaluationVisitor(const AmptEvaluation *evaluation, gpointer context);
/* Reads them all again, in their order. */
void ampt_archive_scan(const AmptArchive *archive, AmptEvaluationVisitor *visit, gpointer context);

/* Adds a copy of the row. The rows before the setup's count only once that has been added too. */
bool ampt_archive_append(AmptArchive *archive, AmptTable table, gconstpointer row, GError **error);
/* Brings archive.h5 up to date. */
bool ampt_archive_publish(AmptArchive *archive, GError **error);

/* Only for reading, which works while a job is running too. */
AmptArchive *ampt_archive_read(const char *folder, GError **error);
/* Fails unless a job has used the folder. */
bool ampt_archive_require(const char *folder, GError **error);

/* Appends the values of a program's HDF5 output: of one dataset, or for NULL of every floating-point one. */
bool ampt_hdf5_read_values(const char *path, const char *dataset, GArray *values, GError **error);
