/* ampt-call ARGUMENT...: hands its arguments to the resident process that AMPT_SOCKET names, and ends as that
 * says. */
#include "resident/channel.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    const int status = argc > 0 ? ampt_channel_call(argv + 1) : -1;
    return status < 0 ? EXIT_FAILURE : status;
}
