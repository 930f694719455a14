#include "tune/inheritance.h"

#include "ampt/files.h"

enum { MOST_FROM_FRONT = 4, MOST_HARD_INPUTS = 5 };
static const double regression_in_resolutions = 5;

typedef struct {
    const AmptJob *job;
    const AmptHistory *earlier;
    const GPtrArray *old_genes;
    GHashTable *old_places; /* each name to its place among those, plus one */
    GPtrArray *heirlooms;
} Heir;

/* A gene that is new gets `otherwise`, or the nearest level above it. */
static void inherit_vector(const Heir *heir, GBytes *old, AmptLevel otherwise, bool incumbent)
{
    guint count;
    const AmptGene *genes = ampt_program_genes(heir->job->program, &count);
    const guint8 *old_levels = g_bytes_get_data(old, NULL);
    guint8 *levels = g_malloc(count + 1);
    for (guint i = 0; i < count; i++) {
        const guint place = GPOINTER_TO_UINT(g_hash_table_lookup(heir->old_places, genes[i].name));
        levels[i] = ampt_gene_nearest_level(&genes[i], place ? old_levels[place - 1] : otherwise);
    }
    g_autoptr(GBytes) vector = g_bytes_new_take(levels, count);
    g_autoptr(AmptRewrite) rewrite = ampt_rewrite(heir->job->program, levels);
    g_autofree char *digest = ampt_patch_digest(rewrite);
    if (*digest)
        g_ptr_array_add(heir->heirlooms, ampt_record_copy(&ampt_tables[AMPT_HEIRLOOM_TABLE],
                                                          &(AmptHeirloom){vector, digest, incumbent}));
}

static bool adds_present_line(const char *patch, const char *root)
{
    g_auto(GStrv) lines = g_strsplit(patch, "\n", -1);
    g_autofree char *text = NULL;
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "+++ b/")) {
            g_autofree char *path = g_build_filename(root, g_strchomp(*line + strlen("+++ b/")), NULL);
            g_clear_pointer(&text, g_free);
            g_file_get_contents(path, &text, NULL, NULL);
        } else if (**line == '+' && text && strstr(*line, "float") && strstr(text, g_strstrip(*line + 1))) {
            return true;
        }
    }
    return false;
}

/* A merge turns genes into what they can no longer be lowered from. So does a change of names, but that
 * neither brings in the patch's lines nor is likely to hit most of its genes. */
static bool was_merged(const Heir *heir, const AmptVerdict *verdict)
{
    guint count, changed = 0, left = 0;
    const guint8 *levels = g_bytes_get_data(verdict->vector, NULL);
    for (guint i = 0; i < heir->old_genes->len; i++)
        changed += levels[i] != ((const AmptGeneRow *)heir->old_genes->pdata[i])->original;
    for (const AmptGene *gene = ampt_program_genes(heir->job->program, &count); count--; gene++) {
        const guint place = GPOINTER_TO_UINT(g_hash_table_lookup(heir->old_places, gene->name));
        left += place && levels[place - 1] > gene->original;
    }
    return left < changed && (adds_present_line(verdict->patch, heir->job->project->root) ||
                              (changed > 2 && 2 * left < changed));
}

static AmptAncestor *describe_ancestor(const Heir *heir, const AmptVerdict *verdict, bool merged)
{
    const AmptSetup *setup = ampt_history_last(heir->earlier, AMPT_SETUP_TABLE);
    const AmptRankRow *rank = ampt_history_last(heir->earlier, AMPT_RANK_TABLE);
    const AmptInterval speedup = ampt_verdict_speedup(verdict, setup);
    g_autofree char *folder = ampt_path_resolve(heir->job->options->from, NULL);
    const AmptAncestor ancestor = {folder,
                                   rank ? rank->started : NULL,
                                   setup->source_digest,
                                   setup->device,
                                   (char *)ampt_verdict_word(verdict),
                                   speedup.median,
                                   speedup.low,
                                   speedup.high,
                                   verdict ? verdict->regression : NULL,
                                   merged};
    return ampt_record_copy(&ampt_tables[AMPT_ANCESTOR_TABLE], &ancestor);
}

static void inherit_vectors(const Heir *heir, const AmptVerdict *verdict, bool merged)
{
    /* A job that did not get to a verdict passes on what it was given. */
    const AmptHeirloom *passed_on = verdict ? NULL : ampt_inheritance_incumbent(heir->earlier);
    GBytes *best = passed_on ? passed_on->vector : verdict && verdict->gain ? verdict->vector : NULL;
    if (best) inherit_vector(heir, best, AMPT_DOUBLE, !merged);
    if (best) inherit_vector(heir, best, AMPT_FLOAT, false);
    g_autoptr(GPtrArray) front = ampt_history_front(heir->earlier);
    guint first = 0;
    while (first < front->len && ((const AmptCandidate *)front->pdata[first])->failed) first++;
    first -= MIN(first, MOST_FROM_FRONT / 2);
    for (guint i = first; i < MIN(front->len, first + MOST_FROM_FRONT); i++) {
        g_autoptr(AmptEvaluation) known = ampt_history_recall(heir->earlier, front->pdata[i]);
        inherit_vector(heir, known->vector, AMPT_DOUBLE, false);
    }
}

