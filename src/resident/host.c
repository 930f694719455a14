/* Runs one program after another in one process, each as if it were the first. */
#include "resident/host.h"

#include "project/seed/seed.h"
#include "resident/channel.h"
#include "resident/guest.h"
#include "timer/trace.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <locale.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A host retires once its guests have leaked this much. */
enum { MOST_GROWTH_KB = 128 * 1024, MOST_LEAKED_FILES = 200 };

typedef int Main(int argc, char **argv, char **environment);

static jmp_buf departure;
static _Thread_local bool in_main;
static int exit_status;

void exit(int status)
{
    exit_status = status;
    if (in_main) longjmp(departure, 1);
    ((__typeof__(exit) *)dlsym(RTLD_NEXT, "exit"))(status);
    abort();
}

static int run_main(Main *guest_main, const AmptCall *call)
{
    in_main = true;
    if (!setjmp(departure)) exit_status = guest_main(call->argc, call->argv, call->environment);
    in_main = false;
    return exit_status & UCHAR_MAX;
}

static void reset_c_library(void)
{
    __fpurge(stdin);
    clearerr(stdin);
    clearerr(stdout);
    clearerr(stderr);
    setlocale(LC_ALL, "C");
    srand(1);
    seed48((unsigned short[3]){0});
    optind = 0;
    (void)getopt(1, (char *[]){"", NULL}, "");
    opterr = 1;
    void (*seed_begin)(void) = dlsym(RTLD_DEFAULT, AMPT_SEED_BEGIN_FUNCTION);
    if (seed_begin) seed_begin();
}

/* What a guest brought along stays loaded: OpenMP's threads, for one, outlive it. */
static void keep_dependencies(void *guest)
{
    struct link_map *object = NULL;
    dlinfo(guest, RTLD_DI_LINKMAP, &object);
    while (object && (object = object->l_next))
        dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static void call_timer(const char *function)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *timer = path ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL;
    if (timer) ((void (*)(void))dlsym(timer, function))();
}

static bool has_leaked(void)
{
    static long first_kb;
    static int first_file;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const int file = dup(STDIN_FILENO);
    close(file);
    if (!first_kb) {
        first_kb = usage.ru_maxrss;
        first_file = file;
    }
    return usage.ru_maxrss > first_kb + first_kb / 2 + MOST_GROWTH_KB ||
           file > first_file + MOST_LEAKED_FILES;
}

/* Returns the guest's status, and clears `fit` if it cannot be unloaded. */
static int entertain(const AmptCall *call, bool *fit)
{
    char named[PATH_MAX], library[PATH_MAX];
    snprintf(named, sizeof named, "%s" AMPT_GUEST_SUFFIX, call->argv[0]);
    call_timer(AMPT_TRACE_BEGIN_FUNCTION);
    void *guest = realpath(named, library) ? dlopen(library, RTLD_NOW) : NULL;
    Main *guest_main = guest ? (Main *)dlsym(guest, "main") : NULL;
    if (!guest_main) {
        fprintf(stderr, "cannot load %s: %s\n", named, dlerror());
        return EXIT_FAILURE;
    }
    keep_dependencies(guest);
    heap_watch(library);
    const int status = run_main(guest_main, call);
    device_drain();
    call_timer(AMPT_TRACE_END_FUNCTION);
    /* This runs its destructors and its atexit functions. */
    dlclose(guest);
    fflush(NULL);
    *fit = !dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (*fit) heap_watch(NULL);
    return status;
}

static bool serve(const AmptCall *call)
{
    char **own_environment = environ;
    environ = call->environment;
    const char *limit = getenv(AMPT_HOST_SECONDS), *report_path = getenv(AMPT_HOST_REPORT);
    FILE *report = report_path ? fopen(report_path, "ae") : NULL;
    if (!report || !limit || !call->argc || !ampt_call_enter(call)) return false;
    reset_c_library();
    device_admit(strtod(limit, NULL), getenv(AMPT_HOST_SHARES));
    bool fit = false;
    const int status = entertain(call, &fit);
    DeviceUse use;
    fit = device_dismiss(&use) && fit && status == 0 && !has_leaked();
    setlocale(LC_ALL, "C");
    fprintf(report, AMPT_HOST_LINE, use.waited_seconds, use.held_seconds, fit);
    fclose(report);
    environ = own_environment;

    /* Whoever reads the guest's output through a pipe waits for its end. */
    const int nothing = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) dup2(nothing, stream);
    close(nothing);
    ampt_call_answer(call, status);
    return fit;
}

int main(int argc, char **argv)
{
    heap_prepare();
    if (argc != 3 || !device_open(argv[1], argv[2])) {
        fputs("ampt-host: cannot keep a CUDA context beside other processes\n", stderr);
        return EXIT_FAILURE;
    }
    const int listener = ampt_channel_listen();
    for (AmptCall call; ampt_channel_accept(listener, &call) && serve(&call);) ampt_call_close(&call);
    _exit(EXIT_SUCCESS);
}
