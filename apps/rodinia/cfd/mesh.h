#pragma once

#include <stdint.h>

constexpr int FACES = 4;
constexpr int MAX_CELLS = 100000000; // keeps the index of every normal within an int

// Neighbours that are not cells.
constexpr int WALL = -1;
constexpr int FAR_FIELD = -2;

// A mesh of tetrahedra, in host memory.
struct Mesh {
    int cells;
    double *volume;
    int *neighbour; // [face * cells + cell]
    double *normal; // [(face * 3 + axis) * cells + cell]; points outward, and is as long as the face is large
};

Mesh allocate_mesh(int cells);
void free_mesh(const Mesh &mesh);

// Rodinia's text layout. Reading ends the program, with the line and the cause, if the mesh is unsound.
Mesh read_mesh(const char *path);
void write_mesh(const char *path, const Mesh &mesh);

// A duct along x with a wavy floor and ceiling, of `min_cells` or slightly more.
Mesh generate_duct(int min_cells, uint64_t *random);

// Renumbers the cells at random. Cell i becomes cell `new_number[i]`.
void shuffle_cells(Mesh &mesh, uint64_t *random, int *new_number);

// How far apart in memory adjacent cells lie, on average.
double mean_neighbour_distance(const Mesh &mesh);
