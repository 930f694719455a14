/* evaluations PROJECT VECTORS run|build: evaluates vectors on one input, as the search would, and prints a
 * line for each. VECTORS has a line of digits for each, which start with the genes' levels. `build` makes no
 * runs. The working folder gets an archive and the first few patches. */
#include "bench.h"

#include <math.h>
#include <stdio.h>

enum { PATCHES = 3 };

typedef struct {
    AmptTask task;
    guint number;
    AmptRewrite *rewrite;
} Candidate;

static Candidate *read_candidate(const AmptBench *bench, const char *digits, guint number)
{
    guint genes;
    const AmptGene *all = ampt_program_genes(bench->program, &genes);
    if (strlen(digits) < genes) g_error("vector %u does not have %u levels", number, genes);
    guint8 *levels = g_malloc(genes);
    for (guint gene = 0; gene < genes; gene++)
        levels[gene] = ampt_gene_nearest_level(&all[gene], digits[gene] - '0');
    g_autoptr(GBytes) vector = g_bytes_new_take(levels, genes);
    AmptRewrite *rewrite = ampt_rewrite(bench->program, levels);
    g_autofree char *digest = ampt_patch_digest(rewrite);
    g_autofree char *path = g_strdup_printf("%u.patch", number);
    if (number < PATCHES) g_file_set_contents(path, rewrite->patch->str, -1, NULL);
    const Candidate candidate = {
        {ampt_evaluation_new(bench, vector, digest, AMPT_SEARCH), rewrite, .bar = INFINITY}, number, rewrite};
    return g_memdup2(&candidate, sizeof candidate);
}

static void free_candidate(Candidate *candidate)
{
    ampt_record_free(candidate->task.evaluation);
    ampt_rewrite_free(candidate->rewrite);
    g_free(candidate);
}

static void print_evaluation(guint number, const AmptEvaluation *evaluation)
{
    const AmptRun *run = evaluation->runs->len ? evaluation->runs->pdata[evaluation->runs->len - 1] : NULL;
    printf("%.4f %u %s %u %.4f %.4f", ampt_now_seconds(), number, ampt_outcome_names[evaluation->outcome],
           evaluation->shortcuts, evaluation->build_seconds, evaluation->judge_seconds);
    if (run)
        printf(" %.4f %.4f %.6f %.17g", run->wall_seconds, run->device_seconds, run->kernel_seconds,
               g_array_index(run->errors, double, 0));
    puts("");
}

static bool evaluate(const AmptBench *bench, char **vectors, bool run, GError **error)
{
    g_autoptr(AmptArchive) archive = ampt_archive_open(run ? "run" : "build", error);
    if (!archive) return false;
    g_autoptr(AmptEvaluator) evaluator = ampt_evaluator_new(bench);
    g_autoptr(AmptEvaluation) baseline = ampt_evaluation_new(bench, NULL, "", AMPT_BASELINE);
    g_autoptr(GArray) inputs = g_array_new(FALSE, TRUE, sizeof(guint));
    if (!ampt_evaluator_begin(evaluator, g_array_set_size(inputs, 1), true, baseline, error)) return false;
    if (baseline->message) fprintf(stderr, "evaluations: %s\n", baseline->message);
    g_array_set_size(inputs, run);
    print_evaluation(0, baseline);
    for (guint submitted = 0, collected = 0; vectors[collected]; collected++) {
        for (; vectors[submitted] && submitted - collected < ampt_evaluator_depth(evaluator); submitted++) {
            Candidate *candidate = read_candidate(bench, vectors[submitted], submitted);
            candidate->task.inputs = inputs;
            ampt_evaluator_submit(evaluator, &candidate->task);
        }
        Candidate *done = (Candidate *)ampt_evaluator_collect(evaluator, G_MAXINT);
        if (done->task.error ||
            !ampt_archive_append(archive, AMPT_EVALUATION_TABLE, done->task.evaluation, &done->task.error))
            g_error("%s", done->task.error->message);
        print_evaluation(done->number, done->task.evaluation);
        free_candidate(done);
    }
    return true;
}

static bool measure(const AmptBench *bench, char **arguments, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(arguments[0], &text, NULL, error)) return false;
    g_auto(GStrv) vectors = g_strsplit(g_strchomp(text), "\n", -1);
    return evaluate(bench, vectors, g_str_equal(arguments[1], "run"), error);
}

int main(int argc, char **argv)
{
    return run_on_bench(argc == 4 ? argv : NULL, "evaluations PROJECT VECTORS run|build", measure);
}
