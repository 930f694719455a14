// How each element has deformed, now that the nodes have moved.
#pragma once

#include "hexahedron.cuh"

// Keeps divisions finite.
constexpr double TINY = 1.0e-36;

// The divergence of the velocity at the element's centre, half a step ago.
__device__ __forceinline__ double half_step_divergence(const double shape[MODES][3],
                                                       const double motion[MODES][3], double dt)
{
    double earlier[MODES][3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
#pragma unroll
        for (int i = 0; i < 3; i++)
            earlier[axis_mode(axis)][i] = shape[axis_mode(axis)][i] - 0.5 * dt * motion[axis_mode(axis)][i];
    }
    double outflow = 0.0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
#pragma unroll
        for (int i = 0; i < 3; i++) outflow += section(earlier, axis, i) * motion[axis_mode(axis)][i];
    }
    return outflow / centre_jacobian(earlier);
}

__global__ void __launch_bounds__(THREADS) compute_kinematics(Domain domain, double dt)
{
    for (int element = blockIdx.x * blockDim.x + threadIdx.x; element < domain.elements;
         element += gridDim.x * blockDim.x) {
        double shape[MODES][3], motion[MODES][3];
        gather_modes(domain, element, shape, motion);

        const double volume = exact_volume(shape);
        domain.new_relative_volume[element] = volume / domain.initial_volume[element];
        domain.length[element] = volume / largest_face_area(shape);
        domain.divergence[element] = half_step_divergence(shape, motion, dt);

        const double inverse_volume = 1.0 / (volume + TINY);
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            double area_squared = 0.0, outflow = 0.0;
#pragma unroll
            for (int i = 0; i < 3; i++) {
                const double area = 4.0 * section(shape, axis, i);
                area_squared += area * area;
                outflow += area * (2.0 * motion[axis_mode(axis)][i]);
            }
            domain.axial_strain[axis * domain.elements + element] = outflow * inverse_volume;
            domain.axial_stretch[axis * domain.elements + element] = outflow / sqrt(area_squared + TINY);
        }
        if (!(volume > 0.0)) *domain.fault = INVERTED_ELEMENT;
    }
}
