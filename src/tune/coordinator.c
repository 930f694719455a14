#include "tune/coordinator.h"

#include "tune/finalist.h"
#include "tune/limits.h"

#include <math.h>

enum { MOST_SUGGESTIONS = 4, MOST_PUPILS = 7, MOST_KNOWN = 512 };
static const double bar_in_resolutions = 10; /* so far behind the best, one run is proof enough */

typedef struct {
    guint island;
    AmptMessage *message;
} Claim;

typedef struct {
    guint remaining;
    bool stalled;
} Island;

struct AmptCoordinator {
    AmptJob *job;
    GError **error;
    guint island_count, done;
    Island *islands;
    GQueue claims;       /* not yet answered */
    GHashTable *granted; /* digest to the executions set aside for it */
    guint reserved;      /* their sum */
    guint results;
    double start_seconds;
    bool stopping;
    AmptStop stop;
};

static AmptMessage *describe(const AmptJob *job, const AmptCandidate *candidate)
{
    AmptMessage *message = ampt_record_new(&ampt_message_schema);
    g_autoptr(AmptEvaluation) known = ampt_history_recall(job->history, candidate);
    message->vector = g_bytes_ref(known->vector);
    message->ratio = candidate->score.ratio;
    message->excess = candidate->score.excess;
    g_array_unref(message->parts);
    message->parts = ampt_runs_parts(known->runs, message->ratio, job->workload->part_count - 1);
    return message;
}

/* The models learn from a few hundred results: the fastest that pass, the front, and the latest. */
static void list_known(const AmptJob *job, const GPtrArray *contenders, GPtrArray *known)
{
    const GPtrArray *all = ampt_history_candidates(job->history);
    g_autoptr(GPtrArray) front = ampt_history_front(job->history);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    const GPtrArray *sources[] = {contenders, front, all};
    const guint ends[] = {MOST_KNOWN / 4, MOST_KNOWN / 2, MOST_KNOWN};
    for (guint i = 0; i < G_N_ELEMENTS(sources); i++)
        for (guint j = 0; j < sources[i]->len && known->len < ends[i]; j++) {
            AmptCandidate *candidate = sources[i]->pdata[sources[i] == all ? all->len - 1 - j : j];
            if (!ampt_history_is_open(job->history, candidate) && g_hash_table_add(listed, candidate))
                g_ptr_array_add(known, describe(job, candidate));
        }
}

/* The last is proposed first. */
static void list_suggested(const AmptJob *job, const GPtrArray *contenders, GPtrArray *suggested)
{
    for (guint i = 0; i < contenders->len && suggested->len < MOST_SUGGESTIONS; i++)
        if (ampt_history_is_open(job->history, contenders->pdata[i]))
            g_ptr_array_insert(suggested, 0, describe(job, contenders->pdata[i]));
    const GPtrArray *heirlooms = ampt_history_rows(job->history, AMPT_HEIRLOOM_TABLE);
    for (guint i = 0; i < heirlooms->len; i++) {
        const AmptHeirloom *heirloom = heirlooms->pdata[i];
        if (ampt_history_candidate(job->history, heirloom->digest)) continue;
        g_ptr_array_insert(
            suggested, 0, ampt_record_copy(&ampt_message_schema, &(AmptMessage){.vector = heirloom->vector}));
    }
}

AmptBriefing *ampt_coordinator_brief(const AmptJob *job)
{
    AmptBriefing *briefing = ampt_record_new(&ampt_briefing_schema);
    g_autoptr(GArray) inputs = ampt_history_missing_inputs(job->history, NULL);
    g_array_append_vals(briefing->inputs, inputs->data, inputs->len);
    /* Each island times the original for itself, which must not take most of a small budget. */
    const guint64 affordable = ampt_limits_budget_left(job) / 2 / ((guint64)AMPT_BASELINE_RUNS * inputs->len);
    briefing->islands = CLAMP(affordable, 1, ampt_cluster_size(job->cluster));
    briefing->shortcuts =
        !job->options->no_shortcuts &&
        ampt_limits_budget_left(job) >=
            briefing->islands * (AMPT_BASELINE_RUNS * inputs->len + AMPT_CHECK_RUNS) + inputs->len;

    briefing->round = ampt_history_candidates(job->history)->len;
    g_autoptr(GPtrArray) contenders = ampt_history_contenders(job->history);
    list_known(job, contenders, briefing->known);
    list_suggested(job, contenders, briefing->suggested);
    return briefing;
}

