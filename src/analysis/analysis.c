#include "ampt/analysis.h"

#include "analysis/flow.h"

static bool has_device_code(const Syntax *syntax)
{
    for (guint i = 0; i < syntax->functions->len; i++)
        if (((const Function *)syntax->functions->pdata[i])->device) return true;
    return false;
}

/* The program outlives the syntax, so it gets its own text and strings. */
static void keep_text(AmptProgram *program, const Text *text)
{
    g_string_append_len(program->text, text->bytes->str, (gssize)text->bytes->len);
    for (guint i = 1; i < text->files->len; i++) {
        const TextFile *file = &g_array_index(text->files, TextFile, i);
        const AmptFile kept = {g_string_chunk_insert_const(program->strings, file->path),
                               {file->begin, file->end},
                               flow_file_top(text, file)};
        g_array_append_val(program->files, kept);
    }
    for (guint i = 0; i < program->words->len; i++) {
        const char **spellings = g_array_index(program->words, AmptWord, i).text;
        for (int level = 0; level < AMPT_LEVEL_COUNT; level++)
            if (spellings[level])
                spellings[level] = g_string_chunk_insert_const(program->strings, spellings[level]);
    }
}

static void keep_kernels(AmptProgram *program, const Syntax *syntax)
{
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < syntax->functions->len; i++) {
        const Function *function = syntax->functions->pdata[i];
        if (!function->kernel || !function->reached || !function->source) continue;
        char *name = g_string_chunk_insert_const(program->strings, function->source->name);
        if (g_hash_table_add(kept, name)) g_array_append_val(program->kernels, name);
    }
}

static void describe(Syntax *syntax, const AmptAnalysisRequest *request, AmptProgram *program)
{
    Flow flow = {
        .syntax = syntax, .text = &syntax->text, .request = request, .program = program, .rounds = 1};
    g_autoptr(GArray) slots = flow.slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    g_autoptr(GArray) owners = flow.owners = g_array_new(FALSE, FALSE, sizeof(Owned));
    g_autoptr(GArray) loads = flow.loads = g_array_new(FALSE, FALSE, sizeof(Load));
    g_autoptr(GPtrArray) instances = flow.instances = g_ptr_array_new();
    g_autoptr(GPtrArray) measures = flow.measures = g_ptr_array_new();
    g_autoptr(GHashTable) shared_slots = flow.shared_slots = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) word_at = flow.word_at = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) last_word = flow.last_word = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) sites = flow.sites = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) kept_tokens = flow.kept_tokens = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) token_slots = flow.token_slots = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) instances_of = flow.instances_of = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) call_sites = flow.call_sites =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    slot_pin(&flow, slot_new(&flow), "it is always double", 0);

    walk_program(&flow);
    value_finish(&flow);
    boundary_finish(&flow);
    size_finish(&flow);
    words_share(&flow);
    boundary_offer_converter(&flow);
    loops_find(&flow);
    flow_make_genes(&flow);
    flow_make_notes(&flow);
    keep_text(program, flow.text);
    keep_kernels(program, syntax);
    frequency_finish(&flow);
}

AmptProgram *ampt_analyze(const AmptAnalysisRequest *request, GError **error)
{
    g_autoptr(Syntax) syntax = syntax_new();
    if (!syntax_import(syntax, request, error)) return NULL;
    AmptProgram *program = ampt_program_new();
    program->times_kernels = request->scope == AMPT_SCOPE_AUTOMATIC ? has_device_code(syntax)
                                                                    : request->scope == AMPT_SCOPE_KERNELS;
    syntax_mark_templates(syntax);
    syntax_mark_unseen(syntax);
    syntax_mark_draws(syntax);
    syntax_link(syntax, program->times_kernels);
    describe(syntax, request, program);
    return program;
}
