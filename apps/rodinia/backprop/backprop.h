#pragma once

constexpr int HIDDEN = 16;
// What a step records: the hidden units' activations, then the output unit's.
constexpr int ACTIVATIONS = HIDDEN + 1;

// The weights of a network with one output unit, or changes to them. Row 0 of each layer is its bias.
struct Layers {
    double *hidden; // [row * HIDDEN + unit], with a row for each input
    double *output; // [1 + unit]
};

struct Patterns {
    int count;
    int rows;       // inputs, and the constant one in front that drives the bias
    double *inputs; // [pattern * rows + row]
    double *targets;
};

// Trains on one pattern a step, in turn. Updates `weights`, and stores the last step's `changes`
// and each step's activations. All arrays are in host memory.
void train(const Patterns &patterns, int steps, const Layers &weights, const Layers &changes,
           double *history);
