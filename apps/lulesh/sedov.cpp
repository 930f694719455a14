#include <math.h>

#include "lulesh.h"
#include "support.h"

constexpr double EDGE_LENGTH = 1.125;
constexpr double ENERGY_AT_SIZE_45 = 3.948746e7;
constexpr double ENERGY_SPREAD = 0.2;
constexpr double PLANE_JITTER = 0.05; // in element widths

static Problem allocate_problem(int size)
{
    Problem problem;
    problem.elements = size * size * size;
    problem.nodes = (size + 1) * (size + 1) * (size + 1);
    problem.corner_node = (int *)allocate(CORNERS * problem.elements, sizeof(int));
    problem.neighbour = (int *)allocate(FACES * problem.elements, sizeof(int));
    problem.corner_element = (int *)allocate(CORNERS * problem.nodes, sizeof(int));
    problem.fixed_axes = (int *)allocate(problem.nodes, sizeof(int));
    problem.position = (double *)allocate(3 * problem.nodes, sizeof(double));
    problem.node_mass = (double *)allocate(problem.nodes, sizeof(double));
    problem.initial_volume = (double *)allocate(problem.elements, sizeof(double));
    problem.energy = (double *)allocate(problem.elements, sizeof(double));
    return problem;
}

void free_problem(const Problem &problem)
{
    free(problem.corner_node);
    free(problem.neighbour);
    free(problem.corner_element);
    free(problem.fixed_axes);
    free(problem.position);
    free(problem.node_mass);
    free(problem.initial_volume);
    free(problem.energy);
}

static void place_nodes(const Problem &problem, int size, const double *plane)
{
    const int row = size + 1;
    for (int node = 0; node < problem.nodes; node++) {
        const int index[3] = {node % row, node / row % row, node / (row * row)};
        for (int axis = 0; axis < 3; axis++) {
            problem.position[axis * problem.nodes + node] = plane[index[axis]];
            if (index[axis] == 0) problem.fixed_axes[node] |= 1 << axis;
        }
        for (int corner = 0; corner < CORNERS; corner++)
            problem.corner_element[corner * problem.nodes + node] = NONE;
    }
}

// The initial density is one, so volumes are also masses.
static void connect_elements(const Problem &problem, int size, const double *plane)
{
    const int row = size + 1;
    const int stride[3] = {1, size, size * size};
    for (int element = 0; element < problem.elements; element++) {
        const int index[3] = {element % size, element / size % size, element / (size * size)};
        double volume = 1.0;
        for (int axis = 0; axis < 3; axis++) {
            volume *= plane[index[axis] + 1] - plane[index[axis]];
            problem.neighbour[2 * axis * problem.elements + element] =
                index[axis] > 0 ? element - stride[axis] : element;
            problem.neighbour[(2 * axis + 1) * problem.elements + element] =
                index[axis] < size - 1 ? element + stride[axis] : NONE;
        }
        problem.initial_volume[element] = volume;

        for (int corner = 0; corner < CORNERS; corner++) {
            const int i = index[0] + (corner & 1);
            const int j = index[1] + (corner >> 1 & 1);
            const int k = index[2] + (corner >> 2);
            const int node = (k * row + j) * row + i;
            problem.corner_node[corner * problem.elements + element] = node;
            problem.corner_element[corner * problem.nodes + node] = element;
            problem.node_mass[node] += volume / CORNERS;
        }
    }
}

Problem make_sedov_problem(int size, int seed)
{
    // All three axes share these node planes, so a perturbed mesh is as symmetric as the regular one.
    double *plane = (double *)allocate(size + 1, sizeof(double));
    for (int i = 0; i <= size; i++) plane[i] = EDGE_LENGTH * i / size;
    double blast = ENERGY_AT_SIZE_45 * pow(size / 45.0, 3);

    if (seed != NONE) {
        uint64_t random = seed;
        blast *= random_uniform(&random, 1.0 - ENERGY_SPREAD, 1.0 + ENERGY_SPREAD);
        for (int i = 1; i < size; i++)
            plane[i] += EDGE_LENGTH / size * random_uniform(&random, -PLANE_JITTER, PLANE_JITTER);
    }

    Problem problem = allocate_problem(size);
    place_nodes(problem, size, plane);
    connect_elements(problem, size, plane);
    problem.energy[0] = blast;
    problem.first_step = 0.5 * cbrt(problem.initial_volume[0]) / sqrt(2.0 * blast);
    free(plane);
    return problem;
}
