// The mesh and its state in device memory, laid out as in Problem.
#pragma once

#include "device.h"
#include "lulesh.h"

constexpr int THREADS = 128;

enum Fault { NO_FAULT, INVERTED_ELEMENT, RUNAWAY_VISCOSITY };

struct Domain {
    int elements, nodes;
    int *corner_node, *neighbour, *corner_element, *fixed_axes;

    // On nodes.
    double *position, *velocity; // 3 each
    double *node_mass;

    // On elements.
    double *initial_volume; // also the mass
    double *relative_volume;
    double *energy, *pressure, *viscosity, *sound_speed;

    // On elements, handed from one kernel to the next within a cycle.
    double *corner_force; // 3 * CORNERS each
    double *new_relative_volume;
    double *length;        // volume over largest face
    double *divergence;    // of the velocity, at the half step
    double *axial_strain;  // 3 each: the strain rate along each of the element's axes
    double *axial_stretch; // 3 each: the same times the width along that axis

    double *step_limits; // the Courant and the volume limit for each block of update_material
    int *fault;          // stays set once a kernel has set it
};
