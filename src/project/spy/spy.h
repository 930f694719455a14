/* The spy appends one record for each compiler that starts to the file that this variable names. A record is
 * a list of NUL-terminated strings: their number, the working folder, the compiler, and its arguments. */
#pragma once

#define AMPT_SPY_LOG "AMPT_COMPILER_LOG"
