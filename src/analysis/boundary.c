/* Where doubles leave or enter: files, messages, scanf, and copies between the host and the device. The
 * other side keeps its format, and the patch converts. */
#include "analysis/flow.h"

static void add_crossing(Flow *flow, const Expr *call, const AmptGate *gate, AmptSlot held, AmptSlot wire)
{
    const TokenId name = call->callee->word;
    guint parameters = 0;
    while (gate->parameters[parameters]) parameters++;
    const AmptCrossing crossing = {gate,
                                   flow_span(flow, name, name),
                                   held,
                                   wire,
                                   flow_owner(flow, name),
                                   flow_top(flow),
                                   !expr_child(call, parameters - 1),
                                   .single = type_is_single(memory_untyped(call->child)->type),
                                   .can_launch = gate->direction && !strstr(gate->name, "Symbol") &&
                                                 !text_file_of(flow->text, name)->beyond_cuda};
    if (crossing.can_launch && !flow->first_copy) flow->first_copy = name;
    if (text_file_of(flow->text, name)->beyond_cuda) {
        static const char reason[] =
            "it is copied in a file that is not only compiled as CUDA C++14 or later";
        slot_keep_wide(flow, held, reason, name);
        slot_keep_wide(flow, wire, reason, name);
    }
    g_array_append_val(flow->program->crossings, crossing);
}

bool boundary_copy(Flow *flow, Expr *call, AmptSlot to, AmptSlot from, AmptSlot *wire)
{
    const bool symbol = strstr(call->name, "Symbol") != NULL;
    Expr *kind = expr_child(call, 3 + symbol);
    for (const AmptGate *gate = ampt_gates; gate->name && flow_can_rename(flow, call); gate++) {
        if (!gate->direction || !g_str_equal(gate->name, call->name) ||
            (kind && !g_str_equal(expr_plain(kind)->name, gate->direction)))
            continue;
        const bool sends = gate->buffers[0].read;
        *wire = sends ? to : from;
        add_crossing(flow, call, gate, sends ? from : to, *wire);
        return true;
    }
    return false;
}

static const AmptBuffer *buffer_at(const AmptGate *gate, int argument)
{
    for (const AmptBuffer *buffer = gate->buffers;
         buffer < gate->buffers + AMPT_MOST_BUFFERS && buffer->count; buffer++)
        if (buffer->argument == argument) return buffer;
    return NULL;
}

static bool gate_fits(const Flow *flow, const AmptGate *gate, const Expr *call)
{
    if (gate->direction || !g_str_equal(gate->name, call->name) || !flow_can_rename(flow, call)) return false;
    int index = 0;
    for (Expr *argument = call->child; argument; argument = argument->next, index++) {
        const AmptBuffer *buffer = buffer_at(gate, index);
        const Type *type = memory_untyped(argument)->type;
        if (buffer && (!type_has_doubles(type) || !memory_holds_values(type))) return false;
        if (buffer && buffer->datatype &&
            !text_is(flow->text, expr_child(call, buffer->datatype)->first, "MPI_DOUBLE"))
            return false;
    }
    return true;
}

static void pass_gate(Flow *flow, const AmptGate *gate, const Expr *call)
{
    const AmptSlot held = slot_new(flow);
    const char *reason =
        syntax_string(flow->syntax, "it is passed to %s, which is not part of the project", call->name);
    int index = 0;
    for (Expr *argument = call->child; argument; argument = argument->next, index++) {
        if (buffer_at(gate, index))
            slot_tie(flow, held, walk(flow, memory_untyped(argument)), argument->first);
        else
            walk_escaping(flow, argument, reason);
    }
    add_crossing(flow, call, gate, held, 0);
}

/* Returns the offset of the `l` in the format's conversion for its argument `index`, or 0. */
static guint find_length(const Text *text, TokenId format, guint index)
{
    const char *start = text_token(text, format)->text;
    for (const char *at = start; (at = strchr(at, '%')); at++) {
        at++;
        if (*at == '%' || *at == '*' || index-- > 0) continue;
        at += strspn(at, "0123456789");
        return at[0] == 'l' && strchr("aAeEfFgG", at[1]) ? text_token(text, format)->end - (guint)strlen(at)
                                                         : 0;
    }
    return 0;
}

/* The text that is read stays the same if %lf becomes %f. */
static bool read_with_format(Flow *flow, const Expr *call)
{
    if (!word_among(call->name, "scanf fscanf sscanf")) return false;
    Expr *format = expr_child(call, !g_str_equal(call->name, "scanf"));
    const Expr *literal = expr_plain(format);
    const bool editable =
        literal->kind == EXPR_STRING && literal->first == literal->last && literal->spelt == literal->first;
    for (Expr *argument = call->child; argument != format->next; argument = argument->next)
        walk_for_effect(flow, argument);
    guint index = 0;
    for (Expr *argument = format->next; argument; argument = argument->next, index++) {
        const guint length =
            editable && type_has_doubles(argument->type) ? find_length(flow->text, literal->first, index) : 0;
        if (length)
            words_add(
                flow,
                (AmptWord){.span = {length, length + 1}, .text = {"l", ""}, .slot = walk(flow, argument)},
                literal->first);
        else
            walk_escaping(flow, argument, "it is read with a format that cannot be edited");
    }
    return true;
}

bool boundary_call(Flow *flow, Expr *call)
{
    if (call->function->source || call->function->member) return false;
    for (const AmptGate *gate = ampt_gates; gate->name; gate++) {
        if (!gate_fits(flow, gate, call)) continue;
        pass_gate(flow, gate, call);
        return true;
    }
    return read_with_format(flow, call);
}

/* A wrapper converts on the host, and waits for the stream, which a stream that is being captured forbids. */
void boundary_finish(Flow *flow)
{
    const bool captures = text_holds(flow->text, 1, flow->text->tokens->len, "cudaStreamBeginCapture");
    for (guint i = 0; i < flow->program->crossings->len; i++) {
        const AmptCrossing *crossing = &g_array_index(flow->program->crossings, AmptCrossing, i);
        const SlotFlags flags = slot_root(flow, crossing->held)->flags;
        if (!crossing->gate->direction && (flags & SLOT_DEVICE) && flow->program->times_kernels)
            slot_pin(
                flow, crossing->held,
                syntax_string(flow->syntax, "it is device memory that is passed to %s", crossing->gate->name),
                0);
        if (crossing->gate->direction &&
            ((flags & (SLOT_DEVICE | SLOT_MANAGED)) || (captures && crossing->gate->waits)))
            slot_tie(flow, crossing->held, crossing->wire, 0);
    }
}

void boundary_offer_converter(Flow *flow)
{
    AmptProgram *program = flow->program;
    for (guint i = 0; i < program->crossings->len && !program->copies && program->times_kernels; i++) {
        const AmptCrossing *crossing = &g_array_index(program->crossings, AmptCrossing, i);
        if (!crossing->can_launch || !slot_can_lower(flow, crossing->wire) ||
            slot_find(flow, crossing->wire) == slot_find(flow, crossing->held))
            continue;
        program->copies = slot_new(flow);
        slot_name(flow, program->copies, RANK_GLOBAL, AMPT_COPY, "copies", flow->first_copy);
    }
}
