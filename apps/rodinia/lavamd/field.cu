#include "device.h"
#include "lavamd.h"

constexpr int THREADS = 128;

// One block for each box. The boxes near it pass through shared memory one at a time.
__global__ void sum_pairs(double alpha, const NearBoxes *near, const double *x, const double *y,
                          const double *z, const double *charge, double *potential, double *force_x,
                          double *force_y, double *force_z)
{
    __shared__ double source_x[PARTICLES_PER_BOX];
    __shared__ double source_y[PARTICLES_PER_BOX];
    __shared__ double source_z[PARTICLES_PER_BOX];
    __shared__ double source_charge[PARTICLES_PER_BOX];

    const int home = blockIdx.x;
    const double decay = alpha * alpha;

    for (int k = 0; k < near[home].count; k++) {
        const int first_source = near[home].box[k] * PARTICLES_PER_BOX;
        for (int j = threadIdx.x; j < PARTICLES_PER_BOX; j += blockDim.x) {
            source_x[j] = x[first_source + j];
            source_y[j] = y[first_source + j];
            source_z[j] = z[first_source + j];
            source_charge[j] = charge[first_source + j];
        }
        __syncthreads();

        for (int slot = threadIdx.x; slot < PARTICLES_PER_BOX; slot += blockDim.x) {
            const int i = home * PARTICLES_PER_BOX + slot;
            const double xi = x[i];
            const double yi = y[i];
            const double zi = z[i];
            double phi = potential[i];
            double fx = force_x[i];
            double fy = force_y[i];
            double fz = force_z[i];
            for (int j = 0; j < PARTICLES_PER_BOX; j++) {
                const double dx = xi - source_x[j];
                const double dy = yi - source_y[j];
                const double dz = zi - source_z[j];
                const double r2 = dx * dx + dy * dy + dz * dz;
                const double pair = source_charge[j] * exp(-decay * r2);
                const double push = 2.0 * decay * pair;
                phi += pair;
                fx += push * dx;
                fy += push * dy;
                fz += push * dz;
            }
            potential[i] = phi;
            force_x[i] = fx;
            force_y[i] = fy;
            force_z[i] = fz;
        }
        __syncthreads();
    }
}

void compute_field(const Particles &particles, double alpha, const Field &field)
{
    const size_t count = (size_t)particles.box_count * PARTICLES_PER_BOX;
    const size_t near_bytes = particles.box_count * sizeof(NearBoxes);

    NearBoxes *near;
    double *x, *y, *z, *charge;
    CUDA_CHECK(cudaMalloc(&near, near_bytes));
    CUDA_CHECK(cudaMalloc(&x, count * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&y, count * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&z, count * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&charge, count * sizeof(double)));
    CUDA_CHECK(cudaMemcpy(near, particles.near, near_bytes, cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(x, particles.x, count * sizeof(double), cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(y, particles.y, count * sizeof(double), cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(z, particles.z, count * sizeof(double), cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(charge, particles.charge, count * sizeof(double), cudaMemcpyHostToDevice));

    double *potential, *force_x, *force_y, *force_z;
    CUDA_CHECK(cudaMalloc(&potential, count * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&force_x, count * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&force_y, count * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&force_z, count * sizeof(double)));
    CUDA_CHECK(cudaMemset(potential, 0, count * sizeof(double)));
    CUDA_CHECK(cudaMemset(force_x, 0, count * sizeof(double)));
    CUDA_CHECK(cudaMemset(force_y, 0, count * sizeof(double)));
    CUDA_CHECK(cudaMemset(force_z, 0, count * sizeof(double)));

    LAUNCH(sum_pairs, particles.box_count, THREADS, alpha, near, x, y, z, charge, potential, force_x, force_y,
           force_z);

    CUDA_CHECK(cudaMemcpy(field.potential, potential, count * sizeof(double), cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaMemcpy(field.force_x, force_x, count * sizeof(double), cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaMemcpy(field.force_y, force_y, count * sizeof(double), cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaMemcpy(field.force_z, force_z, count * sizeof(double), cudaMemcpyDeviceToHost));

    CUDA_CHECK(cudaFree(near));
    CUDA_CHECK(cudaFree(x));
    CUDA_CHECK(cudaFree(y));
    CUDA_CHECK(cudaFree(z));
    CUDA_CHECK(cudaFree(charge));
    CUDA_CHECK(cudaFree(potential));
    CUDA_CHECK(cudaFree(force_x));
    CUDA_CHECK(cudaFree(force_y));
    CUDA_CHECK(cudaFree(force_z));
}
