#include <getopt.h>

#include "lavamd.h"
#include "support.h"

constexpr double ALPHA = 0.5;
constexpr int MAX_BOXES_PER_EDGE = 256; // keeps particle indices within an int

static const char USAGE[] = "usage: lavamd [--boxes N] [--seed N] [--output FILE] [--particles FILE]\n"
                            "  --boxes N         boxes along each edge of the cube (default 10)\n"
                            "  --seed N          draws the positions and charges (default 0)\n"
                            "  --output FILE     write potential, force x, y and z as raw doubles\n"
                            "  --particles FILE  write x, y, z and charge as raw doubles\n";

struct Options {
    int edge = 10;
    int seed = 0;
    const char *output_path = nullptr;
    const char *particles_path = nullptr;
};

static Options parse_options(int argc, char **argv)
{
    static const option known[] = {
        {"boxes", required_argument, nullptr, 'b'},  {"seed", required_argument, nullptr, 'r'},
        {"output", required_argument, nullptr, 'o'}, {"particles", required_argument, nullptr, 'p'},
        {"help", no_argument, nullptr, 'h'},         {}};
    Options options;
    for (int code; (code = getopt_long(argc, argv, "h", known, nullptr)) != -1;) {
        switch (code) {
        case 'b': options.edge = parse_integer("--boxes", optarg, 1, MAX_BOXES_PER_EDGE); break;
        case 'r': options.seed = parse_integer("--seed", optarg, 0, MAX_SEED); break;
        case 'o': options.output_path = optarg; break;
        case 'p': options.particles_path = optarg; break;
        case 'h': fputs(USAGE, stdout); exit(EXIT_SUCCESS);
        default: fputs(USAGE, stderr); exit(EXIT_FAILURE);
        }
    }
    if (optind < argc) fail("unexpected argument '%s'; see --help", argv[optind]);
    return options;
}

static NearBoxes find_near_boxes(int home, int edge)
{
    NearBoxes near = {1, {home}};
    for (int offset = 0; offset < MAX_NEAR_BOXES; offset++) {
        const int i = home % edge + offset % 3 - 1;
        const int j = home / edge % edge + offset / 3 % 3 - 1;
        const int k = home / (edge * edge) + offset / 9 - 1;
        if (i < 0 || i >= edge || j < 0 || j >= edge || k < 0 || k >= edge) continue;
        const int box = (k * edge + j) * edge + i;
        if (box != home) near.box[near.count++] = box;
    }
    return near;
}

// Fills a cube of unit boxes with particles at uniformly random places.
static Particles scatter_particles(int edge, int seed)
{
    Particles particles;
    particles.box_count = edge * edge * edge;
    const int count = particles.box_count * PARTICLES_PER_BOX;
    particles.near = (NearBoxes *)allocate(particles.box_count, sizeof(NearBoxes));
    particles.x = (double *)allocate(count, sizeof(double));
    particles.y = (double *)allocate(count, sizeof(double));
    particles.z = (double *)allocate(count, sizeof(double));
    particles.charge = (double *)allocate(count, sizeof(double));

    uint64_t random = seed;
    for (int box = 0; box < particles.box_count; box++) {
        particles.near[box] = find_near_boxes(box, edge);
        for (int i = box * PARTICLES_PER_BOX; i < (box + 1) * PARTICLES_PER_BOX; i++) {
            particles.x[i] = box % edge + random_uniform(&random, 0.0, 1.0);
            particles.y[i] = box / edge % edge + random_uniform(&random, 0.0, 1.0);
            particles.z[i] = box / (edge * edge) + random_uniform(&random, 0.0, 1.0);
            particles.charge[i] = random_uniform(&random, 0.1, 1.0);
        }
    }
    return particles;
}

static void write_particles(const char *path, const Particles &particles, int count)
{
    FILE *file = create_file(path);
    write_doubles(file, particles.x, count);
    write_doubles(file, particles.y, count);
    write_doubles(file, particles.z, count);
    write_doubles(file, particles.charge, count);
    close_file(file, path);
}

static void write_field(const char *path, const Field &field, int count)
{
    FILE *file = create_file(path);
    write_doubles(file, field.potential, count);
    write_doubles(file, field.force_x, count);
    write_doubles(file, field.force_y, count);
    write_doubles(file, field.force_z, count);
    close_file(file, path);
}

int main(int argc, char **argv)
{
    const Options options = parse_options(argc, argv);
    const Particles particles = scatter_particles(options.edge, options.seed);
    const int count = particles.box_count * PARTICLES_PER_BOX;

    Field field;
    field.potential = (double *)allocate(count, sizeof(double));
    field.force_x = (double *)allocate(count, sizeof(double));
    field.force_y = (double *)allocate(count, sizeof(double));
    field.force_z = (double *)allocate(count, sizeof(double));
    compute_field(particles, ALPHA, field);

    double energy = 0.0;
    for (int i = 0; i < count; i++) energy += 0.5 * particles.charge[i] * field.potential[i];
    printf("Particles = %d\nEnergy = %.16e\n", count, energy);
    if (options.particles_path) write_particles(options.particles_path, particles, count);
    if (options.output_path) write_field(options.output_path, field, count);

    free(particles.near);
    free(particles.x);
    free(particles.y);
    free(particles.z);
    free(particles.charge);
    free(field.potential);
    free(field.force_x);
    free(field.force_y);
    free(field.force_z);
    return EXIT_SUCCESS;
}
