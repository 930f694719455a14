/* Each array but `free_values` meets something that its type cannot be changed for. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COUNT = 8 };
typedef struct {
    double x, y;
} Pair;
typedef struct {
    double kept;
} Dumped;

static double punned[COUNT], patterned[COUNT], skipped[COUNT], rejected[COUNT], copied_type[COUNT],
    free_values[COUNT];
static double expected[COUNT];

/* gcc has nested functions, and clang has not. */
static double with_nested_function(void)
{
    double inner(int i)
    {
        return rejected[i];
    }
    return inner(1);
}

static int check_result(void)
{
    double worst = 0;
    for (int i = 0; i < COUNT; i++) {
        expected[i] = sqrt(i + 0.5);
        worst = fmax(worst, fabs(free_values[i] * free_values[i] - expected[i] * expected[i]));
    }
    return worst < 1e-4;
}

int main(int argc, char **argv)
{
    const double started = (double)clock() / CLOCKS_PER_SEC;
    srand(atoi(argv[argc - 1]));
    const double drawn = rand() / (RAND_MAX + 1.0);
    Pair pairs[2] = {{1, 2}, {3, 4}};
    Dumped dumped = {drawn};
    memset(patterned, 0x3f, sizeof patterned);
    for (int i = 0; i < COUNT; i++) {
        punned[i] = skipped[i] = rejected[i] = copied_type[i] = i + drawn;
        free_values[i] = sqrt(i + 0.5);
    }
#ifdef WITH_DEBUGGING
    dump(skipped, COUNT);
#endif
#if 0
    dump(free_values, COUNT);
#endif
    __typeof__(copied_type[0]) *same = copied_type;
    uint64_t bits;
    memcpy(&bits, &punned[1], sizeof bits);
    FILE *file = tmpfile();
    fwrite(&dumped, sizeof dumped, 1, file);
    printf("bytes = %ld\n", ftell(file));
    fclose(file);
    printf("exponent = %d\n", (int)(bits >> 52));
    printf("sum = %.17g\n",
           ((double *)pairs)[3] * pairs[0].y + patterned[0] + skipped[2] + same[3] + with_nested_function());
    printf("checked = %d\n", check_result() && started >= 0);
    return 0;
}
