#include "tune/survey.h"

#include "ampt/error.h"
#include "tune/messages.h"

/* Every rank's part. */
typedef struct {
    AmptJob *job;
    GBytes *vector;
    char *digest;
    AmptTrial *trial, *own_trial;
    guint under_way;
    bool stopping, done;
} Checker;

/* Rank 0's other part. */
typedef struct {
    AmptJob *job;
    const AmptSurvey *survey;
    GError **error;
    guint ranks, given, taken, done;
    bool stopping;
    double first_seconds; /* when the first input was given */
} Leader;

static void tell(const Checker *checker, const AmptMessage *message)
{
    ampt_message_send(checker->job->cluster, 0, message);
}

static void tell_failure(const Checker *checker, const GError *error)
{
    tell(checker, &(AmptMessage){AMPT_FAILURE, .status = ampt_error_status(error), .text = error->message});
}

static bool build_patch(Checker *checker, const AmptRewrite *rewrite, GError **error)
{
    const AmptBench *bench = &checker->job->bench;
    g_autoptr(AmptEvaluation) record = ampt_evaluation_new(bench, checker->vector, "", AMPT_HOLDOUT);
    checker->trial = checker->own_trial = ampt_trial_new(bench, rewrite, record, error);
    return checker->trial &&
           (!record->message || ampt_fail(error, AMPT_ERROR_BUILD, "the patch does not build on %s: %s",
                                          g_get_host_name(), record->message));
}

static Checker start_checker(AmptJob *job, const AmptMessage *order, AmptTrial *trial, bool with_others)
{
    g_autoptr(AmptRewrite) rewrite = ampt_rewrite(job->program, g_bytes_get_data(order->vector, NULL));
    Checker checker = {job, order->vector, ampt_patch_digest(rewrite), .trial = trial};
    g_autoptr(GError) error = NULL;
    if (!trial && !build_patch(&checker, rewrite, &error)) {
        tell_failure(&checker, error);
        return checker;
    }
    ampt_trial_hasten(checker.trial, job->evaluator, order->hosted ? rewrite : NULL);
    for (guint room = ampt_trial_width(&job->bench, with_others); room > 0; room--)
        tell(&checker, &(AmptMessage){.kind = AMPT_READY});
    return checker;
}

static void clear_checker(Checker *checker)
{
    ampt_evaluator_end(checker->job->evaluator);
    g_clear_pointer(&checker->own_trial, ampt_trial_free);
    g_free(checker->digest);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checker, clear_checker)

static void collect(Checker *checker)
{
    g_auto(AmptPair) pair =
        ampt_pair_new(&checker->job->bench, checker->vector, checker->digest, AMPT_HOLDOUT);
    g_autoptr(GError) error = NULL;
    if (!ampt_trial_collect(checker->trial, ampt_poll_seconds, pair, &error)) return;
    checker->under_way--;
    g_autoptr(GPtrArray) evaluations = g_ptr_array_new();
    g_ptr_array_add(evaluations, pair.original);
    g_ptr_array_add(evaluations, pair.finalist);
    if (error)
        tell_failure(checker, error);
    else
        tell(checker, &(AmptMessage){AMPT_RESULT, .evaluations = evaluations});
}

/* Follows rank 0's message, or without one waits for a check. */
static void advance(Checker *checker, const AmptMessage *message)
{
    if (message && message->kind == AMPT_CHECK) {
        ampt_trial_submit(checker->trial, g_array_index(message->inputs, guint, 0));
        checker->under_way++;
    } else if (message) {
        checker->stopping = true;
    } else if (checker->under_way) {
        collect(checker);
    } else if (checker->stopping && !checker->done) {
        checker->done = true;
        tell(checker, &(AmptMessage){.kind = AMPT_DONE});
    } else {
        g_usleep((gulong)(ampt_poll_seconds / 4 * G_USEC_PER_SEC));
    }
}

