// Geometry of a trilinear hexahedron.
//
// A field on the eight corners is a sum of eight modes, the base vectors of Flanagan and Belytschko:
// 1, xi, eta, xi eta, zeta, ... on the cube [-1, 1]^3. Mode m is the product of the coordinates
// whose bits are set in m. Mode 0 is a translation and plays no part. The three modes with one bit
// are the element's half-axes, and the other four are its hourglass modes.
#pragma once

#include "domain.cuh"

constexpr int MODES = 8;

// The axis or component after `axis`, cyclically.
__device__ constexpr int after(int axis, int steps = 1)
{
    return (axis + steps) % 3;
}
__device__ constexpr int axis_mode(int axis)
{
    return 1 << axis;
}
__device__ constexpr int twist_mode(int axis, int other)
{
    return axis_mode(axis) | axis_mode(other);
}
__device__ constexpr bool is_hourglass(int mode)
{
    return (mode & (mode - 1)) != 0;
}

__device__ __forceinline__ double amplitude(const double corner[CORNERS], int mode)
{
    double edge[4], face[2];
#pragma unroll
    for (int i = 0; i < 4; i++)
        edge[i] = mode & 1 ? corner[2 * i + 1] - corner[2 * i] : corner[2 * i + 1] + corner[2 * i];
#pragma unroll
    for (int i = 0; i < 2; i++)
        face[i] = mode & 2 ? edge[2 * i + 1] - edge[2 * i] : edge[2 * i + 1] + edge[2 * i];
    return 0.125 * (mode & 4 ? face[1] - face[0] : face[1] + face[0]);
}

// The modes of an element's node positions and node velocities.
__device__ __forceinline__ void gather_modes(const Domain &domain, int element, double shape[MODES][3],
                                             double motion[MODES][3])
{
#pragma unroll
    for (int i = 0; i < 3; i++) {
        double position[CORNERS], velocity[CORNERS];
#pragma unroll
        for (int corner = 0; corner < CORNERS; corner++) {
            const int node = domain.corner_node[corner * domain.elements + element];
            position[corner] = domain.position[i * domain.nodes + node];
            velocity[corner] = domain.velocity[i * domain.nodes + node];
        }
#pragma unroll
        for (int mode = 1; mode < MODES; mode++) {
            shape[mode][i] = amplitude(position, mode);
            motion[mode][i] = amplitude(velocity, mode);
        }
    }
}

// Component i of the cross product of two modes.
__device__ __forceinline__ double cross(const double shape[MODES][3], int first, int second, int i)
{
    return shape[first][after(i)] * shape[second][after(i, 2)] -
           shape[first][after(i, 2)] * shape[second][after(i)];
}

// Component i of a quarter of the area vector of the element's middle section across `axis`.
__device__ __forceinline__ double section(const double shape[MODES][3], int axis, int i)
{
    return cross(shape, axis_mode(after(axis)), axis_mode(after(axis, 2)), i);
}

// What the mean of the two faces across `axis` has more than the middle section.
__device__ __forceinline__ double flare(const double shape[MODES][3], int axis, int i)
{
    return cross(shape, twist_mode(axis, after(axis)), twist_mode(axis, after(axis, 2)), i);
}

// The Jacobian determinant at the element's centre.
__device__ __forceinline__ double centre_jacobian(const double shape[MODES][3])
{
    double jacobian = 0.0;
#pragma unroll
    for (int i = 0; i < 3; i++) jacobian += shape[axis_mode(0)][i] * section(shape, 0, i);
    return jacobian;
}

__device__ __forceinline__ double exact_volume(const double shape[MODES][3])
{
    double warp = 0.0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
#pragma unroll
        for (int i = 0; i < 3; i++) warp += shape[axis_mode(axis)][i] * flare(shape, axis, i);
    }
    return 8.0 * (centre_jacobian(shape) + warp * (1.0 / 3.0));
}

// The modes of the volume's derivative by the corner positions. The last mode has none.
__device__ __forceinline__ void volume_gradient(const double shape[MODES][3], double gradient[MODES][3])
{
#pragma unroll
    for (int a = 0; a < 3; a++) {
        const int b = after(a), c = after(a, 2);
#pragma unroll
        for (int i = 0; i < 3; i++) {
            gradient[axis_mode(a)][i] = section(shape, a, i) + flare(shape, a, i) * (1.0 / 3.0);
            gradient[twist_mode(a, b)][i] = (cross(shape, twist_mode(a, c), axis_mode(a), i) +
                                             cross(shape, axis_mode(b), twist_mode(b, c), i)) *
                                            (1.0 / 3.0);
        }
    }
}

__device__ __forceinline__ double largest_face_area(const double shape[MODES][3])
{
    double largest = 0.0;
#pragma unroll
    for (int a = 0; a < 3; a++) {
        const int b = after(a), c = after(a, 2);
        double low = 0.0, high = 0.0;
#pragma unroll
        for (int i = 0; i < 3; i++) {
            const double mean = section(shape, a, i) + flare(shape, a, i);
            const double taper = cross(shape, axis_mode(b), twist_mode(a, c), i) +
                                 cross(shape, twist_mode(a, b), axis_mode(c), i);
            low += (mean - taper) * (mean - taper);
            high += (mean + taper) * (mean + taper);
        }
        largest = fmax(largest, fmax(low, high));
    }
    return 4.0 * sqrt(largest);
}
