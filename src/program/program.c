#include "program/description.h"

static void clear_helper(void *data)
{
    AmptHelper *helper = data;
    g_array_unref(helper->declarations);
    g_array_unref(helper->instances);
}

static void clear_loop(void *data)
{
    AmptLoop *loop = data;
    g_array_unref(loop->arrays);
    g_array_unref(loop->signatures);
}

AmptProgram *ampt_program_new(void)
{
    AmptProgram *program = g_new0(AmptProgram, 1);
    program->text = g_string_new(NULL);
    program->files = g_array_new(FALSE, TRUE, sizeof(AmptFile));
    program->genes = g_array_new(FALSE, TRUE, sizeof(AmptGene));
    program->pinned = g_array_new(FALSE, TRUE, sizeof(AmptRemark));
    program->notes = g_array_new(FALSE, TRUE, sizeof(AmptRemark));
    program->edges = g_array_new(FALSE, TRUE, sizeof(AmptEdge));
    program->kernels = g_array_new(FALSE, TRUE, sizeof(const char *));
    program->visits = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    program->gene_of_slot = g_array_new(FALSE, TRUE, sizeof(int));
    program->words = g_array_new(FALSE, TRUE, sizeof(AmptWord));
    program->definitions = g_array_new(FALSE, TRUE, sizeof(AmptDefinition));
    program->scales = g_array_new(FALSE, TRUE, sizeof(AmptScale));
    program->nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(AmptNode)), 1);
    program->roots = g_array_new(FALSE, TRUE, sizeof(AmptRoot));
    program->crossings = g_array_new(FALSE, TRUE, sizeof(AmptCrossing));
    program->helpers = g_array_new(FALSE, TRUE, sizeof(AmptHelper));
    g_array_set_clear_func(program->helpers, clear_helper);
    program->helper_calls = g_array_new(FALSE, TRUE, sizeof(AmptHelperCall));
    program->approximations = g_array_new(FALSE, TRUE, sizeof(AmptApproximation));
    program->elements = g_array_new(FALSE, TRUE, sizeof(AmptElement));
    program->loops = g_array_new(FALSE, TRUE, sizeof(AmptLoop));
    g_array_set_clear_func(program->loops, clear_loop);
    program->launches = g_array_new(FALSE, TRUE, sizeof(AmptLaunch));
    program->instance_count = program->site_count = 1;
    program->strings = g_string_chunk_new(1 << 14);
    return program;
}

void ampt_program_free(AmptProgram *program)
{
    if (!program) return;
    GArray *arrays[] = {program->files,    program->genes,        program->pinned,  program->notes,
                        program->edges,    program->gene_of_slot, program->words,   program->definitions,
                        program->scales,   program->nodes,        program->roots,   program->crossings,
                        program->helpers,  program->helper_calls, program->kernels, program->approximations,
                        program->elements, program->loops,        program->launches};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
    g_ptr_array_unref(program->visits);
    g_string_free(program->text, TRUE);
    g_string_chunk_free(program->strings);
    g_free(program);
}

static const void *items(const GArray *array, guint *count)
{
    *count = array->len;
    return array->data;
}

const AmptGene *ampt_program_genes(const AmptProgram *program, guint *count)
{
    return items(program->genes, count);
}

const AmptRemark *ampt_program_pinned(const AmptProgram *program, guint *count)
{
    return items(program->pinned, count);
}

const AmptRemark *ampt_program_notes(const AmptProgram *program, guint *count)
{
    return items(program->notes, count);
}

const AmptEdge *ampt_program_edges(const AmptProgram *program, guint *count)
{
    return items(program->edges, count);
}

const char *const *ampt_program_kernels(const AmptProgram *program, guint *count)
{
    return items(program->kernels, count);
}

bool ampt_program_times_kernels(const AmptProgram *program)
{
    return program->times_kernels;
}

const char *ampt_level_name(AmptLevel level)
{
    static const char *const names[] = {[AMPT_DOUBLE] = "double",
                                        [AMPT_FLOAT] = "float",
                                        [AMPT_FAST] = "fast",
                                        [AMPT_HALF] = "half",
                                        [AMPT_BFLOAT16] = "bfloat16"};
    return names[level];
}

const char *ampt_type_name(AmptLevel level)
{
    return level == AMPT_HALF       ? "half_value"
           : level == AMPT_BFLOAT16 ? "bfloat16_value"
                                    : ampt_level_name(level);
}

const char *ampt_gene_kind_name(AmptGeneKind kind)
{
    static const char *const names[] = {
        [AMPT_SCALAR] = "scalar",   [AMPT_STORAGE] = "storage", [AMPT_LOAD] = "load", [AMPT_CALL] = "call",
        [AMPT_LITERAL] = "literal", [AMPT_LOOP] = "loop",       [AMPT_COPY] = "copy"};
    return names[kind];
}

GBytes *ampt_original_vector(const AmptGene *genes, guint count)
{
    guint8 *levels = g_malloc(count);
    for (guint gene = 0; gene < count; gene++) levels[gene] = genes[gene].original;
    return g_bytes_new_take(levels, count);
}

AmptLevel ampt_gene_nearest_level(const AmptGene *gene, AmptLevel level)
{
    if (gene->levels & 1U << level) return level;
    return level > AMPT_FLOAT && gene->levels & 1U << AMPT_FLOAT ? AMPT_FLOAT : gene->original;
}
