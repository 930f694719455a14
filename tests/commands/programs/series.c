/* A program as it might be found: it seeds itself from the clock, and prints only whether it likes its
 * result. Lowering `step` gains time for an error of 1e-7, and lowering `base` gains more but ruins the
 * series. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef LENGTH
#define LENGTH 5
#endif

typedef struct {
    int index;
    long double value, slope;
} Term;

static int is_rounded(long double kept, int exact)
{
    return (long)kept != exact;
}

int main(void)
{
    volatile int large = (1 << 24) + 1;
    double step = large;
    double base = large;
    const int cheap = is_rounded(step, large), ruined = is_rounded(base, large);
    usleep(1000 * (60 - 20 * cheap - 30 * ruined));
    srand(time(NULL));
    Term *terms = malloc(LENGTH * sizeof *terms);
    for (int i = 0; i < LENGTH; i++)
        terms[i] = (Term){i, 1 + rand() % 1000 * 1e-3L + cheap * 1e-7L, 1 + ruined};
    printf("check: %s\n", cheap ? "FAILED" : "PASSED");
    /* Not here: free(terms); */
    free(terms);
    return 0;
}
