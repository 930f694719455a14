#include "tune/setup.h"

#include "ampt/error.h"
#include "ampt/files.h"

static char *genes_digest(const AmptProgram *program)
{
    guint count;
    g_autoptr(GString) text = g_string_new("");
    for (const AmptGene *gene = ampt_program_genes(program, &count); count--; gene++)
        g_string_append_printf(text, "%s %d %u\n", gene->name, gene->original, gene->levels);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

bool ampt_setup_load(AmptJob *job, const char *path, GError **error)
{
    const AmptPlacement *placement = job->bench.placement = ampt_cluster_place(job->cluster, error);
    if (!placement) return false;
    job->project = ampt_project_load(path, *placement->gpu.uuid, error);
    return ampt_cluster_agree(job->cluster, error);
}

bool ampt_setup_study(AmptJob *job, guint64 seed, GError **error)
{
    const AmptPlacement *placement = job->bench.placement;
    ampt_job_announce(job, "building and analyzing a copy of %s", job->project->root);
    job->original =
        ampt_original_study(job->project, job->options->folder, placement->cores, &job->program, error);
    if (job->original && job->archive && job->options->strategy &&
        !ampt_original_try_builds(job->original, NULL, error))
        g_prefix_error(error, "%s: ", job->project->path);
    if (!ampt_cluster_agree(job->cluster, error)) return false;
    job->bench = (AmptBench){job->project, job->original, job->program, placement, .seed = seed};
    job->workload = ampt_workload_new(job->program);
    job->evaluator = ampt_evaluator_new(&job->bench);
    return true;
}

static bool build_reference(AmptJob *job, GError **error)
{
    AmptSetup *setup = job->setup;
    if (!*setup->reference && !*setup->merged_patches) return true;
    ampt_job_announce(job, "accuracy is judged against %s",
                      *setup->reference ? setup->reference
                                        : "the program without the patches that were merged");
    job->bench.reference = job->reference = ampt_workspace_new(job->original);
    if (!ampt_workspace_build_reference(job->reference, setup->reference, setup->merged_patches, error))
        return false;
    g_free(setup->reference_digest);
    setup->reference_digest = ampt_original_source_digest(job->original, job->reference);
    return true;
}

/* By all that the outputs depend on, in case they outlive their archive. */
static void name_store(AmptJob *job)
{
    const AmptSetup *setup = job->setup;
    g_autofree char *causes =
        g_strdup_printf("%s %s %s %s %s %zu", setup->settings_digest, setup->source_digest,
                        setup->reference_digest, setup->compile_lines, setup->device, (gsize)setup->seed);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, causes, -1);
    g_autofree char *folder = ampt_path_resolve(job->options->folder, NULL);
    job->bench.store = job->store = g_strdup_printf("%s/originals/%.16s", folder, key);
}

bool ampt_setup_describe(AmptJob *job, const AmptSetup *given, GError **error)
{
    const char *gpu = job->bench.placement->gpu.name;
    g_autoptr(AmptSetup) shared = ampt_job_broadcast(job, &ampt_tables[AMPT_SETUP_TABLE], given);
    g_autofree char *source =
        ampt_original_source_digest(job->original, ampt_original_workspace(job->original));
    g_autofree char *genes = genes_digest(job->program), *lines = ampt_original_compile_lines(job->original);
    g_autofree char *path = g_canonicalize_filename(job->project->path, NULL);
    const AmptSetup setup = {.settings_digest = job->project->digest,
                             .source_digest = source,
                             .genes_digest = genes,
                             .compile_lines = lines,
                             .device = (char *)(*gpu ? gpu : "no GPU"),
                             .seed = job->bench.seed,
                             .timed = ampt_program_times_kernels(job->program) ? "kernels"
                                      : job->project->figure                   ? "figure"
                                                                               : "wall",
                             .scope = ampt_project_inputs(job->project, AMPT_FOR_VERDICT).count ? "fixed"
                                                                                                : "random",
                             .project_file = job->project->text,
                             .strategy = shared->strategy,
                             .project_path = path,
                             .reference = shared->reference,
                             .merged_patches = shared->merged_patches,
                             .used_inputs = shared->used_inputs};
    job->setup = ampt_record_copy(&ampt_tables[AMPT_SETUP_TABLE], &setup);
    if (build_reference(job, error)) name_store(job);
    return ampt_cluster_agree(job->cluster, error);
}

