#include <getopt.h>
#include <math.h>

#include "backprop.h"
#include "support.h"

constexpr int PATTERN_COUNT = 4;
// Inputs shrink as the layer widens, to keep this 2-norm. Otherwise one update would saturate every
// hidden unit of a wide network.
constexpr double PATTERN_NORM = 8.0;
// These keep every index within an int.
constexpr int MAX_INPUTS = 1 << 25;
constexpr int MAX_STEPS = 1 << 25;

static const char USAGE[] =
    "usage: backprop [--inputs N] [--steps N] [--seed N] [--stride N] [--OUTPUT FILE]...\n"
    "  --inputs N       units in the input layer (default 65536)\n"
    "  --steps N        training steps (default 32)\n"
    "  --seed N         draws the patterns and the first weights (default 0)\n"
    "  --stride N       write only every Nth row of the hidden layer (default 1)\n"
    "Outputs, as raw doubles:\n"
    "  --weights FILE   the trained weights\n"
    "  --changes FILE   the last step's changes to them\n"
    "  --history FILE   each step's activations\n"
    "  --patterns FILE  the training patterns and their targets\n";

struct Options {
    int inputs = 65536;
    int steps = 32;
    int seed = 0;
    int stride = 1;
    const char *weights_path = nullptr;
    const char *changes_path = nullptr;
    const char *history_path = nullptr;
    const char *patterns_path = nullptr;
};

static Options parse_options(int argc, char **argv)
{
    static const option known[] = {
        {"inputs", required_argument, nullptr, 'i'},  {"steps", required_argument, nullptr, 'n'},
        {"seed", required_argument, nullptr, 'r'},    {"stride", required_argument, nullptr, 's'},
        {"weights", required_argument, nullptr, 'w'}, {"changes", required_argument, nullptr, 'c'},
        {"history", required_argument, nullptr, 'a'}, {"patterns", required_argument, nullptr, 'p'},
        {"help", no_argument, nullptr, 'h'},          {}};
    Options options;
    for (int code; (code = getopt_long(argc, argv, "h", known, nullptr)) != -1;) {
        switch (code) {
        case 'i': options.inputs = parse_integer("--inputs", optarg, 1, MAX_INPUTS); break;
        case 'n': options.steps = parse_integer("--steps", optarg, 1, MAX_STEPS); break;
        case 'r': options.seed = parse_integer("--seed", optarg, 0, MAX_SEED); break;
        case 's': options.stride = parse_integer("--stride", optarg, 1, MAX_INPUTS); break;
        case 'w': options.weights_path = optarg; break;
        case 'c': options.changes_path = optarg; break;
        case 'a': options.history_path = optarg; break;
        case 'p': options.patterns_path = optarg; break;
        case 'h': fputs(USAGE, stdout); exit(EXIT_SUCCESS);
        default: fputs(USAGE, stderr); exit(EXIT_FAILURE);
        }
    }
    if (optind < argc) fail("unexpected argument '%s'; see --help", argv[optind]);
    return options;
}

// Targets are low and high in turn, as for two classes.
static Patterns draw_patterns(int inputs, uint64_t *random)
{
    Patterns patterns;
    patterns.count = PATTERN_COUNT;
    patterns.rows = 1 + inputs;
    patterns.inputs = (double *)allocate(patterns.count * patterns.rows, sizeof(double));
    patterns.targets = (double *)allocate(patterns.count, sizeof(double));

    const double largest = PATTERN_NORM * sqrt(3.0 / inputs);
    for (int pattern = 0; pattern < patterns.count; pattern++) {
        patterns.targets[pattern] = pattern % 2 ? 0.9 : 0.1;
        patterns.inputs[pattern * patterns.rows] = 1.0;
        for (int row = 1; row < patterns.rows; row++)
            patterns.inputs[pattern * patterns.rows + row] = random_uniform(random, -largest, largest);
    }
    return patterns;
}

static Layers allocate_layers(int rows)
{
    Layers layers;
    layers.hidden = (double *)allocate(rows * HIDDEN, sizeof(double));
    layers.output = (double *)allocate(1 + HIDDEN, sizeof(double));
    return layers;
}

static void draw_weights(const Layers &weights, int rows, uint64_t *random)
{
    for (int i = 0; i < rows * HIDDEN; i++)
        weights.hidden[i] = random_uniform(random, -1.0, 1.0) / PATTERN_NORM;
    for (int i = 0; i <= HIDDEN; i++) weights.output[i] = random_uniform(random, -0.5, 0.5);
}

static void write_layers(const char *path, const Layers &layers, int rows, int stride)
{
    FILE *file = create_file(path);
    for (int row = 0; row < rows; row += stride) write_doubles(file, layers.hidden + row * HIDDEN, HIDDEN);
    write_doubles(file, layers.output, 1 + HIDDEN);
    close_file(file, path);
}

static void write_history(const char *path, const double *history, int steps)
{
    FILE *file = create_file(path);
    write_doubles(file, history, steps * ACTIVATIONS);
    close_file(file, path);
}

static void write_patterns(const char *path, const Patterns &patterns)
{
    FILE *file = create_file(path);
    write_doubles(file, patterns.inputs, patterns.count * patterns.rows);
    write_doubles(file, patterns.targets, patterns.count);
    close_file(file, path);
}

static double loss_at(int step, const Patterns &patterns, const double *history)
{
    const double miss = patterns.targets[step % patterns.count] - history[step * ACTIVATIONS + HIDDEN];
    return 0.5 * miss * miss;
}

int main(int argc, char **argv)
{
    const Options options = parse_options(argc, argv);
    uint64_t random = options.seed;
    const Patterns patterns = draw_patterns(options.inputs, &random);
    const Layers weights = allocate_layers(patterns.rows);
    const Layers changes = allocate_layers(patterns.rows);
    double *history = (double *)allocate(options.steps * ACTIVATIONS, sizeof(double));
    draw_weights(weights, patterns.rows, &random);

    train(patterns, options.steps, weights, changes, history);

    printf("First loss = %.16e\n", loss_at(0, patterns, history));
    printf("Last loss = %.16e\n", loss_at(options.steps - 1, patterns, history));
    if (options.weights_path) write_layers(options.weights_path, weights, patterns.rows, options.stride);
    if (options.changes_path) write_layers(options.changes_path, changes, patterns.rows, options.stride);
    if (options.history_path) write_history(options.history_path, history, options.steps);
    if (options.patterns_path) write_patterns(options.patterns_path, patterns);

    free(patterns.inputs);
    free(patterns.targets);
    free(weights.hidden);
    free(weights.output);
    free(changes.hidden);
    free(changes.output);
    free(history);
    return EXIT_SUCCESS;
}
