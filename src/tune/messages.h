/* What islands and the coordinator on rank 0 tell each other. No island ever waits for another. */
#pragma once

#include "ampt/cluster.h"
#include "ampt/history.h"

typedef enum {
    /* From an island. */
    AMPT_CLAIM,  /* may I evaluate this patch? Answered by GRANT, SCORE or DENIAL */
    AMPT_RESULT, /* answered by SCORE */
    AMPT_EMIGRANT,
    AMPT_STALL,   /* I have nothing to propose */
    AMPT_FAILURE, /* I met an error; stop the round */
    AMPT_DONE,    /* after STOP: nothing of mine is under way */
    /* From the coordinator. */
    AMPT_GRANT,
    AMPT_SCORE,
    AMPT_DENIAL,
    AMPT_IMMIGRANT, /* an elite, or a neighbour's latest result for the models to learn from */
    AMPT_STOP,      /* propose no more */
    AMPT_END,       /* the round's last message */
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
