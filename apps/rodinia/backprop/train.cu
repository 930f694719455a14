// Gradient descent with momentum on half the squared error, for two layers of sigmoid units.
#include "backprop.h"
#include "device.h"

constexpr double LEARNING_RATE = 0.3;
constexpr double MOMENTUM = 0.3;

constexpr int THREADS = 256;
constexpr int LANES = THREADS / HIDDEN; // threads of a block that work on the same unit
constexpr int ROWS_PER_BLOCK = 1024;

__device__ double sigmoid(double x)
{
    return 1.0 / (1.0 + exp(-x));
}

// Each block sums its own rows' share of every hidden unit's input.
__global__ void weigh_inputs(int rows, const double *inputs, const double *weights, double *block_sums)
{
    __shared__ double lane_sums[LANES][HIDDEN];
    const int first = blockIdx.x * ROWS_PER_BLOCK;
    const int end = first + ROWS_PER_BLOCK < rows ? first + ROWS_PER_BLOCK : rows;

    for (int thread = threadIdx.x; thread < THREADS; thread += blockDim.x) {
        const int lane = thread / HIDDEN, unit = thread % HIDDEN;
        double sum = 0.0;
#pragma unroll 8
        for (int row = first + lane; row < end; row += LANES)
            sum += inputs[row] * weights[row * HIDDEN + unit];
        lane_sums[lane][unit] = sum;
    }
    __syncthreads();

    for (int unit = threadIdx.x; unit < HIDDEN; unit += blockDim.x) {
        double total = 0.0;
        for (int lane = 0; lane < LANES; lane++) total += lane_sums[lane][unit];
        block_sums[blockIdx.x * HIDDEN + unit] = total;
    }
}

// One block completes the forward pass.
__global__ void activate(int blocks, const double *block_sums, const double *output_weights,
                         double *activations)
{
    __shared__ double lane_sums[LANES][HIDDEN];
    for (int thread = threadIdx.x; thread < THREADS; thread += blockDim.x) {
        const int lane = thread / HIDDEN, unit = thread % HIDDEN;
        double sum = 0.0;
#pragma unroll 16
        for (int block = lane; block < blocks; block += LANES) sum += block_sums[block * HIDDEN + unit];
        lane_sums[lane][unit] = sum;
    }
    __syncthreads();

    for (int unit = threadIdx.x; unit < HIDDEN; unit += blockDim.x) {
        double total = 0.0;
        for (int lane = 0; lane < LANES; lane++) total += lane_sums[lane][unit];
        activations[unit] = sigmoid(total);
    }
    __syncthreads();

    if (threadIdx.x == 0) {
        double drive = output_weights[0];
        for (int unit = 0; unit < HIDDEN; unit++) drive += activations[unit] * output_weights[1 + unit];
        activations[HIDDEN] = sigmoid(drive);
    }
}

// Passes the error back to the hidden units through the output weights, then updates those weights.
__global__ void update_output_layer(double target, const double *activations, double *weights,
                                    double *changes, double *hidden_errors)
{
    const double output = activations[HIDDEN];
    const double error = output * (1.0 - output) * (target - output);
    for (int row = threadIdx.x; row <= HIDDEN; row += blockDim.x) {
        const double signal = row == 0 ? 1.0 : activations[row - 1];
        if (row > 0) hidden_errors[row - 1] = signal * (1.0 - signal) * error * weights[row];
        const double change = LEARNING_RATE * error * signal + MOMENTUM * changes[row];
        weights[row] += change;
        changes[row] = change;
    }
}

__global__ void update_hidden_layer(int rows, const double *inputs, const double *hidden_errors,
                                    double *weights, double *changes)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < rows * HIDDEN; i += gridDim.x * blockDim.x) {
        const double change =
            LEARNING_RATE * hidden_errors[i % HIDDEN] * inputs[i / HIDDEN] + MOMENTUM * changes[i];
        weights[i] += change;
        changes[i] = change;
    }
}

