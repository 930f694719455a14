/* Joins one search to one evaluator. */
#include "tune/island.h"

#include "ampt/error.h"
#include "ampt/process.h"

/* A vector on its way from proposal to score. */
typedef struct {
    AmptTask task; /* first, so that a collected task leads back here */
    guint ticket;
    AmptRewrite *rewrite;
} Proposal;

typedef struct {
    AmptJob *job;
    GError **error;
    AmptSearch *search;
    GHashTable *proposals; /* by ticket */
    guint tickets, island_count;
    bool waiting; /* the search has had nothing to propose since the last message */
    bool stalled, stopping, done, ended;
} Island;

static void free_proposal(Proposal *proposal)
{
    ampt_record_free(proposal->task.evaluation);
    g_clear_pointer(&proposal->task.control, ampt_record_free);
    g_clear_pointer(&proposal->task.inputs, g_array_unref);
    g_clear_error(&proposal->task.error);
    ampt_rewrite_free(proposal->rewrite);
    g_free(proposal);
}

static void tell(const Island *island, const AmptMessage *message)
{
    ampt_message_send(island->job->cluster, 0, message);
}

static void fail(Island *island, const GError *cause)
{
    if (*island->error) return;
    *island->error = g_error_copy(cause);
    if (!island->stopping) tell(island, &(AmptMessage){.kind = AMPT_FAILURE});
}

static bool propose(Island *island)
{
    const AmptJob *job = island->job;
    if (island->waiting) return false;
    g_autoptr(GBytes) vector = ampt_search_propose(island->search);
    if ((island->waiting = !vector)) return false;
    Proposal *proposal = g_new0(Proposal, 1);
    proposal->ticket = island->tickets++;
    proposal->task.rewrite = proposal->rewrite = ampt_rewrite(job->program, g_bytes_get_data(vector, NULL));
    g_autofree char *digest = ampt_patch_digest(proposal->rewrite);
    AmptEvaluation *evaluation = proposal->task.evaluation =
        ampt_evaluation_new(&job->bench, vector, digest, AMPT_SEARCH);
    evaluation->island = ampt_cluster_rank(job->cluster);
    evaluation->generation = ampt_search_generation(island->search);
    g_hash_table_insert(island->proposals, &proposal->ticket, proposal);
    tell(island, &(AmptMessage){AMPT_CLAIM, proposal->ticket, ampt_search_remaining(island->search),
                                .digest = digest});
    island->stalled = false;
    return true;
}

static void observe(Island *island, GBytes *vector, const AmptMessage *message, AmptOrigin origin)
{
    const double *parts = message->parts->len ? &g_array_index(message->parts, double, 0) : NULL;
    ampt_search_observe(island->search, vector, (AmptScore){message->ratio, message->excess}, parts, origin);
}

static void send_emigrants(const Island *island)
{
    g_autoptr(GPtrArray) emigrants = ampt_search_emigrants(island->search);
    for (guint i = 0; i < emigrants->len && island->island_count > 1 && !island->stopping; i++) {
        const AmptIndividual *elite = emigrants->pdata[i];
        tell(island, &(AmptMessage){AMPT_EMIGRANT, .generation = ampt_search_generation(island->search),
                                    .vector = elite->vector, .ratio = elite->score.ratio,
                                    .excess = elite->score.excess});
    }
}

static void handle(Island *island, const AmptMessage *message)
{
    Proposal *proposal = g_hash_table_lookup(island->proposals, &message->ticket);
    island->waiting &= message->kind == AMPT_GRANT;
    switch (message->kind) {
    case AMPT_GRANT:
        proposal->task.inputs = g_array_ref(message->inputs);
        proposal->task.bar = message->bar;
        if (message->control) proposal->task.control = ampt_job_baseline(island->job);
        ampt_evaluator_submit(island->job->evaluator, &proposal->task);
        break;
    case AMPT_SCORE:
        observe(island, proposal->task.evaluation->vector, message,
                message->measured ? AMPT_MEASURED : AMPT_RECALLED);
        g_hash_table_remove(island->proposals, &message->ticket);
        break;
    case AMPT_DENIAL: g_hash_table_remove(island->proposals, &message->ticket); break;
    case AMPT_IMMIGRANT: observe(island, message->vector, message, AMPT_IMPORTED); break;
    case AMPT_STOP: island->stopping = true; break;
    default: island->ended = true;
    }
    send_emigrants(island);
}

