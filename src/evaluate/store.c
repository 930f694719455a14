#include "evaluate/store.h"

#include "evaluate/outputs.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

// clang-format off
static const AmptSchema values_schema = AMPT_SCHEMA("values", AmptValues,
    AMPT_FIELD(AmptValues, width, LONG),
    AMPT_FIELD(AmptValues, count, LONG),
    AMPT_FIELD(AmptValues, norm, REAL));

typedef struct {
    GPtrArray *runs, *values;
    guint failed_calls;
    AmptUsage usage;
    AmptOwnCheck own_check;
} Kept;

static const AmptSchema kept_schema = AMPT_SCHEMA("kept", Kept,
    AMPT_FIELD(Kept, runs, ROWS, .rows = &ampt_run_schema),
    AMPT_FIELD(Kept, values, ROWS, .rows = &values_schema),
    AMPT_FIELD(Kept, failed_calls, COUNT),
    AMPT_FIELD(Kept, usage.memory_bytes, LONG),
    AMPT_FIELD(Kept, usage.processes, LONG),
    AMPT_FIELD(Kept, usage.written_bytes, LONG),
    AMPT_FIELD(Kept, own_check.status, COUNT),
    AMPT_FIELD(Kept, own_check.complaints, COUNT),
    AMPT_FIELD(Kept, own_check.approvals, COUNT));
// clang-format on
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kept, ampt_record_free)

/* Drawn inputs are used once, except the first, which says how long validation takes. */
static char *place_of(const AmptBench *bench, guint input)
{
    const AmptInputRange range = ampt_project_inputs(bench->project, AMPT_FOR_VERDICT);
    return bench->store && range.first && input - range.first < MAX(range.count, 1)
               ? g_strdup_printf("%s/%u", bench->store, input - range.first)
               : NULL;
}

static bool write_sample(const char *folder, const AmptSample *sample)
{
    for (guint i = 0; i < sample->values->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/%u", folder, i);
        if (!ampt_copy_content(((const AmptValues *)sample->values->pdata[i])->file, path, NULL))
            return false;
    }
    g_autofree char *path = g_build_filename(folder, "run", NULL),
                    *generated = g_build_filename(folder, "generated", NULL);
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, sample->run);
    g_autoptr(GBytes) packed = ampt_record_pack(
        &kept_schema, &(Kept){runs, sample->values, sample->failed_calls, sample->usage, sample->own_check});
    return (!sample->generated || ampt_folder_mirror(sample->generated->path, generated, true, NULL)) &&
           ampt_write_bytes(path, packed, NULL);
}

void ampt_store_keep(const AmptBench *bench, const AmptSample *sample)
{
    g_autofree char *place = place_of(bench, sample->run->input);
    if (!place || g_file_test(place, G_FILE_TEST_EXISTS)) return;
    g_autofree char *part = g_strconcat(place, ".XXXXXX", NULL);
    g_mkdir_with_parents(bench->store, 0777);
    if (g_mkdtemp_full(part, 0777) && !(write_sample(part, sample) && rename(part, place) == 0))
        ampt_remove_tree(part);
}

static bool add_values(AmptSample *sample, const AmptOutput *output, const char *folder,
                       const AmptValues *kept)
{
    g_autofree char *path = g_strdup_printf("%s/%u", folder, sample->values->len);
    AmptValues *values = g_memdup2(kept, sizeof *kept);
    values->file = open(path, O_RDONLY | O_CLOEXEC);
    g_ptr_array_add(sample->values, values);
    struct stat status;
    return fstat(values->file, &status) == 0 && (guint64)status.st_size == kept->count * kept->width &&
           (!output->command || ampt_values_name(values, output, NULL));
}

AmptSample *ampt_store_find(const AmptBench *bench, guint input)
{
    g_autofree char *place = place_of(bench, input),
                    *path = place ? g_build_filename(place, "run", NULL) : NULL;
    g_autoptr(GBytes) packed = path ? ampt_read_bytes(path, NULL) : NULL;
    g_autoptr(Kept) kept = packed ? ampt_record_unpack(&kept_schema, packed) : NULL;
    const GArray *outputs = bench->project->outputs;
    if (!kept || kept->runs->len != 1 || kept->values->len != outputs->len) return NULL;
    g_autoptr(AmptSample) sample = ampt_sample_new(input);
    ampt_record_free(sample->run);
    sample->run = g_ptr_array_steal_index(kept->runs, 0);
    sample->failed_calls = kept->failed_calls;
    sample->usage = kept->usage;
    sample->own_check = kept->own_check;
    for (guint i = 0; i < outputs->len; i++)
        if (!add_values(sample, &g_array_index(outputs, AmptOutput, i), place, kept->values->pdata[i]))
            return NULL;
    g_autofree char *generated = g_build_filename(place, "generated", NULL);
    if (g_file_test(generated, G_FILE_TEST_IS_DIR))
        sample->generated = ampt_generated_new(ampt_process_scratch_path("generated"));
    return !sample->generated || ampt_folder_mirror(generated, sample->generated->path, false, NULL)
               ? g_steal_pointer(&sample)
               : NULL;
}
