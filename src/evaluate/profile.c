/* Says what each kernel of a build is like, and what bounds it. What the machine cannot tell is left out,
 * with the reason. */
#include "evaluate/profile.h"

#include "ampt/files.h"
#include "ampt/process.h"

#include <math.h>
#include <unistd.h>

enum { WARP = 32, REGISTER_GRAIN = 8, LISTING_SECONDS = 120 };
/* Until ncu has met all the kernels that it is to profile, each launch can take it a tenth of a second. */
enum { MOST_WATCHED_LAUNCHES = 64 };
static const double shortest_seconds = 4e-6; /* of a launch that is more than its own overhead */
static const double busy_share = 0.5;        /* of a unit's peak */
static const double least_occupancy = 0.1;
static const double slots_for_a_byte = 10; /* that a GPU can issue in the time that it moves one */

/* The share of the GPU's places for warps that the launch can fill. */
static double occupancy_of(const AmptGpu *gpu, const AmptTraced *kernel)
{
    if (!gpu->processors || !kernel->threads) return NAN;
    const double threads = ceil((double)kernel->threads / WARP) * WARP;
    const double registers = ceil((double)kernel->registers / REGISTER_GRAIN) * REGISTER_GRAIN * threads;
    const double room =
        fmin(fmin(gpu->threads / threads, gpu->blocks),
             fmin(gpu->registers / registers, gpu->shared_bytes / (double)kernel->shared_bytes));
    return fmin(floor(room), (double)kernel->blocks / gpu->processors) * threads / gpu->threads;
}

static const char *bound_of(const AmptProfile *profile, const AmptCode *code)
{
    if (profile->seconds < shortest_seconds * (double)profile->launches) return "launches";
    const double busiest = fmax(profile->arithmetic_use, profile->bandwidth_use);
    if (isnan(busiest) ? profile->occupancy < least_occupancy : busiest < busy_share) return "latency";
    if (!isnan(busiest)) return profile->arithmetic_use > profile->bandwidth_use ? "arithmetic" : "bandwidth";
    return !code ? "" : code->slots > slots_for_a_byte * code->bytes ? "arithmetic" : "bandwidth";
}

/* The toolkit's other programs stand beside the compiler that the build used. */
static char *find_tool(const AmptBench *bench, const char *name)
{
    g_autofree char *folder = ampt_original_toolkit(bench->original);
    g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ? g_steal_pointer(&path)
                                                                : g_find_program_in_path(name);
}

static char *take_file(const char *path)
{
    char *text = ampt_read_text(path);
    unlink(path);
    return text;
}

static GHashTable *read_codes(const AmptBench *bench, const AmptWorkspace *workspace, GString *obstacles)
{
    GHashTable *codes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *tool = find_tool(bench, "cuobjdump"), *path = ampt_process_scratch_path("listing");
    g_auto(GStrv) files = ampt_workspace_products(workspace, true);
    for (char **file = files; tool && *file; file++) {
        const AmptCommand command = {WORDS(tool, "-sass", "-res-usage", *file), .directory = "/",
                                     .stdout_path = path, .timeout_seconds = LISTING_SECONDS};
        ampt_process_run(&command, &(AmptExit){0}, NULL);
        g_autofree char *listing = take_file(path);
        ampt_listing_read(listing, codes);
    }
    if (!g_hash_table_size(codes))
        g_string_append(obstacles, tool ? "the build holds no machine code for cuobjdump to list; "
                                        : "cuobjdump is not installed; ");
    return codes;
}

static char *read_counters(const AmptBench *bench, const AmptWorkspace *workspace, const AmptSample *original,
                           const GArray *kernels, GString *obstacles)
{
    g_autofree char *tool = find_tool(bench, "ncu"), *path = ampt_process_scratch_path("counters");
    if (!tool) {
        g_string_append(obstacles, "ncu, which reads the GPU's counters, is not installed; ");
        return g_strdup("");
    }
    guint early = 0;
    for (guint i = 0; i < kernels->len; i++)
        early += g_array_index(kernels, AmptTraced, i).earlier < MOST_WATCHED_LAUNCHES;
    if (early < kernels->len)
        g_string_append_printf(obstacles, "counters are read only for kernels among the first %d launches; ",
                               MOST_WATCHED_LAUNCHES);
    g_auto(GStrv) prefix = ampt_counters_command(tool, early, path);
    ampt_sample_under(bench, workspace, original, prefix);
    char *log = take_file(path);
    g_autofree char *obstacle = strstr(log, "\"Metric Value\"") ? NULL : ampt_counters_obstacle(log);
    if (obstacle) g_string_append_printf(obstacles, "%s; ", obstacle);
    return log;
}