/* Ranks may differ in all else, since they exchange only vectors and ratios. */
const char *ampt_setup_program_difference(const AmptSetup *a, const AmptSetup *b)
{
    if (!g_str_equal(a->settings_digest, b->settings_digest)) return "other settings in the project file";
    if (!g_str_equal(a->source_digest, b->source_digest)) return "other source or input files";
    if (!g_str_equal(a->reference_digest, b->reference_digest)) return "another reference revision";
    return g_str_equal(a->genes_digest, b->genes_digest) ? NULL : "other genes";
}

static const char *job_difference(const AmptSetup *a, const AmptSetup *b)
{
    if (!g_str_equal(a->device, b->device)) return "another kind of GPU";
    const char *difference = ampt_setup_program_difference(a, b);
    if (difference) return difference;
    if (!g_str_equal(a->compile_lines, b->compile_lines)) return "other compilers or flags";
    if (!g_str_equal(a->strategy, b->strategy)) return "another --strategy or --without";
    return a->seed == b->seed ? NULL : "another --seed";
}

bool ampt_setup_match(const AmptSetup *setup, const AmptSetup *stored, const char *folder, GError **error)
{
    const char *difference = job_difference(setup, stored);
    return !difference ||
           ampt_fail(error, AMPT_ERROR_ARCHIVE,
                     "the archive in %s was made with %s; to start a new search from its results, give "
                     "another --out and `--from %s`",
                     folder, difference, folder);
}

static bool use_first_inputs(AmptJob *job, GArray *inputs, GError **error)
{
    const guint all = ampt_project_inputs(job->project, AMPT_FOR_SEARCH).count;
    const guint wanted = all ? MIN(all, job->project->search_inputs) : job->project->search_inputs;
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < inputs->len; i++)
        g_hash_table_add(present, GUINT_TO_POINTER(g_array_index(inputs, guint, i)));
    for (guint number = 0; inputs->len < wanted; number++)
        if (!g_hash_table_contains(present, GUINT_TO_POINTER(number))) g_array_append_val(inputs, number);
    const guint least = (AMPT_BASELINE_RUNS + 1) * inputs->len;
    if (job->options->budget && job->options->budget < least)
        return ampt_fail(error, AMPT_ERROR_USAGE,
                         "--budget must be at least %u, to run the original and one candidate on %u inputs",
                         least, inputs->len);
    for (guint i = 0; i < inputs->len; i++)
        if (!ampt_job_use_input(job, g_array_index(inputs, guint, i), 0, error)) return false;
    return true;
}

static bool record_analysis(const AmptJob *job, GError **error)
{
    guint count;
    for (const AmptRemark *pin = ampt_program_pinned(job->program, &count); count--; pin++) {
        const AmptPinRow row = {(char *)pin->name, (char *)pin->file, pin->line, (char *)pin->reason};
        if (!ampt_archive_append(job->archive, AMPT_PIN_TABLE, &row, error)) return false;
    }
    for (const char *const *name = ampt_program_kernels(job->program, &count); count--; name++)
        if (!ampt_archive_append(job->archive, AMPT_KERNEL_TABLE, &(AmptKernelRow){(char *)*name}, error))
            return false;
    return true;
}

bool ampt_setup_begin(AmptJob *job, GArray *inputs, GError **error)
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
    return record_analysis(job, error) && use_first_inputs(job, inputs, error);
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
        const char *difference = ampt_setup_program_difference(job->setup, setups->pdata[rank]);
        if (difference)
            g_set_error(error, AMPT_ERROR, AMPT_ERROR_SYSTEM,
                        "rank %u has %s than rank 0, so their results cannot be compared", rank, difference);
        else
            ampt_archive_append(job->archive, AMPT_RANK_TABLE, ranks->pdata[rank], error);
    }
}
