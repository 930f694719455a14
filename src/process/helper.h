/* What the tuner and its helper process agree on.
 *
 * A request is one packet on the control socket, with a reply socket attached. The reply is an AmptExit.
 * An AmptUsage on the reply socket replaces the limits. Closing the reply socket cancels the command, and
 * closing the control socket ends the helper. */
#pragma once

#include "ampt/process.h"

#include <sys/socket.h>

/* argv, environment additions, directory, stdout, stderr, time-out, limits */
#define REQUEST_TYPE "(aayaayayayaydttt)"
#define REQUEST_FORMAT "(^aay^aay^ay^ay^aydttt)"

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} AttachedSocket;

G_GNUC_NORETURN void ampt_helper_serve(int control, const char *scratch);
