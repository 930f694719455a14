/* Each function prints what one way of sizing, copying or reading arrays computes. */
#include "arrays.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT 24
#define BYTES (COUNT * sizeof(double))
#define ALLOCATE(type, count) ((type *)malloc((count) * sizeof(type)))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    double mass, position[3];
    int id;
} Body;

static const double weights[] = {0.25, 0.5, 0.25};

static void show(const char *name, double value)
{
    printf("%s = %.17g\n", name, value);
}

static void counts(double seed)
{
    const size_t bytes = COUNT * sizeof(double), own_bytes = sizeof(double) * COUNT;
    double *first = malloc(bytes), *second = malloc(bytes), *third = malloc(own_bytes),
           *fourth = malloc(BYTES);
    double *fifth = ALLOCATE(double, COUNT), local[COUNT];
    ramp(first, COUNT, seed);
    ramp(second, COUNT, 2 * seed);
    memset(third, 0, own_bytes);
    memcpy(fourth, second, BYTES);
    memset(local, 0, sizeof local);
    memset(fifth, 0, (COUNT << 3) - 8);
    fifth[COUNT - 1] = weights[LENGTH(weights) - 1];
    local[LENGTH(local) - 1] = seed;
    first = realloc(first, bytes + sizeof *first);
    first[COUNT] = seed;
    show("counts", sum(first, COUNT + 1) + sum(third, COUNT) + sum(fourth, COUNT) + sum(fifth, COUNT) +
                       sum(local, COUNT));
    show("sizes", (double)(bytes + sizeof local + sizeof local / sizeof(double) + sizeof first[0]));
    free(first), free(second), free(third), free(fourth), free(fifth);
}

static void helpers(double seed)
{
    double *sensitive = checked_malloc(COUNT * sizeof(double)),
           *harmless = checked_malloc(COUNT * sizeof *harmless);
    double saved[COUNT];
    int *indices = checked_malloc(COUNT * sizeof(int)), kept[2] = {1, 2};
    ramp(sensitive, COUNT, seed);
    ramp(harmless, COUNT, 3 * seed);
    copy_bytes(saved, harmless, sizeof saved);
    copy_bytes(indices, kept, sizeof kept);
    show("helpers", sum(sensitive, COUNT) + sum(saved, COUNT) * indices[1]);
    free(sensitive), free(harmless), free(indices);
}

static void grids(int rows, double seed)
{
    double(*grid)[3] = calloc(rows, sizeof *grid), varying[rows],
    **pointers = malloc(rows * sizeof(double *));
    for (int r = 0; r < rows; r++) {
        pointers[r] = grid[r];
        varying[r] = r + seed;
        for (int c = 0; c < 3; c++) pointers[r][c] = weights[c] * varying[r];
    }
    memmove(grid[0], grid[1], 3 * sizeof(double));
    double whole = 0, part = modf(grid[0][1] + 0.0625, &whole);
    show("grids", part + whole + fabs(grid[rows - 1][2]) + sum((double[]){seed, part}, 2));
    free(grid), free(pointers);
}

static void structs(double seed)
{
    const size_t bytes = 2 * sizeof(Body);
    Body pair[2] = {{.mass = seed, .position = {1, 2, seed}}, {2 * seed, {3, 4, 5}, 7}},
         *copy = malloc(bytes);
    memcpy(copy, pair, bytes);
    show("structs", copy[0].mass * copy[0].position[2] + copy[1].mass * copy[1].id);
    free(copy);
}

static void files(double seed)
{
    double written[COUNT], read[COUNT], typed[2];
    ramp(written, COUNT, seed);
    FILE *file = fopen("values.bin", "w+b");
    fwrite(written, sizeof written[0], LENGTH(written), file);
    rewind(file);
    const size_t count = fread(read, 1, sizeof read, file);
    fclose(file);
    int skipped = 0;
    if (sscanf("9 7 1.5 2.5e1", "%*d %d %lf %10lg", &skipped, &typed[0], typed + 1) != 3) abort();
    show("files", sum(read, COUNT) + typed[0] * typed[1] + (double)count);
}

int main(int argc, char **argv)
{
    const double seed = 1 + atol(argv[argc - 1]) % 100 / 128.0;
    counts(seed);
    helpers(seed);
    grids(argc + 2, seed);
    structs(seed);
    files(seed);
    return 0;
}