AmptCoordinator *ampt_coordinator_new(AmptJob *job, guint islands, GError **error)
{
    AmptCoordinator *coordinator = g_new(AmptCoordinator, 1);
    *coordinator =
        (AmptCoordinator){.job = job,
                          .error = error,
                          .island_count = islands,
                          .islands = g_new0(Island, islands),
                          .granted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          .start_seconds = ampt_now_seconds()};
    return coordinator;
}

AmptStop ampt_coordinator_finish(AmptCoordinator *coordinator)
{
    const AmptStop stop = coordinator->stop;
    g_free(coordinator->islands);
    g_hash_table_unref(coordinator->granted);
    g_free(coordinator);
    return stop;
}

static void tell_all(const AmptCoordinator *coordinator, AmptMessageKind kind)
{
    for (guint island = 0; island < coordinator->island_count; island++)
        ampt_message_send(coordinator->job->cluster, island, &(AmptMessage){.kind = kind});
}

static void stop_round(AmptCoordinator *coordinator, AmptStop stop)
{
    if (coordinator->stopping) return;
    coordinator->stopping = true;
    coordinator->stop = stop;
    tell_all(coordinator, AMPT_STOP);
}

static void record(AmptCoordinator *coordinator, AmptTable table, gconstpointer row)
{
    GError **error = *coordinator->error ? NULL : coordinator->error;
    if (!ampt_archive_append(coordinator->job->archive, table, row, error))
        stop_round(coordinator, AMPT_STALLED);
}

static void send_score(const AmptCoordinator *coordinator, guint island, guint ticket, const char *digest,
                       bool measured)
{
    const AmptCandidate *candidate = ampt_history_candidate(coordinator->job->history, digest);
    g_autoptr(AmptMessage) message =
        candidate ? describe(coordinator->job, candidate) : ampt_record_new(&ampt_message_schema);
    if (!candidate) message->ratio = 1;
    message->kind = AMPT_SCORE;
    message->ticket = ticket;
    message->measured = measured;
    ampt_message_send(coordinator->job->cluster, island, message);
    /* Each result also goes to the next few islands, so that none has to run much for itself. */
    message->kind = AMPT_IMMIGRANT;
    const guint islands = coordinator->island_count;
    for (guint i = 1; measured && candidate && i <= MIN(MOST_PUPILS, islands - 1) && !coordinator->stopping;
         i++)
        ampt_message_send(coordinator->job->cluster, (island + i) % islands, message);
}

/* Validation inputs take long, so they come last. */
static int compare_lengths(gconstpointer first, gconstpointer second)
{
    return (*(const guint *)first >= AMPT_FIRST_VALIDATION_INPUT) -
           (*(const guint *)second >= AMPT_FIRST_VALIDATION_INPUT);
}

static void grant(AmptCoordinator *coordinator, const Claim *claim, GArray *inputs)
{
    AmptJob *job = coordinator->job;
    const double bar =
        ampt_history_best_ratio(job->history) * (1 + bar_in_resolutions * ampt_bench_resolution(&job->bench));
    g_array_sort(inputs, compare_lengths);
    /* Towards the budget's end, setting that run aside would leave other islands idle. */
    const bool control = 2 * (coordinator->reserved + (guint64)coordinator->island_count * inputs->len) <
                         ampt_limits_budget_left(job);
    const guint runs = inputs->len + control;
    g_hash_table_insert(coordinator->granted, g_strdup(claim->message->digest),
                        g_memdup2(&runs, sizeof runs));
    coordinator->reserved += runs;
    job->searched = true;
    ampt_message_send(
        job->cluster, claim->island,
        &(AmptMessage){AMPT_GRANT, claim->message->ticket, .bar = bar, .inputs = inputs, .control = control});
}

/* Returns false if the answer depends on an evaluation that is under way. */
static bool answer(AmptCoordinator *coordinator, const Claim *claim)
{
    const AmptJob *job = coordinator->job;
    const char *digest = claim->message->digest;
    const AmptCandidate *known = ampt_history_candidate(job->history, digest);
    if (!coordinator->stopping) {
        if (g_hash_table_contains(coordinator->granted, digest)) return false;
        if (!*digest || (known && !ampt_history_is_open(job->history, known))) {
            send_score(coordinator, claim->island, claim->message->ticket, digest, false);
            return true;
        }
        g_autoptr(GArray) inputs = ampt_history_missing_inputs(job->history, known);
        if (coordinator->reserved + inputs->len <= ampt_limits_budget_left(job)) {
            grant(coordinator, claim, inputs);
            return true;
        }
        /* A candidate that fails early hands back part of what was set aside for it. */
        if (coordinator->reserved) return false;
        stop_round(coordinator, AMPT_OUT_OF_BUDGET);
    }
    ampt_message_send(job->cluster, claim->island,
                      &(AmptMessage){.kind = AMPT_DENIAL, .ticket = claim->message->ticket});
    return true;
}

