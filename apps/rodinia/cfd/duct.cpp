// Generates a duct: a bent grid of bricks, each cut into six tetrahedra.
//
// Each tetrahedron is a path from a brick's lowest corner to its highest, one axis at a time. Its
// faces lie opposite the four corners on that path.
#include <math.h>

#include "mesh.h"
#include "support.h"

constexpr int CELLS_PER_BRICK = 6;
constexpr int PATHS[CELLS_PER_BRICK][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

// The solver's time step grows with the root of a cell's volume. With bricks of a fixed size its
// Courant number is the same on every mesh.
constexpr double BRICK_WIDTH = 1.0;
constexpr double NODE_JITTER = 0.08; // in brick widths

struct Point {
    double at[3];
};

struct Grid {
    int bricks[3];
    Point *nodes;

    Point &node(const int index[3]) const
    {
        return nodes[(index[2] * (bricks[1] + 1) + index[1]) * (bricks[0] + 1) + index[0]];
    }

    // The cell that takes the axes in this order within that brick, or the boundary beyond the grid.
    int cell(const int brick[3], int first, int second, int third) const
    {
        for (int axis = 0; axis < 3; axis++) {
            if (brick[axis] < 0 || brick[axis] >= bricks[axis]) return axis == 0 ? FAR_FIELD : WALL;
        }
        const int number = (brick[2] * bricks[1] + brick[1]) * bricks[0] + brick[0];
        return number * CELLS_PER_BRICK + 2 * first + (second > third);
    }
};

// A wall's waves, in brick widths.
struct Waves {
    double height, along, across, phase;

    double at(double x, double y) const
    {
        return height * sin(along * x + phase) * cos(across * y + phase);
    }
};

static Waves draw_waves(int duct_height, uint64_t *random)
{
    const double length = fmin(3.0 * duct_height, 32.0) * random_uniform(random, 0.8, 1.2);
    Waves waves;
    waves.along = 2.0 * M_PI / length;
    waves.across = waves.along * random_uniform(random, 0.3, 0.7);
    waves.height = random_uniform(random, 0.12, 0.18) / waves.along;
    waves.phase = random_uniform(random, 0.0, 2.0 * M_PI);
    return waves;
}

// The far-field boundary has no dissipation, and breaks down where the flow is far from the free
// stream. So the waves die out towards both ends of the duct.
static double envelope(double along)
{
    return fmax(0.0, fmin(1.0, fmin(10.0 * along, 5.0 * (0.9 - along))));
}

static void place_nodes(const Grid &grid, uint64_t *random)
{
    const Waves below = draw_waves(grid.bricks[2], random);
    const Waves above = draw_waves(grid.bricks[2], random);
    int index[3];
    for (index[2] = 0; index[2] <= grid.bricks[2]; index[2]++) {
        for (index[1] = 0; index[1] <= grid.bricks[1]; index[1]++) {
            for (index[0] = 0; index[0] <= grid.bricks[0]; index[0]++) {
                double p[3];
                for (int axis = 0; axis < 3; axis++) {
                    const bool inside = index[axis] > 0 && index[axis] < grid.bricks[axis];
                    p[axis] =
                        index[axis] + (inside ? random_uniform(random, -NODE_JITTER, NODE_JITTER) : 0.0);
                }
                const double share = p[2] / grid.bricks[2];
                const double lift = (1.0 - share) * below.at(p[0], p[1]) + share * above.at(p[0], p[1]);
                p[2] += envelope(p[0] / grid.bricks[0]) * lift;
                grid.node(index) = {{BRICK_WIDTH * p[0], BRICK_WIDTH * p[1], BRICK_WIDTH * p[2]}};
            }
        }
    }
}

static void measure_cell(const Mesh &mesh, int cell, const Point corner[FACES])
{
    for (int face = 0; face < FACES; face++) {
        const double *apex = corner[face].at, *base = corner[(face + 1) % FACES].at;
        const double *left = corner[(face + 2) % FACES].at, *right = corner[(face + 3) % FACES].at;
        double normal[3], volume = 0.0;
        for (int i = 0; i < 3; i++) {
            const int j = (i + 1) % 3, k = (i + 2) % 3;
            normal[i] = 0.5 * ((left[j] - base[j]) * (right[k] - base[k]) -
                               (left[k] - base[k]) * (right[j] - base[j]));
            volume += normal[i] * (base[i] - apex[i]) / 3.0;
        }
        for (int i = 0; i < 3; i++)
            mesh.normal[(face * 3 + i) * mesh.cells + cell] = volume > 0.0 ? normal[i] : -normal[i];
        mesh.volume[cell] = fabs(volume);
    }
}

static void cut_brick(const Mesh &mesh, const Grid &grid, const int brick[3])
{
    for (const auto &path : PATHS) {
        const auto [first, second, third] = path;
        const int cell = grid.cell(brick, first, second, third);

        int index[3] = {brick[0], brick[1], brick[2]};
        Point corner[FACES] = {grid.node(index)};
        for (int step = 0; step < 3; step++) {
            index[path[step]]++;
            corner[step + 1] = grid.node(index);
        }
        measure_cell(mesh, cell, corner);

        int ahead[3] = {brick[0], brick[1], brick[2]}, behind[3] = {brick[0], brick[1], brick[2]};
        ahead[first]++;
        behind[third]--;
        const int neighbour[FACES] = {
            grid.cell(ahead, second, third, first), grid.cell(brick, second, first, third),
            grid.cell(brick, first, third, second), grid.cell(behind, third, first, second)};
        for (int face = 0; face < FACES; face++) mesh.neighbour[face * mesh.cells + cell] = neighbour[face];
    }
}

Mesh generate_duct(int min_cells, uint64_t *random)
{
    // Length, width and height are about 4 : 2 : 1.
    const int height = (int)fmax(round(cbrt(min_cells / (8.0 * CELLS_PER_BRICK))), 1.0);
    const int width = 2 * height;
    const int cells_per_slice = CELLS_PER_BRICK * width * height;
    const int length = (min_cells + cells_per_slice - 1) / cells_per_slice;

    const Grid grid = {{length, width, height},
                       (Point *)allocate((length + 1) * (width + 1) * (height + 1), sizeof(Point))};
    place_nodes(grid, random);

    const Mesh mesh = allocate_mesh(length * cells_per_slice);
    for (int number = 0; number < length * width * height; number++) {
        const int brick[3] = {number % length, number / length % width, number / (length * width)};
        cut_brick(mesh, grid, brick);
    }
    free(grid.nodes);
    return mesh;
}
