#include <getopt.h>
#include <math.h>

#include "lulesh.h"
#include "support.h"

constexpr int MAX_SIZE = 400; // keeps the index of every corner force within an int

static const char USAGE[] = "usage: lulesh [-s SIZE] [-i CYCLES] [--seed N] [--output FILE]\n"
                            "  -s SIZE        elements along each edge of the cube (default 30)\n"
                            "  -i CYCLES      stop after this many cycles (default: run to the end)\n"
                            "  --seed N       vary the blast and the mesh (default: the standard problem)\n"
                            "  --output FILE  write each element's final energy as a raw double\n";

struct Options {
    int size = 30;
    int max_cycles = INT32_MAX;
    int seed = NONE;
    const char *output_path = nullptr;
};

static Options parse_options(int argc, char **argv)
{
    static const option known[] = {{"seed", required_argument, nullptr, 'r'},
                                   {"output", required_argument, nullptr, 'o'},
                                   {"help", no_argument, nullptr, 'h'},
                                   {}};
    Options options;
    for (int code; (code = getopt_long(argc, argv, "s:i:h", known, nullptr)) != -1;) {
        switch (code) {
        case 's': options.size = parse_integer("-s", optarg, 1, MAX_SIZE); break;
        case 'i': options.max_cycles = parse_integer("-i", optarg, 1, INT32_MAX); break;
        case 'r': options.seed = parse_integer("--seed", optarg, 0, MAX_SEED); break;
        case 'o': options.output_path = optarg; break;
        case 'h': fputs(USAGE, stdout); exit(EXIT_SUCCESS);
        default: fputs(USAGE, stderr); exit(EXIT_FAILURE);
        }
    }
    if (optind < argc) fail("unexpected argument '%s'; see --help", argv[optind]);
    return options;
}

// Swapping x and y leaves the problem unchanged, so these differences are rounding error alone.
static void report_symmetry(const double *energy, int size)
{
    double largest = 0.0, total = 0.0, largest_relative = 0.0;
    for (int row = 0; row < size; row++) {
        for (int column = row + 1; column < size; column++) {
            const double mirrored = energy[column * size + row];
            const double difference = fabs(energy[row * size + column] - mirrored);
            total += difference;
            largest = fmax(largest, difference);
            if (mirrored != 0.0) largest_relative = fmax(largest_relative, difference / mirrored);
        }
    }
    printf("MaxAbsDiff = %.16e\nTotalAbsDiff = %.16e\nMaxRelDiff = %.16e\n", largest, total,
           largest_relative);
}

int main(int argc, char **argv)
{
    const Options options = parse_options(argc, argv);
    const Problem problem = make_sedov_problem(options.size, options.seed);
    double *energy = (double *)allocate(problem.elements, sizeof(double));

    const Run run = simulate(problem, options.max_cycles, energy);

    printf("Problem size = %d\n", options.size);
    printf("Iteration count = %d\n", run.cycles);
    printf("Final time = %.16e\n", run.time);
    printf("Final Origin Energy = %.16e\n", energy[0]);
    report_symmetry(energy, options.size);
    printf("Elapsed time = %.6f (s)\n", run.elapsed_seconds);
    printf("FOM = %.3f (thousand element updates/s)\n",
           1.0e-3 * problem.elements * run.cycles / run.elapsed_seconds);

    if (options.output_path) {
        FILE *file = create_file(options.output_path);
        write_doubles(file, energy, problem.elements);
        close_file(file, options.output_path);
    }
    free(energy);
    free_problem(problem);
    return EXIT_SUCCESS;
}
