/* appends FOLDER COUNT: adds so many made-up evaluations to the archive of a finished job, as rank 0 would,
 * and prints the rate and the memory for each tenth. The job's own command then times a resume. */
#include "ampt/archive.h"

#include <stdio.h>
#include <unistd.h>

static long resident_megabytes(void)
{
    g_autofree char *pages = NULL;
    long resident = 0;
    if (g_file_get_contents("/proc/self/statm", &pages, NULL, NULL)) sscanf(pages, "%*d %ld", &resident);
    return resident * sysconf(_SC_PAGESIZE) >> 20;
}

/* Slower than the original, so that none becomes a finalist. Two in three fail on their first input. */
static AmptEvaluation *make_evaluation(const AmptHistory *history, guint number)
{
    const AmptEvaluation *baseline = ampt_history_totals(history)->first_baseline;
    AmptEvaluation *evaluation = ampt_record_new(&ampt_tables[AMPT_EVALUATION_TABLE]);
    const gsize genes = g_bytes_get_size(baseline->vector);
    guint8 *levels = g_malloc(genes);
    for (gsize gene = 0; gene < genes; gene++) levels[gene] = g_random_boolean();
    evaluation->vector = g_bytes_new_take(levels, genes);
    evaluation->digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)&number, sizeof number);
    evaluation->phase = AMPT_SEARCH;
    evaluation->outcome = number % 3 ? AMPT_INACCURATE : AMPT_PASSED;
    if (number % 3)
        evaluation->message =
            g_strdup("had an error of 2e-05 (relative-l2) in field.bin, above the tolerance of 1e-05");
    for (guint input = 0; input < (number % 3 ? 1 : 3); input++) {
        AmptRun *run = ampt_record_copy(&ampt_run_schema, baseline->runs->pdata[0]);
        run->input = input;
        run->outcome = evaluation->outcome;
        run->ratio = g_random_double_range(1.1, 2);
        run->share = g_random_double() / 2 + (number % 3 > 0);
        g_ptr_array_add(evaluation->runs, run);
    }
    return evaluation;
}

static bool append(const char *folder, guint count, GError **error)
{
    g_autoptr(AmptArchive) archive = ampt_archive_open(folder, error);
    double start = ampt_now_seconds();
    for (guint done = 1; archive && done <= count; done++) {
        g_autoptr(AmptEvaluation) evaluation = make_evaluation(ampt_archive_history(archive), done);
        if (!ampt_archive_append(archive, AMPT_EVALUATION_TABLE, evaluation, error)) return false;
        if (done % (count / 10)) continue;
        printf("%u: %.0f a second, %ld MB\n", done, count / 10.0 / (ampt_now_seconds() - start),
               resident_megabytes());
        start = ampt_now_seconds();
    }
    if (!archive || !ampt_archive_publish(archive, error)) return false;
    printf("archive.h5: %.1f s, %ld MB\n", ampt_now_seconds() - start, resident_megabytes());
    return true;
}

int main(int argc, char **argv)
{
    guint64 count;
    g_autoptr(GError) error = NULL;
    if (argc == 3 && g_ascii_string_to_unsigned(argv[2], 10, 10, G_MAXUINT, &count, &error) &&
        append(argv[1], count, &error))
        return 0;
    fprintf(stderr, "%s\n", error ? error->message : "usage: appends FOLDER COUNT");
    return 1;
}
