#pragma once

#include "mesh.h"

// The conserved variables. Variable v of a cell is at [v * cells + cell].
enum Variable { DENSITY, MOMENTUM_X, MOMENTUM_Y, MOMENTUM_Z, ENERGY, VARIABLES };

struct FreeStream {
    double mach;
    double angle_of_attack; // in radians, from x towards y
};

// Starts every cell at the free stream, takes `steps` steps, and stores the result in host memory.
void solve(const Mesh &mesh, FreeStream stream, int steps, double *solution);
