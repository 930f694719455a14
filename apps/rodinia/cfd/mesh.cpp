#include "mesh.h"
#include "support.h"

Mesh allocate_mesh(int cells)
{
    Mesh mesh;
    mesh.cells = cells;
    mesh.volume = (double *)allocate(cells, sizeof(double));
    mesh.neighbour = (int *)allocate(FACES * cells, sizeof(int));
    mesh.normal = (double *)allocate(FACES * 3 * cells, sizeof(double));
    return mesh;
}

void free_mesh(const Mesh &mesh)
{
    free(mesh.volume);
    free(mesh.neighbour);
    free(mesh.normal);
}

void shuffle_cells(Mesh &mesh, uint64_t *random, int *new_number)
{
    const int cells = mesh.cells;
    for (int cell = 0; cell < cells; cell++) {
        const int other = random_bits(random) % (cell + 1);
        new_number[cell] = new_number[other];
        new_number[other] = cell;
    }

    const Mesh shuffled = allocate_mesh(cells);
    for (int cell = 0; cell < cells; cell++) shuffled.volume[new_number[cell]] = mesh.volume[cell];
    for (int face = 0; face < FACES; face++) {
        for (int cell = 0; cell < cells; cell++) {
            const int other = mesh.neighbour[face * cells + cell];
            shuffled.neighbour[face * cells + new_number[cell]] = other >= 0 ? new_number[other] : other;
        }
    }
    for (int row = 0; row < FACES * 3; row++) {
        for (int cell = 0; cell < cells; cell++)
            shuffled.normal[row * cells + new_number[cell]] = mesh.normal[row * cells + cell];
    }
    free_mesh(mesh);
    mesh = shuffled;
}

double mean_neighbour_distance(const Mesh &mesh)
{
    int64_t total = 0, count = 0;
    for (int face = 0; face < FACES; face++) {
        for (int cell = 0; cell < mesh.cells; cell++) {
            const int other = mesh.neighbour[face * mesh.cells + cell];
            if (other < 0) continue;
            total += abs(other - cell);
            count++;
        }
    }
    return count ? (double)total / count : 0.0;
}