static int compare_times(gconstpointer first, gconstpointer second)
{
    const double a = ((const AmptTraced *)first)->seconds, b = ((const AmptTraced *)second)->seconds;
    return (a < b) - (a > b);
}

/* The instantiations and copies of a kernel are summed, and its longest one stands for them. */
static AmptProfile *add_to_row(GPtrArray *profiles, const AmptTraced *kernel)
{
    guint i = 0;
    while (i < profiles->len && !g_str_equal(((AmptProfile *)profiles->pdata[i])->kernel, kernel->name)) i++;
    const bool is_new = i == profiles->len;
    if (is_new) g_ptr_array_add(profiles, ampt_record_new(&ampt_tables[AMPT_PROFILE_TABLE]));
    AmptProfile *profile = profiles->pdata[i];
    profile->seconds += kernel->seconds;
    profile->launches += kernel->launches;
    if (is_new) profile->kernel = g_strdup(kernel->name);
    return is_new ? profile : NULL;
}

static GPtrArray *profile_build(const AmptBench *bench, const AmptWorkspace *workspace,
                                const AmptSample *original, GArray *kernels, bool with_counters)
{
    g_autoptr(GString) obstacles = g_string_new(with_counters ? "" : "the counters were not asked for; ");
    g_autoptr(GHashTable) codes = read_codes(bench, workspace, obstacles);
    g_autofree char *log =
        with_counters ? read_counters(bench, workspace, original, kernels, obstacles) : g_strdup("");
    g_string_truncate(obstacles, obstacles->len ? obstacles->len - strlen("; ") : 0);
    GPtrArray *profiles = g_ptr_array_new_with_free_func(ampt_record_free);
    g_array_sort(kernels, compare_times);
    for (guint i = 0; i < kernels->len; i++) {
        const AmptTraced *kernel = &g_array_index(kernels, AmptTraced, i);
        AmptProfile *profile = add_to_row(profiles, kernel);
        if (!profile) continue;
        const AmptCode *code = g_hash_table_lookup(codes, kernel->symbol);
        profile->registers = kernel->registers;
        profile->occupancy = occupancy_of(&bench->placement->gpu, kernel);
        profile->stack_bytes = code ? code->stack_bytes : (double)NAN;
        profile->fp64_instructions = code ? code->doubles : (double)NAN;
        profile->fp64_casts = code ? code->conversions : (double)NAN;
        ampt_counters_read(log, kernel->symbol, profile);
        profile->bound = g_strdup(bound_of(profile, code));
        profile->obstacle = g_strdup(obstacles->str);
    }
    return profiles;
}

GPtrArray *ampt_profile_kernels(const AmptBench *bench, const AmptWorkspace *patched, const char *digest,
                                guint input, bool with_original, bool with_counters, GError **error)
{
    const AmptBuild plain = ampt_plain_original(bench);
    g_autoptr(AmptSample) original = ampt_sample_original(bench, plain, input, AMPT_RUN_TIMED, NULL, error);
    g_autoptr(AmptSample) tuned =
        original && patched
            ? ampt_sample_candidate(bench, (AmptBuild){.workspace = patched}, original, AMPT_RUN_TIMED, error)
            : NULL;
    if (!original || *error) return NULL;
    g_autoptr(GPtrArray) profiles =
        with_original ? profile_build(bench, plain.workspace, original, original->kernels, with_counters)
                      : g_ptr_array_new_with_free_func(ampt_record_free);
    const guint of_original = profiles->len;
    if (tuned)
        g_ptr_array_extend_and_steal(profiles,
                                     profile_build(bench, patched, original, tuned->kernels, with_counters));
    for (guint i = 0; i < profiles->len; i++)
        ((AmptProfile *)profiles->pdata[i])->digest = g_strdup(i < of_original ? "" : digest);
    return ampt_process_check(error) ? g_steal_pointer(&profiles) : NULL;
}
