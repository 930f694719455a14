/* How a short-lived command hands its work to a resident process: over a Unix socket go its standard streams,
 * its folder, its arguments and its environment, and back comes an exit status. */
#pragma once

#include <stdbool.h>

/* The variable that names the socket, for both sides. Its folder must be private. */
#define AMPT_SOCKET "AMPT_SOCKET"

typedef struct {
    int connection;
    int files[4]; /* standard input, output and error, and the folder */
    int argc;
    char **argv, **environment;
    char *strings;
} AmptCall;

/* The socket's file appears only once it takes calls. Returns -1 on failure. */
int ampt_channel_listen(void);
/* Waits for a call. */
bool ampt_channel_accept(int listener, AmptCall *call);
/* Makes the caller's streams and folder this process's own. */
bool ampt_call_enter(const AmptCall *call);
void ampt_call_answer(const AmptCall *call, int status);
/* The caller goes on once every process has done this or has ended. */
void ampt_call_close(AmptCall *call);

/* The other side. Returns the status, or -1 if there was none. */
int ampt_channel_call(char **argv);