static void inherit_inputs(const Heir *heir, AmptInheritance *inheritance)
{
    const AmptProject *project = heir->job->project;
    g_autoptr(GArray) inputs = ampt_history_missing_inputs(heir->earlier, NULL);
    for (guint i = 0; i < MIN(inputs->len, project->search_inputs + MOST_HARD_INPUTS); i++)
        if (g_array_index(inputs, guint, i) < AMPT_FIRST_VALIDATION_INPUT &&
            ampt_project_has_input(project, g_array_index(inputs, guint, i)))
            g_array_prepend_val(inheritance->inputs, g_array_index(inputs, guint, i));
    inheritance->used_inputs = ampt_history_fresh_input(heir->earlier);
}

AmptInheritance ampt_inheritance_find(const AmptJob *job, const AmptHistory *earlier)
{
    AmptInheritance inheritance = {g_ptr_array_new_with_free_func(ampt_record_free),
                                   g_ptr_array_new_with_free_func(ampt_record_free),
                                   .inputs = g_array_new(FALSE, FALSE, sizeof(guint))};
    if (!earlier) return inheritance;
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    const Heir heir = {job, earlier, ampt_history_rows(earlier, AMPT_GENE_TABLE), places,
                       inheritance.heirlooms};
    for (guint i = 0; i < heir.old_genes->len; i++)
        g_hash_table_insert(places, ((AmptGeneRow *)heir.old_genes->pdata[i])->name, GUINT_TO_POINTER(i + 1));
    const AmptVerdict *verdict = ampt_history_last(earlier, AMPT_VERDICT_TABLE);
    const bool merged = verdict && verdict->gain && was_merged(&heir, verdict);
    const GPtrArray *line = ampt_history_rows(earlier, AMPT_ANCESTOR_TABLE);
    for (guint i = 0; i < line->len; i++)
        g_ptr_array_add(inheritance.ancestors,
                        ampt_record_copy(&ampt_tables[AMPT_ANCESTOR_TABLE], line->pdata[i]));
    g_ptr_array_add(inheritance.ancestors, describe_ancestor(&heir, verdict, merged));
    inherit_vectors(&heir, verdict, merged);
    inherit_inputs(&heir, &inheritance);
    const AmptSetup *setup = ampt_history_last(earlier, AMPT_SETUP_TABLE);
    inheritance.reference = g_strdup(setup->reference);
    inheritance.merged_patches = merged && !*setup->reference ? g_strconcat(verdict->patch, AMPT_PATCH_END,
                                                                            setup->merged_patches, NULL)
                                                              : g_strdup(setup->merged_patches);
    return inheritance;
}

void ampt_inheritance_clear(AmptInheritance *inheritance)
{
    g_ptr_array_unref(inheritance->ancestors);
    g_ptr_array_unref(inheritance->heirlooms);
    g_array_unref(inheritance->inputs);
    g_free(inheritance->reference);
    g_free(inheritance->merged_patches);
}

static bool append_all(AmptArchive *archive, AmptTable table, const GPtrArray *rows, GError **error)
{
    for (guint i = 0; i < rows->len; i++)
        if (!ampt_archive_append(archive, table, rows->pdata[i], error)) return false;
    return true;
}

bool ampt_inheritance_record(const AmptInheritance *inheritance, AmptArchive *archive, GError **error)
{
    return append_all(archive, AMPT_ANCESTOR_TABLE, inheritance->ancestors, error) &&
           append_all(archive, AMPT_HEIRLOOM_TABLE, inheritance->heirlooms, error);
}

const AmptHeirloom *ampt_inheritance_incumbent(const AmptHistory *history)
{
    const GPtrArray *heirlooms = ampt_history_rows(history, AMPT_HEIRLOOM_TABLE);
    const AmptHeirloom *first = heirlooms->len ? heirlooms->pdata[0] : NULL;
    return first && first->incumbent ? first : NULL;
}

/* The last one that reached a verdict. */
static const AmptAncestor *predecessor(const AmptHistory *history)
{
    const GPtrArray *line = ampt_history_rows(history, AMPT_ANCESTOR_TABLE);
    for (guint i = line->len; i-- > 0;) {
        const AmptAncestor *ancestor = line->pdata[i];
        if (!g_str_equal(ancestor->verdict, ampt_verdict_word(NULL))) return ancestor;
    }
    return NULL;
}

char *ampt_inheritance_judge(const AmptJob *job, AmptVerdict *verdict)
{
    const AmptAncestor *before = predecessor(job->history);
    if (!before || before->speedup == 1) return NULL;
    const AmptHeirloom *incumbent = ampt_inheritance_incumbent(job->history);
    const AmptCandidate *candidate =
        incumbent ? ampt_history_candidate(job->history, incumbent->digest) : NULL;
    const bool sound = candidate && !candidate->failed;
    verdict->previous = before->merged                                    ? AMPT_MERGED
                        : !sound || !verdict->gain                        ? AMPT_DROPPED
                        : g_str_equal(verdict->digest, incumbent->digest) ? AMPT_KEPT
                                                                          : AMPT_REPLACED;
    if (candidate && !sound) {
        g_autoptr(AmptEvaluation) known = ampt_history_recall(job->history, candidate);
        return g_strconcat(
            "the previous patch no longer holds: ", known->outcome == AMPT_BUILD_FAILED ? "" : "it ",
            *known->message ? known->message : "came too close to the tolerance", NULL);
    }
    const AmptInterval now = ampt_verdict_speedup(verdict, job->setup);
    const double margin = regression_in_resolutions * ampt_bench_resolution(&job->bench);
    if (before->merged || !g_str_equal(before->device, job->setup->device) ||
        now.high >= before->low * (1 - margin))
        return NULL;
    return g_strdup_printf("the speed-up fell from %.2fx to %.2fx", before->speedup, now.median);
}
