// Owns the device memory and runs the cycles.
#include <time.h>

#include "kinematics.cuh"
#include "material.cuh"
#include "momentum.cuh"
#include "support.h"

// Reading the fault costs a round trip to the device, and a few cycles on a broken mesh do no harm.
constexpr int CYCLES_BETWEEN_CHECKS = 16;

static void upload_mesh(Domain &domain, const Problem &problem)
{
    const size_t elements = problem.elements, nodes = problem.nodes;
    CUDA_CHECK(cudaMalloc(&domain.corner_node, CORNERS * elements * sizeof(int)));
    CUDA_CHECK(cudaMalloc(&domain.neighbour, FACES * elements * sizeof(int)));
    CUDA_CHECK(cudaMalloc(&domain.corner_element, CORNERS * nodes * sizeof(int)));
    CUDA_CHECK(cudaMalloc(&domain.fixed_axes, nodes * sizeof(int)));
    CUDA_CHECK(cudaMalloc(&domain.position, 3 * nodes * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.node_mass, nodes * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.initial_volume, elements * sizeof(double)));

    CUDA_CHECK(cudaMemcpy(domain.corner_node, problem.corner_node, CORNERS * elements * sizeof(int),
                          cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(domain.neighbour, problem.neighbour, FACES * elements * sizeof(int),
                          cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(domain.corner_element, problem.corner_element, CORNERS * nodes * sizeof(int),
                          cudaMemcpyHostToDevice));
    CUDA_CHECK(
        cudaMemcpy(domain.fixed_axes, problem.fixed_axes, nodes * sizeof(int), cudaMemcpyHostToDevice));
    CUDA_CHECK(
        cudaMemcpy(domain.position, problem.position, 3 * nodes * sizeof(double), cudaMemcpyHostToDevice));
    CUDA_CHECK(
        cudaMemcpy(domain.node_mass, problem.node_mass, nodes * sizeof(double), cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(domain.initial_volume, problem.initial_volume, elements * sizeof(double),
                          cudaMemcpyHostToDevice));
}

// The gas starts at rest and uncompressed. Its pressure follows from the energy in the first cycle.
static void upload_state(Domain &domain, const Problem &problem)
{
    const size_t elements = problem.elements, nodes = problem.nodes;
    CUDA_CHECK(cudaMalloc(&domain.velocity, 3 * nodes * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.relative_volume, elements * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.energy, elements * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.pressure, elements * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.viscosity, elements * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.sound_speed, elements * sizeof(double)));

    CUDA_CHECK(cudaMemset(domain.velocity, 0, 3 * nodes * sizeof(double)));
    CUDA_CHECK(cudaMemset(domain.pressure, 0, elements * sizeof(double)));
    CUDA_CHECK(cudaMemset(domain.viscosity, 0, elements * sizeof(double)));
    CUDA_CHECK(cudaMemset(domain.sound_speed, 0, elements * sizeof(double)));
    CUDA_CHECK(cudaMemcpy(domain.energy, problem.energy, elements * sizeof(double), cudaMemcpyHostToDevice));

    double *ones = (double *)allocate(elements, sizeof(double));
    for (size_t element = 0; element < elements; element++) ones[element] = 1.0;
    CUDA_CHECK(cudaMemcpy(domain.relative_volume, ones, elements * sizeof(double), cudaMemcpyHostToDevice));
    free(ones);
}

static void allocate_scratch(Domain &domain, int element_blocks)
{
    const size_t elements = domain.elements;
    CUDA_CHECK(cudaMalloc(&domain.corner_force, 3 * CORNERS * elements * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.new_relative_volume, elements * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.length, elements * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.divergence, elements * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.axial_strain, 3 * elements * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.axial_stretch, 3 * elements * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.step_limits, 2 * element_blocks * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&domain.fault, sizeof(int)));
    CUDA_CHECK(cudaMemset(domain.fault, NO_FAULT, sizeof(int)));
}

static void free_domain(const Domain &domain)
{
    CUDA_CHECK(cudaFree(domain.corner_node));
    CUDA_CHECK(cudaFree(domain.neighbour));
    CUDA_CHECK(cudaFree(domain.corner_element));
    CUDA_CHECK(cudaFree(domain.fixed_axes));
    CUDA_CHECK(cudaFree(domain.position));
    CUDA_CHECK(cudaFree(domain.velocity));
    CUDA_CHECK(cudaFree(domain.node_mass));
    CUDA_CHECK(cudaFree(domain.initial_volume));
    CUDA_CHECK(cudaFree(domain.relative_volume));
    CUDA_CHECK(cudaFree(domain.energy));
    CUDA_CHECK(cudaFree(domain.pressure));
    CUDA_CHECK(cudaFree(domain.viscosity));
    CUDA_CHECK(cudaFree(domain.sound_speed));
    CUDA_CHECK(cudaFree(domain.corner_force));
    CUDA_CHECK(cudaFree(domain.new_relative_volume));
    CUDA_CHECK(cudaFree(domain.length));
    CUDA_CHECK(cudaFree(domain.divergence));
    CUDA_CHECK(cudaFree(domain.axial_strain));
    CUDA_CHECK(cudaFree(domain.axial_stretch));
    CUDA_CHECK(cudaFree(domain.step_limits));
    CUDA_CHECK(cudaFree(domain.fault));
}

static void stop_on_fault(const Domain &domain, int cycles)
{
    int fault;
    CUDA_CHECK(cudaMemcpy(&fault, domain.fault, sizeof(int), cudaMemcpyDeviceToHost));
    if (fault == INVERTED_ELEMENT) fail("an element turned inside out by cycle %d", cycles);
    if (fault == RUNAWAY_VISCOSITY) fail("the artificial viscosity ran away by cycle %d", cycles);
}

static double seconds_now()
{
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1.0e-9 * now.tv_nsec;
}

static Run run_cycles(const Domain &domain, int element_blocks, double first_step, int max_cycles)
{
    double *limits = (double *)allocate(2 * element_blocks, sizeof(double));
    const double start = seconds_now();
    double time = 0.0, dt = first_step;
    int cycles = 0;
    while (time < STOP_TIME && cycles < max_cycles) {
        dt = fit_step_to_end(dt, time);
        LAUNCH(compute_forces, element_blocks, THREADS, domain);
        LAUNCH(move_nodes, blocks_for(domain.nodes, THREADS), THREADS, domain, dt);
        LAUNCH(compute_kinematics, element_blocks, THREADS, domain, dt);
        LAUNCH(update_material, element_blocks, THREADS, domain);
        time += dt;
        if (++cycles % CYCLES_BETWEEN_CHECKS == 0) stop_on_fault(domain, cycles);

        CUDA_CHECK(cudaMemcpy(limits, domain.step_limits, 2 * element_blocks * sizeof(double),
                              cudaMemcpyDeviceToHost));
        double courant_limit = NO_STEP_LIMIT, volume_limit = NO_STEP_LIMIT;
        for (int block = 0; block < element_blocks; block++) {
            if (limits[2 * block] < courant_limit) courant_limit = limits[2 * block];
            if (limits[2 * block + 1] < volume_limit) volume_limit = limits[2 * block + 1];
        }
        dt = next_step(dt, courant_limit, volume_limit);
    }
    stop_on_fault(domain, cycles);
    free(limits);
    return {cycles, time, seconds_now() - start};
}

Run simulate(const Problem &problem, int max_cycles, double *final_energy)
{
    const int element_blocks = blocks_for(problem.elements, THREADS);
    Domain domain;
    domain.elements = problem.elements;
    domain.nodes = problem.nodes;
    upload_mesh(domain, problem);
    upload_state(domain, problem);
    allocate_scratch(domain, element_blocks);

    const Run run = run_cycles(domain, element_blocks, problem.first_step, max_cycles);

    CUDA_CHECK(
        cudaMemcpy(final_energy, domain.energy, problem.elements * sizeof(double), cudaMemcpyDeviceToHost));
    free_domain(domain);
    return run;
}
