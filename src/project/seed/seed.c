#include "project/seed/seed.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

/* The clock moves with the calls, so that it repeats from run to run and a loop that waits for it still ends.
 */
enum { MOST_SEEDS = 64, CALLS_A_SECOND = 4096 };

static unsigned long base, asked[MOST_SEEDS], asked_count, clock_calls;

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static unsigned long read_variable(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : 0;
}

/* Goes by the order in which the program asks for different seeds, whatever they are. So one that seeds twice
 * alike, to compare two computations, still gets the same numbers twice. */
static unsigned replace(unsigned long seed)
{
    unsigned long place = 0;
    while (place < asked_count && place < MOST_SEEDS && asked[place] != seed) place++;
    if (place >= MOST_SEEDS) place = asked_count;
    if (place == asked_count && asked_count++ < MOST_SEEDS) asked[place] = seed;
    return base + 0x9e3779b9 * (place + MOST_SEEDS * read_variable("OMPI_COMM_WORLD_RANK"));
}

void srand(unsigned seed)
{
    NEXT(srand)(replace(seed));
}

void srandom(unsigned seed)
{
    NEXT(srandom)(replace(seed));
}

void srand48(long seed)
{
    NEXT(srand48)(replace(seed));
}

time_t time(time_t *copy)
{
    const time_t now =
        (time_t)(base + __atomic_fetch_add(&clock_calls, 1, __ATOMIC_RELAXED) / CALLS_A_SECOND);
    if (copy) *copy = now;
    return now;
}

__attribute__((constructor)) void ampt_seed_begin(void)
{
    base = read_variable(AMPT_SEED);
    asked_count = clock_calls = 0;
    NEXT(srand)(base);
    NEXT(srand48)((long)base);
}
