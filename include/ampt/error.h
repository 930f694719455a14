/* The kinds of failure. Each one's value is the exit status that it ends the command with. */
#pragma once

#include <glib.h>

#define AMPT_ERROR g_quark_from_static_string("ampt-error")

typedef enum {
    AMPT_ERROR_USAGE = 2,
    AMPT_ERROR_PROJECT = 3,
    AMPT_ERROR_BUILD = 4,
    AMPT_ERROR_ANALYSIS = 5,
} AmptError;