static void answer_claims(AmptCoordinator *coordinator)
{
    for (guint left = coordinator->claims.length; left > 0; left--) {
        Claim *claim = g_queue_pop_head(&coordinator->claims);
        if (!answer(coordinator, claim)) {
            g_queue_push_tail(&coordinator->claims, claim);
            continue;
        }
        ampt_record_free(claim->message);
        g_free(claim);
    }
}

static void take_result(AmptCoordinator *coordinator, guint island, const AmptMessage *message)
{
    const AmptEvaluation *evaluation = message->evaluations->pdata[0];
    for (guint i = 0; i < message->evaluations->len; i++)
        record(coordinator, AMPT_EVALUATION_TABLE, message->evaluations->pdata[i]);
    coordinator->reserved -= *(guint *)g_hash_table_lookup(coordinator->granted, evaluation->digest);
    g_hash_table_remove(coordinator->granted, evaluation->digest);
    coordinator->results++;
    send_score(coordinator, island, message->ticket, evaluation->digest, true);
}

/* The islands form a ring. */
static void pass_migrant(AmptCoordinator *coordinator, guint island, AmptMessage *message)
{
    const guint next = (island + 1) % coordinator->island_count;
    if (coordinator->stopping) return;
    message->kind = AMPT_IMMIGRANT;
    ampt_message_send(coordinator->job->cluster, next, message);
    record(coordinator, AMPT_MIGRATION_TABLE,
           &(AmptMigration){island, next, message->generation, message->vector});
}

void ampt_coordinator_handle(AmptCoordinator *coordinator, guint island, AmptMessage *message)
{
    g_autoptr(AmptMessage) owned = message;
    switch (message->kind) {
    case AMPT_CLAIM:
        coordinator->islands[island] = (Island){.remaining = message->remaining};
        g_queue_push_tail(&coordinator->claims,
                          g_memdup2(&(Claim){island, g_steal_pointer(&owned)}, sizeof(Claim)));
        break;
    case AMPT_RESULT: take_result(coordinator, island, message); break;
    case AMPT_EMIGRANT: pass_migrant(coordinator, island, message); break;
    case AMPT_STALL: coordinator->islands[island] = (Island){.stalled = true}; break;
    case AMPT_FAILURE: stop_round(coordinator, AMPT_STALLED); break;
    default:
        if (++coordinator->done == coordinator->island_count) tell_all(coordinator, AMPT_END);
    }
    answer_claims(coordinator);
}

static double estimate_search_seconds(const AmptCoordinator *coordinator)
{
    const AmptJob *job = coordinator->job;
    double candidates = 0;
    for (guint i = 0; i < coordinator->island_count && !coordinator->stopping; i++)
        candidates += coordinator->islands[i].remaining;
    candidates =
        fmin(candidates, (double)ampt_limits_budget_left(job) / 2) + g_hash_table_size(coordinator->granted);
    const double each = coordinator->results
                            ? (ampt_now_seconds() - coordinator->start_seconds) / coordinator->results
                            : ampt_original_build_seconds(job->original);
    return fmax(0, fmin(candidates * each, ampt_limits_search_seconds_left(job)));
}

void ampt_coordinator_tick(AmptCoordinator *coordinator)
{
    const AmptJob *job = coordinator->job;
    guint stalled = 0;
    for (guint i = 0; i < coordinator->island_count; i++) stalled += coordinator->islands[i].stalled;
    if (stalled == coordinator->island_count) stop_round(coordinator, AMPT_STALLED);
    if (ampt_limits_search_seconds_left(job) <= 0) stop_round(coordinator, AMPT_OUT_OF_TIME);
    if (coordinator->stopping) answer_claims(coordinator);
    ampt_job_show(job, "searching",
                  estimate_search_seconds(coordinator) + ampt_finalist_estimate_seconds(job));
}
