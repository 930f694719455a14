/* Notices whether its one variable has been lowered, and then does what its first argument says. Unless it
 * has been, it pauses, so lowering is a gain that no noise can hide. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_lowered(void)
{
    volatile int large = (1 << 24) + 1;
    double canary = large;
    return (long)canary != large;
}

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    const char *act = is_lowered() ? argv[1] : "pause";
    const long seed = strtol(argv[2], NULL, 10);
    if (!strcmp(act, "pause") || !strcmp(act, "slow")) usleep(strcmp(act, "slow") ? 40000 : 200000);
    if (!strcmp(act, "crash")) abort();
    if (!strcmp(act, "hang") && (fork() != 0 || setsid() > 0)) pause();
    if (!strcmp(act, "silent")) return 0;

    FILE *out = fopen("values.txt", "w");
    const int wrong = !strcmp(act, "wrong") || (!strcmp(act, "rarely-wrong") && seed % 8 == 3);
    fprintf(out, "%s\n%s",
            !strcmp(act, "nan") ? "nan"
            : wrong             ? "3"
                                : "2",
            strcmp(act, "short") ? "5\n" : "");
    return fclose(out);
}
