// The element half of a cycle: artificial viscosity, the equation of state, and the step limits.
#pragma once

#include "kinematics.cuh"

constexpr double LINEAR_VISCOSITY = 0.5;
constexpr double QUADRATIC_VISCOSITY = 2.0 / 3.0;
constexpr double LIMITER_GAIN = 2.0;
constexpr double MAX_LIMITER = 1.0;
constexpr double MAX_VISCOSITY = 1.0e12;

constexpr double GAMMA_MINUS_ONE = 2.0 / 3.0;
constexpr double MIN_ENERGY = -1.0e15;
constexpr double MIN_RELATIVE_VOLUME = 1.0e-9;
constexpr double MAX_RELATIVE_VOLUME = 1.0e9;
constexpr double MIN_SOUND_SPEED = 0.3333333e-18;

// Values this close to zero (or to one, for the relative volume) are rounded to it.
constexpr double ENERGY_CUTOFF = 1.0e-7;
constexpr double PRESSURE_CUTOFF = 1.0e-7;
constexpr double VISCOSITY_CUTOFF = 1.0e-7;
constexpr double VOLUME_CUTOFF = 1.0e-10;

constexpr double COURANT_COMPRESSION_WEIGHT = 256.0;
constexpr double MAX_VOLUME_CHANGE = 0.1;

// The viscosity is linear * sound speed + quadratic.
struct ViscosityTerms {
    double linear, quadratic;
};

struct Gas {
    double energy, pressure, viscosity, sound_speed;
};

// One where the strain rate varies smoothly along `axis`, and zero at a shock.
__device__ __forceinline__ double smoothness(const Domain &domain, int element, int axis)
{
    const double *strain = domain.axial_strain + axis * domain.elements;
    const int low = domain.neighbour[2 * axis * domain.elements + element];
    const int high = domain.neighbour[(2 * axis + 1) * domain.elements + element];
    const double low_strain = low == NONE ? 0.0 : strain[low];
    const double high_strain = high == NONE ? 0.0 : strain[high];
    const double inverse = 1.0 / (strain[element] + TINY);
    const double low_ratio = low_strain * inverse;
    const double high_ratio = high_strain * inverse;
    const double limited = fmin(0.5 * (low_ratio + high_ratio), LIMITER_GAIN * fmin(low_ratio, high_ratio));
    return fmin(fmax(limited, 0.0), MAX_LIMITER);
}

__device__ __forceinline__ ViscosityTerms monotonic_viscosity(const Domain &domain, int element)
{
    double linear = 0.0, quadratic = 0.0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const double closing = fmax(-domain.axial_stretch[axis * domain.elements + element], 0.0);
        const double limiter = smoothness(domain, element, axis);
        linear += closing * (1.0 - limiter);
        quadratic += closing * closing * (1.0 - limiter * limiter);
    }
    if (domain.divergence[element] > 0.0) return {0.0, 0.0};
    const double density = 1.0 / domain.new_relative_volume[element];
    return {LINEAR_VISCOSITY * density * linear, QUADRATIC_VISCOSITY * density * quadratic};
}

// An ideal gas with this energy (for each unit of initial volume) and relative volume.
__device__ __forceinline__ Gas gas_at(double energy, double volume, const ViscosityTerms &terms)
{
    double pressure = GAMMA_MINUS_ONE * energy / volume;
    if (pressure < PRESSURE_CUTOFF || volume >= MAX_RELATIVE_VOLUME) pressure = 0.0;
    const double speed_squared = GAMMA_MINUS_ONE * (energy + volume * pressure);
    const double sound_speed =
        speed_squared > MIN_SOUND_SPEED * MIN_SOUND_SPEED ? sqrt(speed_squared) : MIN_SOUND_SPEED;
    return {energy, pressure, terms.linear * sound_speed + terms.quadratic, sound_speed};
}

