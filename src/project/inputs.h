#pragma once

#include "ampt/project.h"
#include "project/document.h"

/* `drawn` and `fixed` are the values of the keys inputs and fixed-inputs, or NULL. */
AmptInputs *ampt_inputs_read(AmptDocument *document, AmptNode *run, AmptNode *drawn, AmptNode *fixed);
void ampt_inputs_free(AmptInputs *inputs);
