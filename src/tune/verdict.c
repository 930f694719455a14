#include "tune/verdict.h"

#include "tune/finalist.h"
#include "tune/inheritance.h"
#include "tune/limits.h"
#include "tune/profiles.h"

#include <math.h>

enum { MOST_NEAR_TIES = 3, MOST_HOLDOUT_TRIES = 16 };
/* A patch that is in use gives way only to one that is faster by this, beyond the noise. */
static const double clear_lead = 0.015;

typedef struct {
    AmptJob *job;
    AmptStop stop;
    bool *reopened;
    GHashTable *tried; /* of digests */
    guint slow;
    double error_bound; /* the next finalist's error must lie below it */
    bool decided;
} Final;

const AmptVerdict *ampt_verdict_standing(const AmptJob *job)
{
    const AmptVerdict *verdict = ampt_history_last(job->history, AMPT_VERDICT_TABLE);
    if (!verdict || !verdict->gain) return NULL;
    const AmptAssurance wanted = job->options->assurance, had = ampt_assurance(verdict->asked);
    if (wanted.confidence > had.confidence ||
        wanted.pass_rate > (verdict->pass_rate > 0 ? verdict->pass_rate : had.pass_rate))
        return NULL;
    const AmptCandidate *candidate = ampt_history_candidate(job->history, verdict->digest);
    g_autoptr(GArray) missing = ampt_history_missing_inputs(job->history, candidate);
    return candidate->failed || missing->len ? NULL : verdict;
}

static bool is_incumbent(const AmptJob *job, const char *digest)
{
    const AmptHeirloom *incumbent = ampt_inheritance_incumbent(job->history);
    return incumbent && g_str_equal(incumbent->digest, digest);
}

static double least_speedup(const AmptJob *job)
{
    const AmptVerdict *standing = ampt_verdict_standing(job);
    const double noise = ampt_bench_resolution(&job->bench);
    if (!standing) return 1 + noise;
    return ampt_verdict_speedup(standing, job->setup).median *
           (is_incumbent(job, standing->digest) ? 1 + noise + clear_lead : 1);
}

static bool record_verdict(AmptJob *job, AmptVerdict verdict, AmptStop stop, GError **error)
{
    verdict.stop = stop;
    verdict.starting_seconds = job->starting_seconds;
    verdict.searching_seconds = job->searching_seconds;
    verdict.validating_seconds =
        ampt_now_seconds() - job->start_seconds - job->starting_seconds - job->searching_seconds;
    g_autofree char *regression = ampt_inheritance_judge(job, &verdict);
    verdict.regression = regression;
    return ampt_archive_append(job->archive, AMPT_VERDICT_TABLE, &verdict, error);
}

static void note_finding(Final *final, AmptFinding finding, double excess)
{
    if (finding == AMPT_FAILS_ON_NEW_INPUT)
        *final->reopened = ampt_limits_allow_round(final->job, &final->stop);
    if (finding != AMPT_TOO_SLOW && finding != AMPT_SLOWS_PROGRAM) return;
    /* Its neighbours in speed are most likely its like, so the next is a point of the front. */
    if (++final->slow >= MOST_NEAR_TIES || finding == AMPT_SLOWS_PROGRAM)
        final->error_bound = fmin(final->error_bound, excess);
}

static bool try_patch(Final *final, GBytes *vector, const char *digest, GError **error);

/* Conversions on the host are the usual reason for a slower program. On the GPU they add some kernel time, so
 * the search never asks for them. */
static bool try_converting_on_gpu(Final *final, GBytes *vector, GError **error)
{
    guint count;
    const AmptGene *genes = ampt_program_genes(final->job->program, &count);
    guint8 *levels = g_memdup2(g_bytes_get_data(vector, NULL), count);
    for (guint gene = 0; gene < count; gene++)
        if (genes[gene].kind == AMPT_COPY) levels[gene] = AMPT_FAST;
    g_autoptr(GBytes) changed = g_bytes_new_take(levels, count);
    g_autoptr(AmptRewrite) rewrite = ampt_rewrite(final->job->program, levels);
    g_autofree char *digest = ampt_patch_digest(rewrite);
    return try_patch(final, changed, digest, error);
}

/* The incumbent's verdict stands only until a challenger has had its turn. */
static bool try_patch(Final *final, GBytes *vector, const char *digest, GError **error)
{
    AmptJob *job = final->job;
    const AmptCandidate *known = ampt_history_candidate(job->history, digest);
    if ((known && known->failed) || !g_hash_table_add(final->tried, g_strdup(digest))) return true;
    const double excess = known ? known->score.excess : INFINITY;
    g_autoptr(AmptVerdict) verdict = ampt_record_new(&ampt_tables[AMPT_VERDICT_TABLE]);
    verdict->gain = true;
    verdict->stop = final->stop;
    verdict->vector = g_bytes_ref(vector);
    verdict->digest = g_strdup(digest);
    AmptFinding finding;
    if (!ampt_finalist_try(job, verdict, least_speedup(job), &finding, error)) return false;
    note_finding(final, finding, is_incumbent(job, digest) ? INFINITY : excess);
    if (finding == AMPT_SLOWS_PROGRAM) return try_converting_on_gpu(final, vector, error);
    if (finding != AMPT_HOLDS) return true;
    final->decided = !is_incumbent(job, digest);
    return record_verdict(job, *verdict, final->decided ? final->stop : AMPT_NOT_STOPPED, error);
}

