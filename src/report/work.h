/* The static count of a program's work, for each kernel or for the whole. */
#pragma once

#include "ampt/program.h"
#include "report/json.h"

/* A NULL vector is the original. */
json_t *ampt_work_json(const AmptProgram *program, const guint8 *vector);
void ampt_work_append_text(GString *text, const AmptProgram *program);
