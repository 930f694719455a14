/* What the ranks and rank 0 tell each other, in a round of search or in a survey. No rank waits for another.
 */
#pragma once

#include "ampt/cluster.h"
#include "ampt/history.h"

typedef enum {
    /* To rank 0. */
    AMPT_READY,  /* I have room for another of a survey's inputs */
    AMPT_CLAIM,  /* may I evaluate this patch? Answered by GRANT, SCORE or DENIAL */
    AMPT_RESULT, /* answered by SCORE */
    AMPT_EMIGRANT,
    AMPT_STALL,   /* I have nothing to propose */
    AMPT_FAILURE, /* I met an error; stop the round */
    AMPT_DONE,    /* after STOP: nothing of mine is under way */
    /* From rank 0. */
    AMPT_GRANT,
    AMPT_SCORE,
    AMPT_DENIAL,
    AMPT_IMMIGRANT, /* an elite, or a neighbour's latest result for the models to learn from */
    AMPT_SURVEY,    /* build this vector's patch */
    AMPT_CHECK,     /* check it on these inputs */
    AMPT_STOP,      /* start nothing more */
    AMPT_END,       /* the last message of a round, or of all surveys */
} AmptMessageKind;

typedef struct {
    AmptMessageKind kind;
    guint ticket; /* the island's number for a claim */
    guint remaining, generation;
    guint measured; /* whether a score answers a result */
    char *digest;
    GBytes *vector;
    double ratio, excess;
    GArray *parts; /* of the ratio; empty if it is unknown */
    double bar;
    GArray *inputs;
    GPtrArray *evaluations;
    guint control; /* whether a grant allows a run of the original after a fault */
    guint hosted;  /* whether a survey's finalist may take the short cuts */
    guint status;  /* of a survey's failure, with its text */
    char *text;
} AmptMessage;

/* What every island starts a round with. */
typedef struct {
    guint islands;   /* the ranks below this search; 0 ends the job */
    guint round;     /* any number that differs from one round to the next */
    guint shortcuts; /* whether they may be taken */
    GArray *inputs;
    GPtrArray *known, *suggested; /* of AmptMessage: vectors with and without their scores */
} AmptBriefing;

extern const AmptSchema ampt_message_schema, ampt_briefing_schema;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptMessage, ampt_record_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptBriefing, ampt_record_free)

void ampt_message_send(AmptCluster *cluster, guint destination, const AmptMessage *message);
/* NULL if none has arrived. */
AmptMessage *ampt_message_receive(AmptCluster *cluster, guint *source);

/* How long a rank with nothing to do waits before it looks for messages again. */
static const double ampt_poll_seconds = 0.02;
