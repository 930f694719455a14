#pragma once

// Corner c of an element lies on the high side along axis d if bit d of c is set.
constexpr int CORNERS = 8;
// Face 2d is the low side along axis d, and face 2d + 1 the high side.
constexpr int FACES = 6;
constexpr int NONE = -1;

// The mesh and the initial state, in host memory. In an array with several values for each element
// or node, value k of item i is at [k * count + i].
struct Problem {
    int elements, nodes;
    int *corner_node;    // CORNERS for each element
    int *neighbour;      // FACES for each element: itself at a symmetry plane, NONE at a free surface
    int *corner_element; // CORNERS for each node: the element that has it as that corner, or NONE
    int *fixed_axes;     // bit d is set for a node on the symmetry plane across axis d
    double *position;    // 3 for each node
    double *node_mass;
    double *initial_volume;
    double *energy;
    double first_step;
};

// One octant of the Sedov blast wave on size^3 elements. A seed of NONE gives the standard problem.
Problem make_sedov_problem(int size, int seed);
void free_problem(const Problem &problem);

constexpr double STOP_TIME = 1.0e-2;
constexpr double NO_STEP_LIMIT = 1.0e20;

// The step that follows `previous`, given the tightest limits over all elements.
double next_step(double previous, double courant_limit, double volume_limit);
// Shortens a step so that the run ends at STOP_TIME, and not with a sliver.
double fit_step_to_end(double step, double time);

struct Run {
    int cycles;
    double time;
    double elapsed_seconds;
};

// Advances the problem to STOP_TIME or for `max_cycles`, and stores each element's final energy.
Run simulate(const Problem &problem, int max_cycles, double *final_energy);