__device__ __forceinline__ double settle_energy(double energy)
{
    return fabs(energy) < ENERGY_CUTOFF ? 0.0 : fmax(energy, MIN_ENERGY);
}

// Integrates de = -(p + q) dv over the step, with Kutta's third-order rule.
__device__ __forceinline__ Gas advance_gas(const Domain &domain, int element)
{
    const double unbounded = domain.new_relative_volume[element];
    const double change = unbounded - domain.relative_volume[element];
    const double volume = fmin(fmax(unbounded, MIN_RELATIVE_VOLUME), MAX_RELATIVE_VOLUME);
    const double half_volume = volume == unbounded ? volume - 0.5 * change : volume;
    const double start_pressure = volume < MAX_RELATIVE_VOLUME ? domain.pressure[element] : 0.0;
    const double start_load = start_pressure + domain.viscosity[element];

    ViscosityTerms terms = monotonic_viscosity(domain, element);
    if (change > 0.0) terms = {0.0, 0.0};

    double energy = fmax(domain.energy[element] - 0.5 * change * start_load, MIN_ENERGY);
    const Gas half = gas_at(energy, half_volume, terms);
    const double half_load = half.pressure + half.viscosity;

    energy = settle_energy(energy + change * (1.5 * start_load - 2.0 * half_load));
    const Gas predicted = gas_at(energy, volume, terms);
    const double end_load = predicted.pressure + predicted.viscosity;

    energy = settle_energy(energy - change * (7.0 * start_load - 8.0 * half_load + end_load) * (1.0 / 6.0));
    return gas_at(energy, volume, terms);
}

__device__ __forceinline__ double courant_step(double length, double sound_speed, double divergence)
{
    const double closing_speed = length * fmin(divergence, 0.0);
    return length /
           sqrt(sound_speed * sound_speed + COURANT_COMPRESSION_WEIGHT * closing_speed * closing_speed);
}

__device__ __forceinline__ void store_block_limits(const Domain &domain, double courant_limit,
                                                   double volume_limit)
{
    __shared__ double limits[2][THREADS];
    const int thread = threadIdx.x;
    limits[0][thread] = courant_limit;
    limits[1][thread] = volume_limit;
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (thread < half) {
            limits[0][thread] = fmin(limits[0][thread], limits[0][thread + half]);
            limits[1][thread] = fmin(limits[1][thread], limits[1][thread + half]);
        }
    }
    if (thread == 0) {
        domain.step_limits[2 * blockIdx.x] = limits[0][0];
        domain.step_limits[2 * blockIdx.x + 1] = limits[1][0];
    }
}

__global__ void __launch_bounds__(THREADS) update_material(Domain domain)
{
    double courant_limit = NO_STEP_LIMIT, volume_limit = NO_STEP_LIMIT;
    for (int element = blockIdx.x * blockDim.x + threadIdx.x; element < domain.elements;
         element += gridDim.x * blockDim.x) {
        const double volume = domain.new_relative_volume[element];
        const double divergence = domain.divergence[element];
        const double length = domain.length[element];
        const Gas gas = advance_gas(domain, element);

        domain.energy[element] = gas.energy;
        domain.pressure[element] = gas.pressure;
        domain.viscosity[element] = gas.viscosity < VISCOSITY_CUTOFF ? 0.0 : gas.viscosity;
        domain.sound_speed[element] = gas.sound_speed;
        domain.relative_volume[element] = fabs(volume - 1.0) < VOLUME_CUTOFF ? 1.0 : volume;
        if (gas.viscosity > MAX_VISCOSITY) *domain.fault = RUNAWAY_VISCOSITY;

        // Elements that the blast has not reached set no limit.
        if (divergence != 0.0) {
            courant_limit = fmin(courant_limit, courant_step(length, gas.sound_speed, divergence));
            volume_limit = fmin(volume_limit, MAX_VOLUME_CHANGE / (fabs(divergence) + 1.0e-20));
        }
    }
    store_block_limits(domain, courant_limit, volume_limit);
}
