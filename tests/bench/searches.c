/* searches PROJECT FOLDER JOB...: runs searches on one input, without verdicts. A JOB is
 * STRATEGY:SEED:TOLERANCE:BUDGET[:WITHOUT], where the tolerance is a multiple of the all-low vector's error.
 * With a budget of 0, the models are fitted to half of the archive, and predict the rest.
 *
 * Every evaluation goes to an archive in FOLDER, and is taken from there when any search asks for it again,
 * in this call or a later one. It still counts. So a stopped benchmark resumes by running the same command.
 */
#include "bench.h"

#include <math.h>

typedef struct {
    const AmptBench *bench;
    AmptArchive *archive;
    AmptEvaluator *evaluator;
    GArray *inputs, *shares;
    AmptWorkload *workload;
    double all_low_error;
} Arena;

typedef struct {
    AmptTask task;
    AmptRewrite *rewrite;
    bool running;
} Entry;

static void free_entry(Entry *entry)
{
    ampt_record_free(entry->task.evaluation);
    ampt_rewrite_free(entry->rewrite);
    g_free(entry);
}

static const AmptCandidate *look_up(const Arena *arena, const Entry *entry)
{
    return ampt_history_candidate(ampt_archive_history(arena->archive), entry->task.evaluation->digest);
}

static Entry *submit(const Arena *arena, GBytes *vector)
{
    Entry *entry = g_new0(Entry, 1);
    entry->rewrite = ampt_rewrite(arena->bench->program, g_bytes_get_data(vector, NULL));
    g_autofree char *digest = ampt_patch_digest(entry->rewrite);
    entry->task = (AmptTask){ampt_evaluation_new(arena->bench, vector, digest, AMPT_SEARCH), entry->rewrite,
                             arena->inputs, .bar = INFINITY};
    entry->running = *digest && !look_up(arena, entry);
    if (entry->running) ampt_evaluator_submit(arena->evaluator, &entry->task);
    return entry;
}

/* NULL for the original. */
static const AmptCandidate *await(const Arena *arena, const Entry *entry)
{
    while (entry->running) {
        Entry *done = (Entry *)ampt_evaluator_collect(arena->evaluator, G_MAXINT);
        done->running = false;
        if (done->task.error ||
            (!look_up(arena, done) && !ampt_archive_append(arena->archive, AMPT_EVALUATION_TABLE,
                                                           done->task.evaluation, &done->task.error)))
            g_error("%s", done->task.error->message);
    }
    return look_up(arena, entry);
}

/* What the models say of every archived vector that they have not met. */
static void print_predictions(const Arena *arena, const char *job, AmptSearch *search, GHashTable *met,
                              double tolerance)
{
    const GPtrArray *all = ampt_history_candidates(ampt_archive_history(arena->archive));
    for (guint i = 0; i < all->len; i++) {
        const AmptCandidate *candidate = all->pdata[i];
        const AmptPrediction prediction = ampt_search_predict(search, candidate->vector);
        if (!isnan(prediction.ratio) && !g_hash_table_contains(met, candidate))
            printf("predicted %s %g %g %g %g\n", job, prediction.ratio, candidate->score.ratio,
                   prediction.pass_chance, candidate->score.excess / tolerance);
    }
}

static AmptScore teach(const Arena *arena, AmptSearch *search, GBytes *vector, const AmptCandidate *candidate,
                       double tolerance, AmptOrigin origin)
{
    const AmptScore score = candidate
                                ? (AmptScore){candidate->score.ratio, candidate->score.excess / tolerance}
                                : (AmptScore){1, 0};
    g_autoptr(GArray) parts =
        candidate ? ampt_runs_parts(candidate->runs, score.ratio, arena->workload->part_count - 1) : NULL;
    ampt_search_observe(search, vector, score, parts && parts->len ? &g_array_index(parts, double, 0) : NULL,
                        origin);
    return score;
}

static void fit_to_half(const Arena *arena, const char *job, AmptSearch *search, double tolerance, guint seed)
{
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const GPtrArray *all = ampt_history_candidates(ampt_archive_history(arena->archive));
    for (guint i = 0; i < all->len; i++) {
        AmptCandidate *candidate = all->pdata[i];
        if (g_rand_boolean(random) && g_hash_table_add(met, candidate))
            teach(arena, search, candidate->vector, candidate, tolerance, AMPT_IMPORTED);
    }
    print_predictions(arena, job, search, met, tolerance);
}

