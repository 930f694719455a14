/* searches PROJECT FOLDER JOB...: runs searches on one input, without verdicts. A JOB is
 * STRATEGY:SEED:TOLERANCE:BUDGET[:WITHOUT], where the tolerance is a multiple of the all-low vector's error.
 * AMPT_ALL_LEVELS=1 adds the last stages, which go below float.
 * With a budget of 0, the models are fitted to half of the archive after the searches, and predict the rest.
 *
 * Every evaluation goes to an archive in FOLDER, and is taken from there when any search asks for it again,
 * in this call or a later one. It still counts. So a stopped benchmark resumes by running the same command.
 * The searches run side by side, which keeps the GPU busy.
 */
#include "bench.h"

#include <math.h>

enum { IN_FLIGHT = 12 };

typedef struct {
    const AmptBench *bench;
    AmptArchive *archive;
    AmptEvaluator *evaluator;
    GArray *inputs;
    AmptSearchSpace space;
    GHashTable *running; /* digest to Entry */
    double all_low_error;
    guint baseline_runs;
} Arena;

typedef struct {
    AmptTask task;
    AmptRewrite *rewrite;
} Entry;

typedef struct {
    const char *name;
    AmptSearch *search;
    double tolerance;
    guint budget, executions, seed;
    GQueue proposals; /* of AmptEvaluation, without runs */
    GHashTable *met;
} Job;

static void free_entry(Entry *entry)
{
    ampt_record_free(entry->task.evaluation);
    ampt_rewrite_free(entry->rewrite);
    g_free(entry);
}

/* NULL for the original, and for what has not been run. */
static const AmptCandidate *look_up(const Arena *arena, const char *digest)
{
    return ampt_history_candidate(ampt_archive_history(arena->archive), digest);
}

static AmptEvaluation *recall(const Arena *arena, const AmptCandidate *candidate)
{
    return ampt_history_recall(ampt_archive_history(arena->archive), candidate);
}

static AmptEvaluation *submit(const Arena *arena, GBytes *vector)
{
    g_autoptr(AmptRewrite) rewrite = ampt_rewrite(arena->bench->program, g_bytes_get_data(vector, NULL));
    g_autofree char *digest = ampt_patch_digest(rewrite);
    if (*digest && !look_up(arena, digest) && !g_hash_table_contains(arena->running, digest)) {
        Entry *entry = g_new(Entry, 1);
        entry->task = (AmptTask){ampt_evaluation_new(arena->bench, vector, digest, AMPT_SEARCH), rewrite,
                                 arena->inputs, .bar = INFINITY};
        entry->rewrite = g_steal_pointer(&rewrite);
        g_hash_table_insert(arena->running, entry->task.evaluation->digest, entry);
        ampt_evaluator_submit(arena->evaluator, &entry->task);
    }
    return ampt_evaluation_new(arena->bench, vector, digest, AMPT_SEARCH);
}

static void collect(const Arena *arena)
{
    AmptTask *done = ampt_evaluator_collect(arena->evaluator, G_MAXINT);
    if (done->error ||
        !ampt_archive_append(arena->archive, AMPT_EVALUATION_TABLE, done->evaluation, &done->error))
        g_error("%s", done->error->message);
    g_hash_table_remove(arena->running, done->evaluation->digest);
}

static AmptScore teach(const Arena *arena, const Job *job, GBytes *vector, const AmptCandidate *candidate,
                       AmptOrigin origin)
{
    const AmptScore score =
        candidate ? (AmptScore){candidate->score.ratio, candidate->score.excess / job->tolerance}
                  : (AmptScore){1, 0};
    g_autoptr(AmptEvaluation) known = candidate ? recall(arena, candidate) : NULL;
    g_autoptr(GArray) parts =
        candidate ? ampt_runs_parts(known->runs, score.ratio, arena->space.workload->part_count - 1) : NULL;
    ampt_search_observe(job->search, vector, score,
                        parts && parts->len ? &g_array_index(parts, double, 0) : NULL, origin);
    return score;
}

static void judge_models(const Arena *arena, const Job *job)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(job->seed);
    const GPtrArray *all = ampt_history_candidates(ampt_archive_history(arena->archive));
    for (guint i = 0; i < all->len; i++) {
        AmptCandidate *candidate = all->pdata[i];
        g_autoptr(AmptEvaluation) known = recall(arena, candidate);
        if (g_rand_boolean(random) && g_hash_table_add(job->met, candidate))
            teach(arena, job, known->vector, candidate, AMPT_IMPORTED);
    }
    for (guint i = 0; i < all->len; i++) {
        const AmptCandidate *candidate = all->pdata[i];
        if (g_hash_table_contains(job->met, candidate)) continue;
        g_autoptr(AmptEvaluation) known = recall(arena, candidate);
        const AmptPrediction prediction = ampt_search_predict(job->search, known->vector);
        printf("predicted %s %g %g %g %g\n", job->name, prediction.ratio, candidate->score.ratio,
               prediction.pass_chance, candidate->score.excess / job->tolerance);
    }
}

static void fill(const Arena *arena, Job *job)
{
    for (GBytes *vector;
         job->proposals.length < IN_FLIGHT && job->executions + job->proposals.length < job->budget &&
         (vector = ampt_search_propose(job->search));
         g_bytes_unref(vector))
        g_queue_push_tail(&job->proposals, submit(arena, vector));
}

