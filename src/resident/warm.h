/* With libampt-warm.so preloaded, a compiler reads the file that this variable names, and then waits. For
 * each call, a fork of it goes on with the file of that name in the caller's folder, which must begin the
 * same. */
#pragma once

#define AMPT_WARM_FILE "AMPT_WARM_FILE"
