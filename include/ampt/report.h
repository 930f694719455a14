/* Text and JSON for people and scripts. Every function returns a new string. */
#pragma once

#include "ampt/program.h"

char *ampt_report_analysis_text(const AmptProgram *program);
char *ampt_report_analysis_json(const AmptProgram *program);
