/* Messages stay MPI_DOUBLE, whatever the level of the arrays that they come from. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 64 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double cells[CELLS + 1], posted[2] = {0}, local = 0, global = 0, largest = 0;
    for (int i = 0; i < CELLS; i++) cells[i] = 1 + (atol(argv[1]) + i) % 16 / 32.0;
    MPI_Bcast(cells, CELLS, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Sendrecv(cells + 1, 1, MPI_DOUBLE, 0, 0, &cells[CELLS], 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    MPI_Request request;
    MPI_Irecv(posted, 2, MPI_DOUBLE, 0, 1, MPI_COMM_SELF, &request);
    MPI_Send(cells, 2, MPI_DOUBLE, 0, 1, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < CELLS; i++) local += cells[i] * cells[i + 1] + posted[1];
    MPI_Allreduce(&local, &global, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, cells, CELLS, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Reduce(cells, &largest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    printf("global = %.17g\nlargest = %.17g\n", global, largest);
    return MPI_Finalize();
}
