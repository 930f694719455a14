/* Diffusion on a ring that is divided among the ranks. The cost that it prints halves if its cells round. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 50, STEPS = 20 };

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
    double *heat = calloc(CELLS + 2, sizeof(double));
    srand(atoi(argv[argc - 1]) + rank);
    for (int i = 1; i <= CELLS; i++) heat[i] = rand() % 1000 / 7.0;
    for (int step = 0; step < STEPS; step++) {
        MPI_Sendrecv(heat + 1, 1, MPI_DOUBLE, left, 0, heat + CELLS + 1, 1, MPI_DOUBLE, right, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Sendrecv(heat + CELLS, 1, MPI_DOUBLE, right, 1, heat, 1, MPI_DOUBLE, left, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        for (int i = 1; i <= CELLS; i++) heat[i] = (heat[i - 1] + 2 * heat[i] + heat[i + 1]) / 4;
    }
    char name[32];
    snprintf(name, sizeof name, "part-%d.f64", rank);
    FILE *part = fopen(name, "wb");
    fwrite(heat + 1, sizeof(double), CELLS, part);
    fclose(part);
    heat[0] = (1 << 24) + 1;
    if (rank == 0) printf("cost %d\n", 1 + (int)((long)heat[0] % 2));
    free(heat);
    return MPI_Finalize();
}
