/* Fills in the record of an evaluation. */
#include "evaluate/sample.h"

#include "ampt/error.h"
#include "ampt/process.h"
#include "ampt/statistics.h"

#include <math.h>
#include <sys/file.h>

static const double kernel_resolution = 0.005, wall_resolution = 0.02;

double ampt_bench_resolution(const AmptBench *bench)
{
    return ampt_program_times_kernels(bench->program) ? kernel_resolution : wall_resolution;
}

AmptSearchSpace ampt_bench_space(const AmptBench *bench, const AmptWorkload *workload, const GArray *shares)
{
    AmptSearchSpace space = {.workload = workload,
                             .shares = &g_array_index(shares, double, 0),
                             .prices = ampt_bench_prices(bench),
                             .seed = bench->seed,
                             .islands = 1,
                             .resolution = ampt_bench_resolution(bench)};
    space.genes = ampt_program_genes(bench->program, &space.extra_count);
    space.extra_count -= space.gene_count = workload->gene_count;
    space.edges = ampt_program_edges(bench->program, &space.edge_count);
    /* Coarse rounding can flatter a figure that the program computes of itself, such as a residual. */
    for (guint i = 0; i < bench->project->outputs->len; i++) {
        const AmptOutput *output = &g_array_index(bench->project->outputs, AmptOutput, i);
        const bool relative = output->metric == AMPT_RELATIVE_L2 || output->metric == AMPT_RELATIVE_MAX;
        if (output->metric != AMPT_EXACT && output->metric != AMPT_VALUE)
            space.relative_tolerance = MAX(space.relative_tolerance, relative ? output->tolerance : INFINITY);
    }
    return space;
}

char *ampt_patch_digest(const AmptRewrite *rewrite)
{
    const GString *patch = rewrite->patch;
    return patch->len ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, patch->str, (gssize)patch->len)
                      : g_strdup("");
}

AmptEvaluation *ampt_evaluation_new(const AmptBench *bench, GBytes *vector, const char *digest,
                                    AmptPhase phase)
{
    AmptEvaluation *evaluation = ampt_record_new(&ampt_tables[AMPT_EVALUATION_TABLE]);
    guint count;
    const AmptGene *genes = ampt_program_genes(bench->program, &count);
    evaluation->vector = vector ? g_bytes_ref(vector) : ampt_original_vector(genes, count);
    evaluation->digest = g_strdup(digest);
    evaluation->phase = phase;
    return evaluation;
}

void ampt_evaluation_add(AmptEvaluation *evaluation, const AmptSample *sample)
{
    AmptRun kept = *sample->run;
    if (evaluation->phase > AMPT_SEARCH) kept.kernel_times = NULL;
    evaluation->judge_seconds += sample->judge_seconds;
    g_ptr_array_add(evaluation->runs, ampt_record_copy(&ampt_run_schema, &kept));
    if (evaluation->message || !sample->message) return;
    evaluation->outcome = sample->run->outcome;
    evaluation->message = g_strdup(sample->message);
}

bool ampt_lock_for_work(const AmptBench *bench, AmptFd *lock, GError **error)
{
    return ampt_program_times_kernels(bench->program) ||
           ampt_lock_file(bench->placement->node_lock, LOCK_SH, lock, error);
}

bool ampt_evaluation_build(const AmptBench *bench, AmptWorkspace *workspace, const AmptRewrite *rewrite,
                           AmptBuildKind kind, AmptEvaluation *record, GError **error)
{
    g_auto(AmptFd) lock = -1;
    if (!ampt_lock_for_work(bench, &lock, error)) return false;
    const double start = ampt_now_seconds();
    g_autoptr(GError) failure = NULL;
    const bool built = ampt_workspace_build(workspace, rewrite, kind, &failure);
    record->build_seconds += ampt_now_seconds() - start;
    if (built) return true;
    if (ampt_error_status(failure) != AMPT_ERROR_BUILD) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!ampt_process_check_space(failure->message, error)) return false;
    record->outcome = AMPT_BUILD_FAILED;
    record->message = g_strdup(failure->message);
    return true;
}
