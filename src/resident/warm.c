/* CUDA's front ends spend most of their time on headers that no candidate changes, and have no precompiled
 * headers. A fork at the end of those headers serves the same end. */
#include "resident/warm.h"

#include "resident/channel.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int source = -1;
static bool forked;
static AmptCall call;

static void answer(int status, void *unused)
{
    (void)unused;
    ampt_call_answer(&call, status);
}

/* Returns only in a fork. */
static void serve(void)
{
    const int listener = ampt_channel_listen();
    signal(SIGCHLD, SIG_IGN);
    for (;; ampt_call_close(&call)) {
        if (!ampt_channel_accept(listener, &call)) _exit(EXIT_FAILURE);
        if (fork() == 0) break;
    }
    forked = true;
    signal(SIGCHLD, SIG_DFL);
    /* SIGIO ends the fork if its caller is killed. */
    fcntl(call.connection, F_SETOWN, getpid());
    fcntl(call.connection, F_SETFL, O_ASYNC);
    const off_t position = lseek(source, 0, SEEK_CUR);
    const char *name = getenv(AMPT_WARM_FILE);
    if (!name || !ampt_call_enter(&call) || (source = open(name, O_RDONLY)) < 0 ||
        lseek(source, position, SEEK_SET) != position)
        _exit(EXIT_FAILURE);
    on_exit(answer, NULL);
}

static ssize_t read_source(void *unused, char *buffer, size_t size)
{
    (void)unused;
    const ssize_t count = read(source, buffer, size);
    if (count != 0 || forked) return count;
    serve();
    return read(source, buffer, size);
}

static int seek_source(void *unused, off64_t *position, int origin)
{
    (void)unused;
    *position = lseek(source, *position, origin);
    return *position < 0 ? -1 : 0;
}

FILE *fopen(const char *path, const char *mode)
{
    const char *name = getenv(AMPT_WARM_FILE);
    if (forked || !name || strcmp(path, name) != 0)
        return ((__typeof__(fopen) *)dlsym(RTLD_NEXT, "fopen"))(path, mode);
    source = open(path, O_RDONLY);
    return fopencookie(NULL, mode, (cookie_io_functions_t){.read = read_source, .seek = seek_source});
}
