/* A library keeps its format, and a host array its type, through a small function in the patch that
 * converts the buffer around the call. */
#include "rewrite/edits.h"

typedef struct {
    const AmptGate *gate;
    const char *name;
    AmptLevel held, wire;
    const AmptFile *file;
    guint top;
    bool uses_defaults;
    bool launches; /* the GPU converts what is large */
} Wrapper;

static char *parameter_name(const char *parameter)
{
    g_autoptr(GRegex) pattern = g_regex_new("(\\w+)(?:\\)\\(.*| = .*)?$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(pattern, parameter, 0, &match);
    return g_match_info_fetch(match, 1);
}

static guint buffer_count(const AmptGate *gate)
{
    guint count = 0;
    while (count < AMPT_MOST_BUFFERS && gate->buffers[count].count) count++;
    return count;
}

static void append_head(GString *code, const Wrapper *wrapper)
{
    const AmptGate *gate = wrapper->gate;
    g_string_append_printf(code, "/* %s of values that are held as %s and passed as $. */\n", gate->name,
                           ampt_type_name(wrapper->held));
    if (strstr(gate->name, "Symbol")) g_string_append(code, "template <class Symbol>\n");
    g_string_append_printf(code, "static inline %s %s(", gate->result, wrapper->name);
    for (guint i = 0; gate->parameters[i]; i++) {
        const char *parameter = gate->parameters[i],
                   *value = wrapper->uses_defaults ? NULL : strstr(parameter, " = ");
        g_string_append_printf(code, "%s%.*s", i ? ", " : "",
                               (int)(value ? (size_t)(value - parameter) : strlen(parameter)), parameter);
    }
    g_string_append(code, ")\n{\n");
}

static void append_call(GString *code, const AmptGate *gate)
{
    g_string_append(code, "    ");
    if (!g_str_equal(gate->result, "void")) g_string_append_printf(code, "%s result = ", gate->result);
    g_string_append_printf(code, "%s(", gate->name);
    for (int i = 0; gate->parameters[i]; i++) {
        g_autofree char *name = parameter_name(gate->parameters[i]);
        bool staged = false;
        for (guint b = 0; b < buffer_count(gate); b++) staged |= gate->buffers[b].argument == i;
        g_string_append_printf(code, "%s%s%s", i ? ", " : "", staged ? "staged_" : "", name);
    }
    g_string_append(code, ");\n");
    if (gate->waits)
        g_string_append(code, "    if (result == cudaSuccess) result = cudaStreamSynchronize(stream);\n");
}

/* A large copy goes through a buffer that stays in the cache. A buffer for all of it would cost more in page
 * faults than the narrower transfer saves. */
static void append_pieces(GString *code, const Wrapper *wrapper)
{
    const char *held = ampt_type_name(wrapper->held);
    const bool sends = wrapper->gate->buffers[0].read;
    g_string_append_printf(
        code,
        "    for (const size_t piece = 1 << 18; bytes > piece * sizeof($); bytes -= piece * sizeof($)) {\n"
        "        const cudaError_t status = %s(to, from, piece * sizeof($), kind%s);\n"
        "        if (status != cudaSuccess) return status;\n"
        "        to = (%s *)to + piece;\n"
        "        from = (const %s *)from + piece;\n"
        "    }\n",
        wrapper->name, wrapper->gate->waits ? ", stream" : "", sends ? "$" : held, sends ? held : "$");
}

static void append_launch(GString *code, const Wrapper *wrapper)
{
    const bool sends = wrapper->gate->buffers[0].read;
    g_string_append_printf(
        code,
        "#ifdef __CUDACC__\n"
        "    cudaError_t outcome;\n"
        "    if (copy_converted(($ *)%s, (%s *)%s, bytes / sizeof($), kind, %s, &outcome)) return outcome;\n"
        "#endif\n",
        sends ? "to" : "from", ampt_type_name(wrapper->held), sends ? "from" : "to",
        wrapper->gate->waits ? "stream" : "0");
}

static void append_definition(GString *code, const Wrapper *wrapper)
{
    const AmptGate *gate = wrapper->gate;
    const char *held = ampt_type_name(wrapper->held);
    g_autoptr(GString) after = g_string_new(NULL);
    append_head(code, wrapper);
    if (wrapper->launches)
        append_launch(code, wrapper);
    else if (gate->direction && !strstr(gate->name, "Symbol"))
        append_pieces(code, wrapper);
    if (gate->waits) g_string_append(code, "    cudaStreamSynchronize(stream);\n");
    for (const AmptBuffer *buffer = gate->buffers; buffer < gate->buffers + buffer_count(gate); buffer++) {
        g_autofree char *name = parameter_name(gate->parameters[buffer->argument]);
        g_string_append_printf(code, "    const size_t length_%s = %s;\n", name, buffer->count);
        g_string_append_printf(code, "    $ *staged_%s = ($ *)calloc(length_%s + 1, sizeof($));\n", name,
                               name);
        g_string_append_printf(code, "    if (!staged_%s) abort();\n", name);
        if (buffer->read)
            g_string_append_printf(
                code, "    for (size_t i = 0; i < length_%s; i++) staged_%s[i] = ($)((const %s *)%s)[i];\n",
                name, name, held, name);
        g_autofree char *length = gate->filled ? g_strdup(gate->filled) : g_strconcat("length_", name, NULL);
        if (buffer->written)
            g_string_append_printf(after,
                                   "    for (size_t i = 0; i < %s; i++) ((%s *)%s)[i] = (%s)staged_%s[i];\n",
                                   length, held, name, held, name);
        g_string_append_printf(after, "    free(staged_%s);\n", name);
    }
    append_call(code, gate);
    g_string_append_printf(code, "%s%s}\n", after->str,
                           g_str_equal(gate->result, "void") ? "" : "    return result;\n");
    g_string_replace(code, "$", ampt_type_name(wrapper->wire), 0);
}

/* The first wrapper that a file needs brings the header, and all stand before the file's first use. */
static void define_in_file(Editor *editor, const GArray *wrappers, const AmptFile *file)
{
    g_autoptr(GString) code = g_string_new("#include <stdlib.h>\n");
    guint top = G_MAXUINT;
    for (guint i = 0; i < wrappers->len; i++) {
        const Wrapper *wrapper = &g_array_index(wrappers, Wrapper, i);
        if (wrapper->file != file) continue;
        top = MIN(top, wrapper->top);
        bool elsewhere = false; /* and one of the two files may include the other */
        Wrapper merged = *wrapper;
        for (guint j = 0; j < wrappers->len; j++) {
            const Wrapper *other = &g_array_index(wrappers, Wrapper, j);
            elsewhere |= j != i && other->name == wrapper->name;
            merged.uses_defaults |= other->name == wrapper->name && other->uses_defaults;
        }
        g_autofree char *guard = g_ascii_strup(wrapper->name, -1);
        g_string_append_c(code, '\n');
        if (elsewhere) g_string_append_printf(code, "#ifndef HAVE_%s\n#define HAVE_%s\n", guard, guard);
        append_definition(code, &merged);
        if (elsewhere) g_string_append(code, "#endif\n");
    }
    if (top != G_MAXUINT) editor_define(editor, file, top, code, false);
}

static void note_wrapper(GArray *wrappers, const Wrapper *wrapper)
{
    for (guint i = 0; i < wrappers->len; i++) {
        Wrapper *known = &g_array_index(wrappers, Wrapper, i);
        if (known->name != wrapper->name || known->file != wrapper->file) continue;
        known->top = MIN(known->top, wrapper->top);
        known->uses_defaults |= wrapper->uses_defaults;
        return;
    }
    g_array_append_val(wrappers, *wrapper);
}

/* Between double and float, one side's name is enough. */
static const char *name_wrapper(Editor *editor, const Wrapper *wrapper)
{
    const AmptBuffer *buffer = &wrapper->gate->buffers[0];
    const char *use = !buffer->written ? "from" : buffer->read ? "on" : "into";
    const bool narrow = MAX(wrapper->held, wrapper->wire) >= AMPT_HALF;
    return g_string_chunk_insert_const(editor->strings,
                                       editor_string(editor, "%s_%s_%s%s%s", wrapper->gate->name, use,
                                                     ampt_level_name(wrapper->held), narrow ? "_as_" : "",
                                                     narrow ? ampt_level_name(wrapper->wire) : ""));
}

void edit_crossings(Editor *editor)
{
    const AmptProgram *program = editor->program;
    g_autoptr(GArray) wrappers = g_array_new(FALSE, FALSE, sizeof(Wrapper));
    for (guint i = 0; i < program->crossings->len; i++) {
        const AmptCrossing *crossing = &g_array_index(program->crossings, AmptCrossing, i);
        Wrapper wrapper = {.gate = crossing->gate,
                           .held = ampt_retyped_storage(editor->retyped, crossing->held, crossing->single),
                           .wire = ampt_retyped_storage(editor->retyped, crossing->wire, crossing->single),
                           .top = crossing->top,
                           .uses_defaults = crossing->uses_defaults};
        if (wrapper.held == wrapper.wire) continue;
        /* The host has no quick way to 16 bits. */
        wrapper.launches =
            crossing->can_launch &&
            (wrapper.wire >= AMPT_HALF || ampt_retyped_choice(editor->retyped, program->copies) == AMPT_FAST);
        if (wrapper.launches) editor_need(editor, crossing->top, SUPPORT_CONVERTER);
        editor_type(editor, crossing->top, wrapper.held);
        editor_type(editor, crossing->top, wrapper.wire);
        wrapper.name = name_wrapper(editor, &wrapper);
        wrapper.file = editor_file_at(editor, crossing->top);
        editor_add(editor, crossing->instance, crossing->name, EDIT_REPLACE, wrapper.name);
        note_wrapper(wrappers, &wrapper);
    }
    for (guint i = 0; wrappers->len && i < program->files->len; i++)
        define_in_file(editor, wrappers, &g_array_index(program->files, AmptFile, i));
}
