/* The keys of one output. */
#pragma once

#include "ampt/project.h"
#include "project/document.h"

/* `position` is its place among the outputs, and `folder` the project's. */
AmptOutput ampt_output_read(AmptDocument *document, AmptNode *node, guint position, const char *folder);
/* A figure that the program prints: the pattern's last match. */
AmptOutput ampt_output_read_figure(AmptDocument *document, AmptNode *pattern);
void ampt_output_clear(AmptOutput *output);