void ampt_survey_serve(AmptJob *job)
{
    for (guint source;; g_usleep((gulong)(ampt_poll_seconds * G_USEC_PER_SEC))) {
        g_autoptr(AmptMessage) order = ampt_message_receive(job->cluster, &source);
        if (!order) continue;
        if (order->kind == AMPT_END) return;
        g_auto(Checker) checker = start_checker(job, order, NULL, true);
        while (!checker.done) {
            g_autoptr(AmptMessage) message = ampt_message_receive(job->cluster, &source);
            advance(&checker, message);
        }
    }
}

void ampt_survey_dismiss(const AmptJob *job)
{
    for (guint rank = 1; rank < ampt_cluster_size(job->cluster); rank++)
        ampt_message_send(job->cluster, rank, &(AmptMessage){.kind = AMPT_END});
}

static void stop(Leader *leader)
{
    for (guint rank = 0; rank < leader->ranks && !leader->stopping; rank++)
        ampt_message_send(leader->job->cluster, rank, &(AmptMessage){.kind = AMPT_STOP});
    leader->stopping = true;
}

static void give_input(Leader *leader, guint rank)
{
    const GArray *inputs = leader->survey->inputs;
    if (!leader->given) leader->first_seconds = ampt_now_seconds();
    if (!leader->stopping && leader->given < inputs->len) {
        g_autoptr(GArray) one = g_array_new(FALSE, FALSE, sizeof(guint));
        g_array_append_val(one, g_array_index(inputs, guint, leader->given++));
        ampt_message_send(leader->job->cluster, rank, &(AmptMessage){AMPT_CHECK, .inputs = one});
    }
    if (leader->given == inputs->len) stop(leader);
}

static void take_result(Leader *leader, guint rank, const AmptMessage *message)
{
    const AmptSurvey *survey = leader->survey;
    const AmptPair pair = {message->evaluations->pdata[0], message->evaluations->pdata[1]};
    pair.original->island = pair.finalist->island = rank;
    g_autoptr(GError) failure = NULL;
    if (!survey->take(pair, survey->context, &failure) || failure) stop(leader);
    if (failure && !*leader->error) *leader->error = g_steal_pointer(&failure);
    /* The first checks end together, so they say little about the pace. */
    if (++leader->taken < leader->given / 2 + 1 || leader->stopping) return;
    g_autofree char *activity =
        g_strdup_printf("%s input %u of %u", survey->activity, survey->done_before + leader->taken,
                        survey->done_before + survey->inputs->len);
    ampt_job_show(leader->job, activity,
                  (ampt_now_seconds() - leader->first_seconds) / leader->taken *
                      (survey->inputs->len - leader->taken));
}

static void handle(Leader *leader, guint rank, const AmptMessage *message)
{
    if (message->kind == AMPT_RESULT) take_result(leader, rank, message);
    if (message->kind == AMPT_RESULT || message->kind == AMPT_READY) give_input(leader, rank);
    leader->done += message->kind == AMPT_DONE;
    if (message->kind != AMPT_FAILURE) return;
    stop(leader);
    if (*leader->error) return;
    g_set_error_literal(leader->error, AMPT_ERROR, (int)message->status, message->text);
    if (rank) g_prefix_error(leader->error, "rank %u: ", rank);
}

bool ampt_survey_lead(AmptJob *job, const AmptSurvey *survey, GError **error)
{
    if (!survey->inputs->len) return true;
    Leader leader = {job, survey, error,
                     .ranks =
                         survey->all_ranks ? MIN(ampt_cluster_size(job->cluster), survey->inputs->len) : 1};
    const AmptMessage order = {AMPT_SURVEY, .vector = survey->vector,
                               .hosted = survey->inputs->len >= AMPT_FEWEST_HOSTED};
    for (guint rank = 1; rank < leader.ranks; rank++) ampt_message_send(job->cluster, rank, &order);
    g_auto(Checker) checker = start_checker(job, &order, survey->trial, leader.ranks > 1);
    while (leader.done < leader.ranks) {
        guint source;
        g_autoptr(AmptMessage) message = ampt_message_receive(job->cluster, &source);
        if (message && message->kind < AMPT_GRANT)
            handle(&leader, source, message);
        else
            advance(&checker, message);
    }
    return !*error;
}