static void collect(Island *island, double wait_seconds)
{
    Proposal *proposal = (Proposal *)ampt_evaluator_collect(island->job->evaluator, wait_seconds);
    if (!proposal) return;
    if (proposal->task.error) {
        fail(island, proposal->task.error);
        g_hash_table_remove(island->proposals, &proposal->ticket);
        return;
    }
    g_autoptr(GPtrArray) evaluations = g_ptr_array_new();
    g_ptr_array_add(evaluations, proposal->task.evaluation);
    if (proposal->task.control && proposal->task.control->runs->len)
        g_ptr_array_add(evaluations, proposal->task.control);
    tell(island, &(AmptMessage){AMPT_RESULT, proposal->ticket, .evaluations = evaluations});
}

/* Proposes one vector or says why not, and returns whether it did either. */
static bool advance(Island *island)
{
    g_autoptr(GError) interruption = NULL;
    if (!ampt_process_check(&interruption)) fail(island, interruption);
    const guint under_way = g_hash_table_size(island->proposals);
    if (!island->stopping && !*island->error && under_way < ampt_evaluator_depth(island->job->evaluator) &&
        propose(island))
        return true;
    bool *said = island->stopping ? &island->done : &island->stalled;
    if (under_way || *said) return false;
    *said = true;
    tell(island, &(AmptMessage){.kind = island->stopping ? AMPT_DONE : AMPT_STALL});
    return true;
}

static bool receive(Island *island, AmptCoordinator *coordinator)
{
    guint source;
    g_autoptr(AmptMessage) message = ampt_message_receive(island->job->cluster, &source);
    if (!message) return false;
    if (message->kind < AMPT_GRANT)
        ampt_coordinator_handle(coordinator, source, g_steal_pointer(&message));
    else
        handle(island, message);
    return true;
}

static void start_search(Island *island, const AmptBriefing *briefing)
{
    const AmptJob *job = island->job;
    AmptSearchSpace space = ampt_bench_space(&job->bench, job->workload, job->shares);
    space.strategy = ampt_strategy_named(job->options->strategy);
    space.without = job->options->without;
    space.seed ^= (guint64)briefing->round << 32;
    space.island = ampt_cluster_rank(job->cluster);
    space.islands = briefing->islands;
    island->search = ampt_search_new(&space);
    for (guint i = 0; i < briefing->known->len; i++) {
        const AmptMessage *known = briefing->known->pdata[i];
        observe(island, known->vector, known, AMPT_IMPORTED);
    }
    for (guint i = space.island; i < briefing->suggested->len; i += space.islands)
        ampt_search_suggest(island->search, ((const AmptMessage *)briefing->suggested->pdata[i])->vector);
}

void ampt_island_search(AmptJob *job, const AmptBriefing *briefing, AmptCoordinator *coordinator,
                        GError **error)
{
    Island island = {.job = job,
                     .error = error,
                     .proposals =
                         g_hash_table_new_full(g_int_hash, g_int_equal, NULL, (GDestroyNotify)free_proposal),
                     .island_count = briefing->islands};
    start_search(&island, briefing);
    while (!island.ended) {
        if (receive(&island, coordinator)) continue;
        if (coordinator) ampt_coordinator_tick(coordinator);
        collect(&island, advance(&island) ? 0 : ampt_poll_seconds);
    }
    ampt_search_free(island.search);
    g_hash_table_unref(island.proposals);
}
