/* patches PROJECT FOLDER COUNT: times the analysis and the making of patches, and writes those patches.
 * 0.patch lowers every gene; the others lower each gene with a chance of one half, one tenth or nine
 * tenths in turn. */
#include "ampt/process.h"
#include "ampt/workspace.h"

#include <stdio.h>
#include <sys/resource.h>

static bool write_patches(const AmptProgram *program, const char *folder, guint count, GError **error)
{
    static const double chances[] = {0.9, 0.5, 0.1};
    guint genes = 0, arrays = 0;
    const AmptGene *all = ampt_program_genes(program, &genes);
    for (guint gene = 0; gene < genes; gene++) arrays += all[gene].kind == AMPT_STORAGE;
    g_autofree guint8 *vector = g_malloc(genes + 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    gint64 microseconds = 0;
    for (guint i = 0; i < count; i++) {
        const double chance = i ? chances[i % G_N_ELEMENTS(chances)] : 1;
        for (guint gene = 0; gene < genes; gene++)
            vector[gene] = g_rand_double(random) < chance ? AMPT_FLOAT : AMPT_DOUBLE;
        const gint64 start = g_get_monotonic_time();
        g_autoptr(AmptRewrite) rewrite = ampt_rewrite(program, vector);
        microseconds += g_get_monotonic_time() - start;
        g_autofree char *path = g_strdup_printf("%s/%u.patch", folder, i);
        if (!g_file_set_contents(path, rewrite->patch->str, (gssize)rewrite->patch->len, error)) return false;
    }
    printf("genes %u\narrays %u\npatch_ms %.2f\n", genes, arrays, (double)microseconds / 1e3 / count);
    return true;
}

static bool measure(char **argv, GError **error)
{
    g_autoptr(AmptProject) project =
        ampt_process_start(error) ? ampt_project_load(argv[1], true, error) : NULL;
    g_autoptr(AmptOriginal) original = project ? ampt_original_build(project, NULL, error) : NULL;
    const gint64 start = g_get_monotonic_time();
    g_autoptr(AmptProgram) program = original ? ampt_original_analyze(original, error) : NULL;
    if (!program) return false;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("analysis_seconds %.2f\npeak_mb %ld\n", (double)(g_get_monotonic_time() - start) / 1e6,
           usage.ru_maxrss / 1024);
    guint count = 0;
    for (const AmptRemark *pinned = ampt_program_pinned(program, &count); count--; pinned++)
        printf("pinned_%s %s: %s\n", pinned->storage ? "array" : "scalar", pinned->name, pinned->reason);
    return write_patches(program, argv[2], g_ascii_strtoull(argv[3], NULL, 10), error);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: patches PROJECT FOLDER COUNT\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    const bool measured = measure(argv, &error);
    ampt_process_stop();
    if (!measured) fprintf(stderr, "patches: %s\n", error->message);
    return !measured;
}