/* Results are observed in the order of their proposals, so that a replay takes the same path. */
static void advance(const Arena *arena, Job *job)
{
    for (const AmptEvaluation *next; (next = g_queue_peek_head(&job->proposals)) &&
                                     !g_hash_table_contains(arena->running, next->digest);) {
        g_autoptr(AmptEvaluation) proposal = g_queue_pop_head(&job->proposals);
        const AmptCandidate *candidate = look_up(arena, proposal->digest);
        const bool measured = candidate && g_hash_table_add(job->met, (gpointer)candidate);
        const AmptScore score =
            teach(arena, job, proposal->vector, candidate, measured ? AMPT_MEASURED : AMPT_RECALLED);
        if (measured) printf("ran %s %u %g %g\n", job->name, ++job->executions, score.ratio, score.excess);
        fill(arena, job);
        if (!job->proposals.length) printf("ended %s\n", job->name);
    }
}

static Job start_job(const Arena *arena, const char *name)
{
    g_auto(GStrv) fields = g_strsplit(name, ":", 5);
    AmptSearchSpace space = arena->space;
    if (g_strv_length(fields) < 4 || !(space.strategy = ampt_strategy_named(fields[0])) ||
        (fields[4] && !ampt_aids_parse(fields[4], &space.without, NULL)))
        g_error("bad job %s", name);
    space.seed = g_ascii_strtoull(fields[1], NULL, 10);
    Job job = {name,
               ampt_search_new(&space),
               g_ascii_strtod(fields[2], NULL) * arena->all_low_error,
               g_ascii_strtoull(fields[3], NULL, 10),
               arena->baseline_runs,
               space.seed,
               .met = g_hash_table_new(NULL, NULL)};
    fill(arena, &job);
    return job;
}

static void run_jobs(const Arena *arena, char **names)
{
    const guint count = g_strv_length(names);
    g_autofree Job *jobs = g_new(Job, count);
    for (guint i = 0; i < count; i++) jobs[i] = start_job(arena, names[i]);
    for (;; collect(arena)) {
        for (guint i = 0; i < count; i++) advance(arena, &jobs[i]);
        if (!g_hash_table_size(arena->running)) break;
    }
    for (Job *job = jobs; job < jobs + count; job++) {
        if (!job->budget) judge_models(arena, job);
        ampt_search_free(job->search);
        g_hash_table_unref(job->met);
    }
}

/* Returns the first call's baseline, which gives the shares of the kernels for all. */
static const AmptEvaluation *prepare(const Arena *arena, GError **error)
{
    g_autoptr(AmptEvaluation) baseline = ampt_evaluation_new(arena->bench, NULL, "", AMPT_BASELINE);
    const AmptHistory *history = ampt_archive_history(arena->archive);
    const AmptOriginal *original = arena->bench->original;
    g_autofree char *source = ampt_original_source_digest(original, ampt_original_workspace(original));
    const AmptSetup *stored = ampt_history_last(history, AMPT_SETUP_TABLE);
    const AmptSetup setup = {arena->bench->project->digest, source,
                             .device = (char *)arena->bench->placement->gpu.name};
    if (stored && (strcmp(stored->source_digest, source) != 0 ||
                   strcmp(stored->settings_digest, setup.settings_digest) != 0 ||
                   strcmp(stored->device, setup.device) != 0))
        g_error("the archive is of another project or GPU");
    if (!ampt_evaluator_begin(arena->evaluator, arena->inputs, true, baseline, error) ||
        (!stored && !ampt_archive_append(arena->archive, AMPT_SETUP_TABLE, &setup, error)) ||
        !ampt_archive_append(arena->archive, AMPT_EVALUATION_TABLE, baseline, error))
        return NULL;
    return ampt_history_totals(history)->first_baseline;
}

static void measure_all_low(Arena *arena)
{
    const guint genes = arena->space.gene_count + arena->space.extra_count;
    guint8 *levels = g_malloc(genes);
    for (guint gene = 0; gene < genes; gene++)
        levels[gene] = ampt_gene_nearest_level(&arena->space.genes[gene], AMPT_FLOAT);
    g_autoptr(GBytes) vector = g_bytes_new_take(levels, genes);
    g_autoptr(AmptEvaluation) all_low = submit(arena, vector);
    if (g_hash_table_size(arena->running)) collect(arena);
    const AmptScore score = look_up(arena, all_low->digest)->score;
    arena->all_low_error = score.excess;
    printf("all-low %g %g\n", score.ratio, score.excess);
}

static bool measure(const AmptBench *bench, char **arguments, GError **error)
{
    g_autoptr(AmptArchive) archive = ampt_archive_open(arguments[0], error);
    g_autoptr(AmptEvaluator) evaluator = ampt_evaluator_new(bench);
    g_autoptr(AmptWorkload) workload = ampt_workload_new(bench->program);
    /* The published methods know only double and float. */
    if (!g_getenv("AMPT_ALL_LEVELS")) g_array_set_size(workload->refinements, 0);
    g_autoptr(GArray) inputs = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint)), 1);
    g_autoptr(GHashTable) running =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)free_entry);
    Arena arena = {bench, archive, evaluator, inputs, .running = running};
    const AmptEvaluation *baseline = archive ? prepare(&arena, error) : NULL;
    if (!baseline) return false;
    g_autoptr(GArray) shares = ampt_runs_parts(baseline->runs, 1, workload->part_count - 1);
    arena.space = ampt_bench_space(bench, workload, shares);
    arena.baseline_runs = baseline->runs->len;
    measure_all_low(&arena);
    run_jobs(&arena, arguments + 1);
    return ampt_archive_publish(archive, error);
}

int main(int argc, char **argv)
{
    return run_on_bench(argc > 3 ? argv : NULL,
                        "searches PROJECT FOLDER STRATEGY:SEED:TOLERANCE:BUDGET[:WITHOUT]...", measure);
}
