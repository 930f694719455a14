#include "tune/messages.h"

// clang-format off
const AmptSchema ampt_message_schema = AMPT_SCHEMA("message", AmptMessage,
    AMPT_FIELD(AmptMessage, kind, COUNT),
    AMPT_FIELD(AmptMessage, ticket, COUNT),
    AMPT_FIELD(AmptMessage, remaining, COUNT),
    AMPT_FIELD(AmptMessage, generation, COUNT),
    AMPT_FIELD(AmptMessage, measured, COUNT),
    AMPT_FIELD(AmptMessage, digest, TEXT),
    AMPT_FIELD(AmptMessage, vector, BYTES),
    AMPT_FIELD(AmptMessage, ratio, REAL),
    AMPT_FIELD(AmptMessage, excess, REAL),
    AMPT_FIELD(AmptMessage, parts, REALS),
    AMPT_FIELD(AmptMessage, bar, REAL),
    AMPT_FIELD(AmptMessage, inputs, COUNTS),
    AMPT_FIELD(AmptMessage, evaluations, ROWS, .rows = &ampt_tables[AMPT_EVALUATION_TABLE]),
    AMPT_FIELD(AmptMessage, control, COUNT),
    AMPT_FIELD(AmptMessage, hosted, COUNT),
    AMPT_FIELD(AmptMessage, status, COUNT),
    AMPT_FIELD(AmptMessage, text, TEXT));

const AmptSchema ampt_briefing_schema = AMPT_SCHEMA("briefing", AmptBriefing,
    AMPT_FIELD(AmptBriefing, islands, COUNT),
    AMPT_FIELD(AmptBriefing, round, COUNT),
    AMPT_FIELD(AmptBriefing, shortcuts, COUNT),
    AMPT_FIELD(AmptBriefing, inputs, COUNTS),
    AMPT_FIELD(AmptBriefing, known, ROWS, .rows = &ampt_message_schema),
    AMPT_FIELD(AmptBriefing, suggested, ROWS, .rows = &ampt_message_schema));
// clang-format on

void ampt_message_send(AmptCluster *cluster, guint destination, const AmptMessage *message)
{
    g_autoptr(GBytes) packed = ampt_record_pack(&ampt_message_schema, message);
    ampt_cluster_send(cluster, destination, packed);
}

AmptMessage *ampt_message_receive(AmptCluster *cluster, guint *source)
{
    g_autoptr(GBytes) packed = ampt_cluster_receive(cluster, source);
    return packed ? ampt_record_unpack(&ampt_message_schema, packed) : NULL;
}
