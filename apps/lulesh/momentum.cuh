// The nodal half of a cycle: forces from the elements, then new velocities and positions.
#pragma once

#include "hexahedron.cuh"

constexpr double HOURGLASS_DAMPING = 0.03;
constexpr double VELOCITY_CUTOFF = 1.0e-7;

// The modes of component j of the Flanagan-Belytschko force. It resists the part of the hourglass
// motion that the element's mean velocity gradient does not explain, and exerts no net stress.
__device__ __forceinline__ void hourglass_force(const double shape[MODES][3], const double motion[MODES][3],
                                                const double gradient[MODES][3], double volume,
                                                double damping, int j, double force[MODES])
{
    const double scale = 8.0 / volume;
    double mean_gradient[3] = {}, stress[3] = {};
#pragma unroll
    for (int i = 0; i < 3; i++) {
#pragma unroll
        for (int mode = 1; mode < MODES - 1; mode++) mean_gradient[i] += gradient[mode][i] * motion[mode][j];
        mean_gradient[i] *= scale;
    }
#pragma unroll
    for (int mode = 1; mode < MODES; mode++) {
        force[mode] = 0.0;
        if (!is_hourglass(mode)) continue;
        double rate = motion[mode][j];
#pragma unroll
        for (int i = 0; i < 3; i++) rate -= shape[mode][i] * mean_gradient[i];
        force[mode] = -8.0 * damping * rate;
#pragma unroll
        for (int i = 0; i < 3; i++) stress[i] += shape[mode][i] * force[mode];
    }
#pragma unroll
    for (int mode = 1; mode < MODES - 1; mode++) {
#pragma unroll
        for (int i = 0; i < 3; i++) force[mode] -= gradient[mode][i] * (scale * stress[i]);
    }
}

// Turns the amplitudes of the modes into values at the corners, in place.
__device__ __forceinline__ void spread_to_corners(double force[MODES])
{
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
#pragma unroll
        for (int low = 0; low < MODES; low++) {
            if (low & axis_mode(axis)) continue;
            const double mean = force[low];
            const double slope = force[low | axis_mode(axis)];
            force[low] = mean - slope;
            force[low | axis_mode(axis)] = mean + slope;
        }
    }
}

__global__ void __launch_bounds__(THREADS) compute_forces(Domain domain)
{
    for (int element = blockIdx.x * blockDim.x + threadIdx.x; element < domain.elements;
         element += gridDim.x * blockDim.x) {
        const double mass = domain.initial_volume[element];
        const double volume = mass * domain.relative_volume[element];
        const double damping = HOURGLASS_DAMPING * domain.sound_speed[element] * mass / cbrt(volume);
        const double total_pressure = domain.pressure[element] + domain.viscosity[element];

        double shape[MODES][3], motion[MODES][3], gradient[MODES][3];
        gather_modes(domain, element, shape, motion);
        volume_gradient(shape, gradient);

#pragma unroll
        for (int j = 0; j < 3; j++) {
            double force[MODES] = {};
            hourglass_force(shape, motion, gradient, volume, damping, j, force);
            // Each corner takes a quarter of the load on each of its three faces.
#pragma unroll
            for (int axis = 0; axis < 3; axis++)
                force[axis_mode(axis)] += total_pressure * (section(shape, axis, j) + flare(shape, axis, j));
            spread_to_corners(force);
#pragma unroll
            for (int corner = 0; corner < CORNERS; corner++)
                domain.corner_force[(j * CORNERS + corner) * domain.elements + element] = force[corner];
        }
        if (!(centre_jacobian(shape) > 0.0)) *domain.fault = INVERTED_ELEMENT;
    }
}

// Each node gathers its own forces, in a fixed order, so a run repeats exactly.
__global__ void __launch_bounds__(THREADS) move_nodes(Domain domain, double dt)
{
    for (int node = blockIdx.x * blockDim.x + threadIdx.x; node < domain.nodes;
         node += gridDim.x * blockDim.x) {
        double force[3] = {};
#pragma unroll
        for (int corner = 0; corner < CORNERS; corner++) {
            const int element = domain.corner_element[corner * domain.nodes + node];
#pragma unroll
            for (int i = 0; i < 3; i++)
                force[i] += element == NONE
                                ? 0.0
                                : domain.corner_force[(i * CORNERS + corner) * domain.elements + element];
        }

        const double kick = dt / domain.node_mass[node];
        const int fixed_axes = domain.fixed_axes[node];
        double velocity[3], position[3];
#pragma unroll
        for (int i = 0; i < 3; i++) {
            velocity[i] = domain.velocity[i * domain.nodes + node] + kick * force[i];
            if ((fixed_axes >> i & 1) || fabs(velocity[i]) < VELOCITY_CUTOFF) velocity[i] = 0.0;
            position[i] = domain.position[i * domain.nodes + node] + dt * velocity[i];
        }
#pragma unroll
        for (int i = 0; i < 3; i++) {
            domain.velocity[i * domain.nodes + node] = velocity[i];
            domain.position[i * domain.nodes + node] = position[i];
        }
    }
}