/* Results are observed in the order of their proposals, so that a replay takes the same path. */
static void race(const Arena *arena, const char *job, AmptSearch *search, double tolerance, guint budget)
{
    enum { IN_FLIGHT = 20 };
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    GQueue queue = G_QUEUE_INIT;
    for (guint executions = AMPT_BASELINE_RUNS;;) {
        for (GBytes *vector; queue.length < IN_FLIGHT && executions + queue.length < budget &&
                             (vector = ampt_search_propose(search));
             g_bytes_unref(vector))
            g_queue_push_tail(&queue, submit(arena, vector));
        Entry *entry = g_queue_pop_head(&queue);
        if (!entry) break;
        const AmptCandidate *candidate = await(arena, entry);
        const bool measured = candidate && g_hash_table_add(met, (gpointer)candidate);
        const AmptScore score = teach(arena, search, entry->task.evaluation->vector, candidate, tolerance,
                                      measured ? AMPT_MEASURED : AMPT_RECALLED);
        if (measured) printf("ran %s %u %g %g\n", job, ++executions, score.ratio, score.excess);
        free_entry(entry);
    }
}

static bool run_job(const Arena *arena, const char *job, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(job, ":", 5);
    AmptSearchSpace space = ampt_bench_space(arena->bench, arena->workload, arena->shares);
    if (g_strv_length(fields) < 4 || !(space.strategy = ampt_strategy_named(fields[0])))
        g_error("bad job %s", job);
    if (fields[4] && !ampt_aids_parse(fields[4], &space.without, error)) return false;
    space.seed = g_ascii_strtoull(fields[1], NULL, 10);
    g_autoptr(AmptSearch) search = ampt_search_new(&space);
    const double tolerance = g_ascii_strtod(fields[2], NULL) * arena->all_low_error;
    const guint budget = g_ascii_strtoull(fields[3], NULL, 10);
    if (budget)
        race(arena, job, search, tolerance, budget);
    else
        fit_to_half(arena, job, search, tolerance, space.seed);
    return true;
}

/* The first call's baseline gives the shares of the kernels for all. */
static bool prepare(Arena *arena, GError **error)
{
    g_autoptr(AmptEvaluation) baseline = ampt_evaluation_new(arena->bench, NULL, "", AMPT_BASELINE);
    const AmptHistory *history = ampt_archive_history(arena->archive);
    g_autofree char *source = ampt_original_source_digest(arena->bench->original);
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
        return false;
    const AmptEvaluation *first = ampt_history_rows(history, AMPT_EVALUATION_TABLE)->pdata[0];
    arena->shares = ampt_runs_parts(first->runs, 1, arena->workload->part_count - 1);
    const guint genes = arena->workload->gene_count;
    g_autoptr(GBytes) all_low = g_bytes_new_take(memset(g_malloc(genes), AMPT_FLOAT, genes), genes);
    Entry *entry = submit(arena, all_low);
    const AmptScore score = await(arena, entry)->score;
    free_entry(entry);
    arena->all_low_error = score.excess;
    printf("all-low %g %g\n", score.ratio, score.excess);
    return true;
}

static bool measure(const AmptBench *bench, char **arguments, GError **error)
{
    g_autoptr(AmptArchive) archive = ampt_archive_open(arguments[0], error);
    g_autoptr(AmptEvaluator) evaluator = ampt_evaluator_new(bench);
    g_autoptr(AmptWorkload) workload = ampt_workload_new(bench->program);
    g_autoptr(GArray) inputs = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint)), 1);
    Arena arena = {bench, archive, evaluator, inputs, .workload = workload};
    if (!archive || !prepare(&arena, error)) return false;
    for (char **job = arguments + 1; *job && run_job(&arena, *job, error); job++) continue;
    g_array_unref(arena.shares);
    return !*error;
}

int main(int argc, char **argv)
{
    return run_on_bench(argc > 3 ? argv : NULL,
                        "searches PROJECT FOLDER STRATEGY:SEED:TOLERANCE:BUDGET[:WITHOUT]...", measure);
}
