#include "tune/setup.h"

#include "ampt/error.h"

static char *genes_digest(const AmptProgram *program)
{
    guint count;
    g_autoptr(GString) text = g_string_new("");
    for (const AmptGene *gene = ampt_program_genes(program, &count); count--; gene++)
        g_string_append_printf(text, "%s %d %u\n", gene->name, gene->original, gene->levels);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

AmptSetup *ampt_setup_describe(const AmptJob *job)
{
    const char *gpu = job->bench.placement->gpu.name;
    AmptSetup *setup = ampt_record_new(&ampt_tables[AMPT_SETUP_TABLE]);
    *setup = (AmptSetup){.settings_digest = g_strdup(job->project->digest),
                         .source_digest = ampt_original_source_digest(job->original),
                         .genes_digest = genes_digest(job->program),
                         .compile_lines = ampt_original_compile_lines(job->original),
                         .device = g_strdup(*gpu ? gpu : "no GPU"),
                         .seed = job->options->seed,
                         .timed = g_strdup(ampt_program_times_kernels(job->program) ? "kernels" : "wall"),
                         .scope = g_strdup(ampt_project_input_count(job->project) ? "fixed" : "random"),
                         .project_file = g_strdup(job->project->text),
                         .strategy = ampt_strategy_describe(job->options->strategy, job->options->without)};
    return setup;
}

/* Ranks may differ in all else, since they exchange only vectors and ratios. */
static const char *program_difference(const AmptSetup *a, const AmptSetup *b)
{
    if (!g_str_equal(a->settings_digest, b->settings_digest)) return "other settings in the project file";
    if (!g_str_equal(a->source_digest, b->source_digest)) return "other source or input files";
    return g_str_equal(a->genes_digest, b->genes_digest) ? NULL : "other genes";
}

static const char *job_difference(const AmptSetup *a, const AmptSetup *b)
{
    if (!g_str_equal(a->device, b->device)) return "another kind of GPU";
    const char *difference = program_difference(a, b);
    if (difference) return difference;
    if (!g_str_equal(a->compile_lines, b->compile_lines)) return "other compilers or flags";
    if (!g_str_equal(a->strategy, b->strategy)) return "another --strategy or --without";
    return a->seed == b->seed ? NULL : "another --seed";
}

bool ampt_setup_match(const AmptSetup *setup, const AmptSetup *stored, const char *folder, GError **error)
{
    const char *difference = job_difference(setup, stored);
    return !difference || ampt_fail(error, AMPT_ERROR_ARCHIVE,
                                    "the archive in %s was made with %s; give another --out for a new search",
                                    folder, difference);
}

bool ampt_setup_begin(AmptJob *job, GError **error)
{
    guint count;
    for (const AmptGene *gene = ampt_program_genes(job->program, &count); count--; gene++) {
        const AmptGeneRow row = {(char *)gene->name,
                                 (char *)ampt_gene_kind_name(gene->kind),
                                 (char *)gene->file,
                                 gene->line,
                                 (char *)gene->function,
                                 gene->original,
                                 gene->levels};
        if (!ampt_archive_append(job->archive, AMPT_GENE_TABLE, &row, error)) return false;
    }
    for (guint i = 0; i < job->project->outputs->len; i++) {
        const AmptOutput *output = &g_array_index(job->project->outputs, AmptOutput, i);
        const AmptOutputRow row = {output->label, (char *)ampt_metric_name(output->metric),
                                   output->tolerance};
        if (!ampt_archive_append(job->archive, AMPT_OUTPUT_TABLE, &row, error)) return false;
    }
    const guint all = ampt_project_input_count(job->project);
    const guint inputs = all ? MIN(all, job->project->search_inputs) : job->project->search_inputs;
    const guint least = (AMPT_BASELINE_RUNS + 1) * inputs;
    if (job->options->budget && job->options->budget < least)
        return ampt_fail(error, AMPT_ERROR_USAGE,
                         "--budget must be at least %u, to run the original and one candidate on %u inputs",
                         least, inputs);
    for (guint number = 0; number < inputs; number++)
        if (!ampt_job_use_input(job, number, 0, error)) return false;
    return true;
}

void ampt_setup_record_ranks(AmptJob *job, GError **error)
{
    const AmptPlacement *placement = job->bench.placement;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *started = g_date_time_format(now, "%FT%TZ");
    const AmptRankRow own = {started,
                             (char *)job->options->command,
                             AMPT_VERSION,
                             ampt_cluster_rank(job->cluster),
                             (char *)g_get_host_name(),
                             (char *)placement->gpu.name,
                             (char *)placement->gpu.uuid,
                             placement->cores};
    g_autoptr(GPtrArray) setups = ampt_job_gather(job, AMPT_SETUP_TABLE, job->setup);
    g_autoptr(GPtrArray) ranks = ampt_job_gather(job, AMPT_RANK_TABLE, &own);
    for (guint rank = 0; job->archive && rank < ranks->len && !*error; rank++) {
        const char *difference = program_difference(job->setup, setups->pdata[rank]);
        if (difference)
            g_set_error(error, AMPT_ERROR, AMPT_ERROR_SYSTEM,
                        "rank %u has %s than rank 0, so their results cannot be compared", rank, difference);
        else
            ampt_archive_append(job->archive, AMPT_RANK_TABLE, ranks->pdata[rank], error);
    }
}