static bool try_candidate(Final *final, const AmptCandidate *candidate, GError **error)
{
    g_autoptr(AmptEvaluation) known = ampt_history_recall(final->job->history, candidate);
    return try_patch(final, known->vector, known->digest, error);
}

/* Among those that tie with the first and have passed as many inputs, the shortest patch goes first. */
static void prefer_short_patch(const AmptJob *job, GPtrArray *contenders)
{
    enum { MOST_TIES = 256 };
    const AmptCandidate *first = contenders->len ? contenders->pdata[0] : NULL;
    guint shortest = 0;
    gsize least = G_MAXSIZE;
    for (guint i = 0; i < MIN(contenders->len, MOST_TIES); i++) {
        const AmptCandidate *candidate = contenders->pdata[i];
        if (ampt_history_cost(job->history, candidate) >
            ampt_history_cost(job->history, first) * (1 + ampt_bench_resolution(&job->bench)))
            break;
        if (i && candidate->complete_at != first->complete_at) continue;
        g_autoptr(AmptEvaluation) known = ampt_history_recall(job->history, candidate);
        g_autoptr(AmptRewrite) rewrite = ampt_rewrite(job->program, g_bytes_get_data(known->vector, NULL));
        if (rewrite->patch->len < least) least = rewrite->patch->len, shortest = i;
    }
    if (shortest) g_ptr_array_insert(contenders, 0, g_ptr_array_steal_index(contenders, shortest));
}

static bool is_over(const Final *final)
{
    return final->decided || *final->reopened || final->job->holdout_tries >= MOST_HOLDOUT_TRIES;
}

/* First a test that was interrupted, then the patch in use. */
static bool try_precedents(Final *final, GError **error)
{
    AmptJob *job = final->job;
    const AmptAttempt *open = ampt_history_open_attempt(job->history);
    const AmptCandidate *tested = open ? ampt_history_candidate(job->history, open->digest) : NULL;
    if (tested && tested->failed && ampt_finalist_join_worst(job, tested, error))
        note_finding(final, AMPT_FAILS_ON_NEW_INPUT, INFINITY);
    if (*error || (tested && !try_candidate(final, tested, error))) return false;
    const AmptHeirloom *incumbent = ampt_inheritance_incumbent(job->history);
    return !incumbent || is_over(final) || ampt_verdict_standing(job) ||
           try_patch(final, incumbent->vector, incumbent->digest, error);
}

/* An input that joins changes the order, and the patches that have been tried are passed over. */
static bool try_contenders(Final *final, GError **error)
{
    const AmptJob *job = final->job;
    const guint joined = ampt_history_joined_inputs(job->history);
    g_autoptr(GPtrArray) contenders = ampt_history_finalists(job->history);
    prefer_short_patch(job, contenders);
    for (guint i = 0; i < contenders->len && !is_over(final); i++) {
        if (ampt_history_joined_inputs(job->history) > joined) return try_contenders(final, error);
        const AmptCandidate *candidate = contenders->pdata[i];
        const AmptVerdict *standing = ampt_verdict_standing(job);
        if (standing && candidate == ampt_history_candidate(job->history, standing->digest)) break;
        if ((standing || final->slow >= MOST_NEAR_TIES) && candidate->score.ratio * least_speedup(job) >= 1)
            continue;
        if (candidate->score.excess < final->error_bound && !try_candidate(final, candidate, error))
            return false;
    }
    return true;
}

static const char *explain_no_gain(const Final *final)
{
    if (!final->job->workload->gene_count && !final->job->workload->refinements->len)
        return "nothing can be tuned; `ampt analyze` says what is pinned and why";
    if (final->job->holdout_tries >= MOST_HOLDOUT_TRIES) return "every finalist failed on a held-out input";
    if (final->slow)
        return "the fastest accurate candidates gain no more than the noise, or slow the whole program";
    return "no candidate that was tried is both accurate and faster";
}

bool ampt_verdict_reach(AmptJob *job, AmptStop stop, bool *reopened, GError **error)
{
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Final final = {job, stop, reopened, tried, .error_bound = INFINITY};
    *reopened = false;
    if (!try_precedents(&final, error) || !try_contenders(&final, error)) return false;
    if (final.decided || *reopened) return true;
    if (!ampt_profiles_record(job, NULL, "", error)) return false;
    g_autoptr(AmptEvaluation) original = ampt_job_baseline(job);
    const AmptVerdict *standing = ampt_verdict_standing(job);
    return record_verdict(
        job,
        standing ? *standing
                 : (AmptVerdict){.reason = (char *)explain_no_gain(&final), .vector = original->vector},
        final.stop, error);
}
