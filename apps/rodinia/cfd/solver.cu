// The Euler equations by cell-centred finite volumes: central fluxes with scalar dissipation, and
// Runge-Kutta steps whose length each cell chooses for itself.
#include "device.h"
#include "solver.h"
#include "support.h"

constexpr double GAMMA = 1.4;
constexpr double FREE_STREAM_DENSITY = 1.4;
constexpr double FREE_STREAM_PRESSURE = 1.0;
constexpr double COURANT_NUMBER = 0.5;
// Rodinia's coefficient is 0.2 rounded to single precision, which shows in the eighth digit.
constexpr double DISSIPATION = 0.20000000298023224;
constexpr int STAGES = 3;
constexpr int THREADS = 128;

struct Gas {
    double density;
    double momentum[3];
    double energy; // total, for each unit of volume
    double velocity[3];
    double pressure;
    double signal_speed; // flow speed plus speed of sound
};

struct Flux {
    double mass;
    double momentum[3];
    double energy;
};

__device__ __forceinline__ Gas load_gas(const double *state, int cells, int cell)
{
    Gas gas;
    gas.density = state[DENSITY * cells + cell];
    gas.energy = state[ENERGY * cells + cell];
    const double specific_volume = 1.0 / gas.density;
    double speed_squared = 0.0;
    for (int i = 0; i < 3; i++) {
        gas.momentum[i] = state[(MOMENTUM_X + i) * cells + cell];
        gas.velocity[i] = gas.momentum[i] * specific_volume;
        speed_squared += gas.velocity[i] * gas.velocity[i];
    }
    gas.pressure = (GAMMA - 1.0) * (gas.energy - 0.5 * gas.density * speed_squared);
    gas.signal_speed = sqrt(speed_squared) + sqrt(GAMMA * gas.pressure * specific_volume);
    return gas;
}

// Adds the mean of the two sides' Euler fluxes through a face.
__device__ __forceinline__ void add_central_flux(Flux &outflow, const Gas &inside, const Gas &outside,
                                                 const double normal[3])
{
    double inside_rate = 0.0, outside_rate = 0.0;
    for (int i = 0; i < 3; i++) {
        inside_rate += inside.velocity[i] * normal[i];
        outside_rate += outside.velocity[i] * normal[i];
    }
    outflow.mass += 0.5 * (inside_rate * inside.density + outside_rate * outside.density);
    outflow.energy += 0.5 * (inside_rate * (inside.energy + inside.pressure) +
                             outside_rate * (outside.energy + outside.pressure));
    for (int i = 0; i < 3; i++)
        outflow.momentum[i] += 0.5 * (inside_rate * inside.momentum[i] + outside_rate * outside.momentum[i] +
                                      (inside.pressure + outside.pressure) * normal[i]);
}

__device__ __forceinline__ void add_dissipation(Flux &outflow, const Gas &inside, const Gas &outside,
                                                const double normal[3])
{
    const double area = sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
    const double rate = 0.5 * DISSIPATION * area * (inside.signal_speed + outside.signal_speed);
    outflow.mass += rate * (inside.density - outside.density);
    outflow.energy += rate * (inside.energy - outside.energy);
    for (int i = 0; i < 3; i++) outflow.momentum[i] += rate * (inside.momentum[i] - outside.momentum[i]);
}

__global__ void fill_with_free_stream(int cells, Gas free_stream, double *state)
{
    for (int cell = blockIdx.x * blockDim.x + threadIdx.x; cell < cells; cell += gridDim.x * blockDim.x) {
        state[DENSITY * cells + cell] = free_stream.density;
        for (int i = 0; i < 3; i++) state[(MOMENTUM_X + i) * cells + cell] = free_stream.momentum[i];
        state[ENERGY * cells + cell] = free_stream.energy;
    }
}

