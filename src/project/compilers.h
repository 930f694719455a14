/* The compile lines of a build, from the spy's log. */
#pragma once

#include "ampt/analysis.h"
#include "ampt/files.h"

typedef struct {
    GPtrArray *lines; /* of AmptCompileLine, in an order that does not depend on the build's timing */
    GPtrArray *links; /* the same for the lines that link, in the build's order; their source is NULL */
} AmptBuildLog;

AmptBuildLog *ampt_build_log_read(const char *path);
void ampt_build_log_free(AmptBuildLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptBuildLog, ampt_build_log_free)

/* Names the line's source and product in the same way in every copy of the project. */
char *ampt_compile_line_key(const AmptCompileLine *line, const char *root);

/* Asks the line's own compiler for every file that it reads, as absolute paths. NULL if it cannot tell. */
char **ampt_compile_line_dependencies(const AmptCompileLine *line);

/* What the line's -o names, or else the compiler's default for an object or a program; absolute. */
char *ampt_compile_line_product(const AmptCompileLine *line);
/* The line without what names or chooses its product, and without its sources. Unless `for_link`, also
 * without its objects and libraries. The words stay the line's. */
GPtrArray *ampt_compile_line_options(const AmptCompileLine *line, bool for_link);

bool ampt_is_source_or_header(const char *path);
