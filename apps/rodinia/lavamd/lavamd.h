#pragma once

constexpr int PARTICLES_PER_BOX = 100;
constexpr int MAX_NEAR_BOXES = 27;

// The boxes whose particles act on one box: itself first, then up to 26 neighbours.
struct NearBoxes {
    int count;
    int box[MAX_NEAR_BOXES];
};

// Box b holds the PARTICLES_PER_BOX particles that start at index b * PARTICLES_PER_BOX.
struct Particles {
    int box_count;
    NearBoxes *near;
    double *x, *y, *z, *charge;
};

// The potential at each particle, and the force on it for each unit of its own charge.
struct Field {
    double *potential, *force_x, *force_y, *force_z;
};

// Sums the pair potential q exp(-alpha^2 r^2) on the device. All arrays are in host memory.
void compute_field(const Particles &particles, double alpha, const Field &field);
