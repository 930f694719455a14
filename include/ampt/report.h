/* Text and JSON for people and scripts. */
#pragma once

#include "ampt/archive.h"

char *ampt_report_analysis_text(const AmptProgram *program);
char *ampt_report_analysis_json(const AmptProgram *program);
/* The static count of a vector's work, as JSON. */
char *ampt_report_work_json(const AmptProgram *program, const guint8 *vector);

/* These report the latest verdict, or "incomplete" and an empty patch if there is none. */
char *ampt_report_result_json(const AmptHistory *history, const char *folder);
char *ampt_report_patch(const AmptHistory *history);
char *ampt_report_summary(const AmptHistory *history, const char *folder);
char *ampt_report_html(const AmptArchive *archive, const char *folder);

/* The patch, after a line that says whether it has been validated. */
char *ampt_report_point(const AmptHistory *history, const AmptPatchRow *point, const char *folder);

/* Fails if the last sweep misses the pass rate that it asked for. */
bool ampt_report_check_sweep(const AmptHistory *history, GError **error);
