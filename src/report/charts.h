/* The report's sections with pictures. Each is left out if there is nothing to show. */
#pragma once

#include "report/course.h"

void ampt_chart_front(GString *page, const AmptCourse *course, const char *folder);
void ampt_chart_progress(GString *page, const AmptCourse *course);
void ampt_chart_errors(GString *page, const AmptHistory *history);
void ampt_chart_trend(GString *page, const AmptHistory *history);