// One Runge-Kutta stage: next = start - step * outflow(current). A cell reads no other cell's
// `start`, so `next` may be the same array. The first stage also chooses each cell's step.
__global__ void __launch_bounds__(THREADS)
    advance_stage(int stage, int cells, const double *volume, const int *neighbour, const double *normals,
                  Gas free_stream, const double *start, const double *current, double *step_per_volume,
                  double *next)
{
    for (int cell = blockIdx.x * blockDim.x + threadIdx.x; cell < cells; cell += gridDim.x * blockDim.x) {
        const Gas inside = load_gas(current, cells, cell);
        Flux outflow = {};
#pragma unroll
        for (int face = 0; face < FACES; face++) {
            const int other = neighbour[face * cells + cell];
            double normal[3];
            for (int i = 0; i < 3; i++) normal[i] = normals[(face * 3 + i) * cells + cell];
            // Loaded before the branch, even at a boundary, so that the four faces' loads overlap.
            const Gas outside = load_gas(current, cells, other >= 0 ? other : cell);

            if (other == WALL) {
                for (int i = 0; i < 3; i++) outflow.momentum[i] += inside.pressure * normal[i];
            } else if (other == FAR_FIELD) {
                add_central_flux(outflow, inside, free_stream, normal);
            } else {
                add_central_flux(outflow, inside, outside, normal);
                add_dissipation(outflow, inside, outside, normal);
            }
        }

        if (stage == 0) step_per_volume[cell] = COURANT_NUMBER / (sqrt(volume[cell]) * inside.signal_speed);
        const double step = step_per_volume[cell] / (STAGES + 1 - stage);
        const double density = start[DENSITY * cells + cell] - step * outflow.mass;
        const double energy = start[ENERGY * cells + cell] - step * outflow.energy;
        double momentum[3];
        for (int i = 0; i < 3; i++)
            momentum[i] = start[(MOMENTUM_X + i) * cells + cell] - step * outflow.momentum[i];

        next[DENSITY * cells + cell] = density;
        for (int i = 0; i < 3; i++) next[(MOMENTUM_X + i) * cells + cell] = momentum[i];
        next[ENERGY * cells + cell] = energy;
    }
}

static Gas free_stream_gas(FreeStream stream)
{
    const double sound_speed = sqrt(GAMMA * FREE_STREAM_PRESSURE / FREE_STREAM_DENSITY);
    const double speed = stream.mach * sound_speed;
    Gas gas;
    gas.density = FREE_STREAM_DENSITY;
    gas.pressure = FREE_STREAM_PRESSURE;
    gas.velocity[0] = speed * cos(stream.angle_of_attack);
    gas.velocity[1] = speed * sin(stream.angle_of_attack);
    gas.velocity[2] = 0.0;
    for (int i = 0; i < 3; i++) gas.momentum[i] = gas.density * gas.velocity[i];
    gas.energy = gas.pressure / (GAMMA - 1.0) + 0.5 * gas.density * speed * speed;
    gas.signal_speed = speed + sound_speed;
    return gas;
}

void solve(const Mesh &mesh, FreeStream stream, int steps, double *solution)
{
    const size_t cells = mesh.cells;
    int *neighbour;
    double *volume, *normals;
    CUDA_CHECK(cudaMalloc(&volume, cells * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&neighbour, FACES * cells * sizeof(int)));
    CUDA_CHECK(cudaMalloc(&normals, FACES * 3 * cells * sizeof(double)));
    CUDA_CHECK(cudaMemcpy(volume, mesh.volume, cells * sizeof(double), cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(neighbour, mesh.neighbour, FACES * cells * sizeof(int), cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(normals, mesh.normal, FACES * 3 * cells * sizeof(double), cudaMemcpyHostToDevice));

    double *state, *first_stage, *second_stage, *step_per_volume;
    CUDA_CHECK(cudaMalloc(&state, VARIABLES * cells * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&first_stage, VARIABLES * cells * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&second_stage, VARIABLES * cells * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&step_per_volume, cells * sizeof(double)));

    const Gas free_stream = free_stream_gas(stream);
    const int blocks = blocks_for(mesh.cells, THREADS);
    LAUNCH(fill_with_free_stream, blocks, THREADS, mesh.cells, free_stream, state);
    for (int step = 0; step < steps; step++) {
        LAUNCH(advance_stage, blocks, THREADS, 0, mesh.cells, volume, neighbour, normals, free_stream, state,
               state, step_per_volume, first_stage);
        LAUNCH(advance_stage, blocks, THREADS, 1, mesh.cells, volume, neighbour, normals, free_stream, state,
               first_stage, step_per_volume, second_stage);
        LAUNCH(advance_stage, blocks, THREADS, 2, mesh.cells, volume, neighbour, normals, free_stream, state,
               second_stage, step_per_volume, state);
    }
    CUDA_CHECK(cudaMemcpy(solution, state, VARIABLES * cells * sizeof(double), cudaMemcpyDeviceToHost));

    CUDA_CHECK(cudaFree(volume));
    CUDA_CHECK(cudaFree(neighbour));
    CUDA_CHECK(cudaFree(normals));
    CUDA_CHECK(cudaFree(state));
    CUDA_CHECK(cudaFree(first_stage));
    CUDA_CHECK(cudaFree(second_stage));
    CUDA_CHECK(cudaFree(step_per_volume));
}
