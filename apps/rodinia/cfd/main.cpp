#include <getopt.h>
#include <math.h>

#include "solver.h"
#include "support.h"

constexpr int NONE = -1;
constexpr double DEGREE = M_PI / 180.0;
constexpr int RODINIA_BLOCK = 128;

static const char USAGE[] =
    "usage: cfd (MESH | --cells N) [--steps N] [--seed N] [--shuffle] [--output FILE] [--write-mesh FILE]\n"
    "  MESH               a mesh file in Rodinia's text layout\n"
    "  --cells N          generate a duct of at least N cells instead\n"
    "  --steps N          time steps (default 2000)\n"
    "  --seed N           draw the free stream and the duct (default: Mach 1.2 along x)\n"
    "  --shuffle          solve with the cells in random order\n"
    "  --output FILE      write raw doubles there, instead of density, momentum and density_energy\n"
    "  --write-mesh FILE  save the mesh in Rodinia's text layout\n";

struct Options {
    const char *mesh_path = nullptr;
    int cells = NONE;
    int steps = 2000;
    int seed = NONE;
    bool shuffle = false;
    const char *output_path = nullptr;
    const char *saved_mesh_path = nullptr;
};

static Options parse_options(int argc, char **argv)
{
    static const option known[] = {
        {"cells", required_argument, nullptr, 'c'},  {"steps", required_argument, nullptr, 'n'},
        {"seed", required_argument, nullptr, 'r'},   {"shuffle", no_argument, nullptr, 'x'},
        {"output", required_argument, nullptr, 'o'}, {"write-mesh", required_argument, nullptr, 'w'},
        {"help", no_argument, nullptr, 'h'},         {}};
    Options options;
    for (int code; (code = getopt_long(argc, argv, "h", known, nullptr)) != -1;) {
        switch (code) {
        case 'c': options.cells = parse_integer("--cells", optarg, 1, MAX_CELLS); break;
        case 'n': options.steps = parse_integer("--steps", optarg, 0, INT32_MAX); break;
        case 'r': options.seed = parse_integer("--seed", optarg, 0, MAX_SEED); break;
        case 'x': options.shuffle = true; break;
        case 'o': options.output_path = optarg; break;
        case 'w': options.saved_mesh_path = optarg; break;
        case 'h': fputs(USAGE, stdout); exit(EXIT_SUCCESS);
        default: fputs(USAGE, stderr); exit(EXIT_FAILURE);
        }
    }
    if (optind < argc) options.mesh_path = argv[optind++];
    if (optind < argc) fail("unexpected argument '%s'; see --help", argv[optind]);
    if ((options.mesh_path != nullptr) == (options.cells != NONE))
        fail("give either a mesh file or --cells; see --help");
    return options;
}

static void restore_order(double *solution, int cells, const int *new_number)
{
    double *shuffled = (double *)allocate(cells, sizeof(double));
    for (int variable = 0; variable < VARIABLES; variable++) {
        for (int cell = 0; cell < cells; cell++) shuffled[cell] = solution[variable * cells + cell];
        for (int cell = 0; cell < cells; cell++)
            solution[variable * cells + cell] = shuffled[new_number[cell]];
    }
    free(shuffled);
}

static void check_solution(const double *solution, int cells, int steps)
{
    for (int i = 0; i < VARIABLES * cells; i++) {
        if (!isfinite(solution[i]))
            fail("the solution diverged: cell %d is not finite after %d steps", i % cells + 1, steps);
    }
}

// As Rodinia writes it: the number of cells, that number padded to whole blocks, then a line a cell.
static void write_text(const char *path, const double *solution, int cells, Variable first, Variable last)
{
    FILE *file = create_file(path);
    fprintf(file, "%d %d\n", cells, (cells + RODINIA_BLOCK - 1) / RODINIA_BLOCK * RODINIA_BLOCK);
    for (int cell = 0; cell < cells; cell++) {
        for (int variable = first; variable <= last; variable++)
            fprintf(file, "%.17g%c", solution[variable * cells + cell], variable == last ? '\n' : ' ');
    }
    close_file(file, path);
}

static void write_solution(const char *raw_path, const double *solution, int cells)
{
    if (raw_path) {
        FILE *file = create_file(raw_path);
        write_doubles(file, solution, VARIABLES * cells);
        close_file(file, raw_path);
    } else {
        write_text("density", solution, cells, DENSITY, DENSITY);
        write_text("momentum", solution, cells, MOMENTUM_X, MOMENTUM_Z);
        write_text("density_energy", solution, cells, ENERGY, ENERGY);
    }
}

int main(int argc, char **argv)
{
    const Options options = parse_options(argc, argv);
    uint64_t random = options.seed;
    FreeStream stream = {1.2, 0.0};
    if (options.seed != NONE) {
        stream.mach = random_uniform(&random, 1.1, 1.3);
        stream.angle_of_attack = random_uniform(&random, -2.0 * DEGREE, 2.0 * DEGREE);
    }

    Mesh mesh = options.mesh_path ? read_mesh(options.mesh_path) : generate_duct(options.cells, &random);
    if (options.saved_mesh_path) write_mesh(options.saved_mesh_path, mesh);
    int *new_number = (int *)allocate(mesh.cells, sizeof(int));
    if (options.shuffle) shuffle_cells(mesh, &random, new_number);
    printf("Cells = %d\nMean neighbour distance = %.1f\n", mesh.cells, mean_neighbour_distance(mesh));
    printf("Mach number = %.17g\nAngle of attack = %.17g (degrees)\n", stream.mach,
           stream.angle_of_attack / DEGREE);

    double *solution = (double *)allocate(VARIABLES * mesh.cells, sizeof(double));
    solve(mesh, stream, options.steps, solution);
    if (options.shuffle) restore_order(solution, mesh.cells, new_number);
    check_solution(solution, mesh.cells, options.steps);
    write_solution(options.output_path, solution, mesh.cells);

    free(solution);
    free(new_number);
    free_mesh(mesh);
    return EXIT_SUCCESS;
}