// Device memory, laid out as on the host.
struct Network {
    double *inputs;
    double *hidden_weights, *hidden_changes;
    double *output_weights, *output_changes;
    double *block_sums, *hidden_errors, *history;
};

static Network upload_network(const Patterns &patterns, const Layers &weights, int blocks, int steps)
{
    const size_t rows = patterns.rows;
    Network net;
    CUDA_CHECK(cudaMalloc(&net.inputs, patterns.count * rows * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&net.hidden_weights, rows * HIDDEN * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&net.hidden_changes, rows * HIDDEN * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&net.output_weights, (1 + HIDDEN) * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&net.output_changes, (1 + HIDDEN) * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&net.block_sums, blocks * HIDDEN * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&net.hidden_errors, HIDDEN * sizeof(double)));
    CUDA_CHECK(cudaMalloc(&net.history, steps * ACTIVATIONS * sizeof(double)));

    CUDA_CHECK(cudaMemcpy(net.inputs, patterns.inputs, patterns.count * rows * sizeof(double),
                          cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(net.hidden_weights, weights.hidden, rows * HIDDEN * sizeof(double),
                          cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(net.output_weights, weights.output, (1 + HIDDEN) * sizeof(double),
                          cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemset(net.hidden_changes, 0, rows * HIDDEN * sizeof(double)));
    CUDA_CHECK(cudaMemset(net.output_changes, 0, (1 + HIDDEN) * sizeof(double)));
    return net;
}

static void free_network(const Network &net)
{
    CUDA_CHECK(cudaFree(net.inputs));
    CUDA_CHECK(cudaFree(net.hidden_weights));
    CUDA_CHECK(cudaFree(net.hidden_changes));
    CUDA_CHECK(cudaFree(net.output_weights));
    CUDA_CHECK(cudaFree(net.output_changes));
    CUDA_CHECK(cudaFree(net.block_sums));
    CUDA_CHECK(cudaFree(net.hidden_errors));
    CUDA_CHECK(cudaFree(net.history));
}

void train(const Patterns &patterns, int steps, const Layers &weights, const Layers &changes, double *history)
{
    const int rows = patterns.rows;
    const int blocks = (rows + ROWS_PER_BLOCK - 1) / ROWS_PER_BLOCK;
    const Network net = upload_network(patterns, weights, blocks, steps);

    for (int step = 0; step < steps; step++) {
        const int pattern = step % patterns.count;
        const double *inputs = net.inputs + (size_t)pattern * rows;
        double *activations = net.history + step * ACTIVATIONS;
        LAUNCH(weigh_inputs, blocks, THREADS, rows, inputs, net.hidden_weights, net.block_sums);
        LAUNCH(activate, 1, THREADS, blocks, net.block_sums, net.output_weights, activations);
        LAUNCH(update_output_layer, 1, 1 + HIDDEN, patterns.targets[pattern], activations, net.output_weights,
               net.output_changes, net.hidden_errors);
        LAUNCH(update_hidden_layer, blocks_for(rows * HIDDEN, THREADS), THREADS, rows, inputs,
               net.hidden_errors, net.hidden_weights, net.hidden_changes);
    }

    CUDA_CHECK(cudaMemcpy(weights.hidden, net.hidden_weights, rows * HIDDEN * sizeof(double),
                          cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaMemcpy(changes.hidden, net.hidden_changes, rows * HIDDEN * sizeof(double),
                          cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaMemcpy(weights.output, net.output_weights, (1 + HIDDEN) * sizeof(double),
                          cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaMemcpy(changes.output, net.output_changes, (1 + HIDDEN) * sizeof(double),
                          cudaMemcpyDeviceToHost));
    CUDA_CHECK(
        cudaMemcpy(history, net.history, steps * ACTIVATIONS * sizeof(double), cudaMemcpyDeviceToHost));
    free_network(net);
}
