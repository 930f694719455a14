/* Text and JSON for people and scripts. Every function returns a new string. */
#pragma once

#include "ampt/history.h"

char *ampt_report_analysis_text(const AmptProgram *program);
char *ampt_report_analysis_json(const AmptProgram *program);
/* The static count of a vector's work, as JSON. */
char *ampt_report_work_json(const AmptProgram *program, const guint8 *vector);

/* These report the latest verdict, or "incomplete" and an empty patch if there is none. */
char *ampt_report_result_json(const AmptHistory *history);
char *ampt_report_patch(const AmptHistory *history);
char *ampt_report_summary(const AmptHistory *history, const char *folder);
