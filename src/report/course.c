#include "report/course.h"

#include "report/page.h"

enum { MOST_LOGS = 3 };
static const double visible_step = 1.002;

static void note_progress(AmptCourse *course, guint island, const AmptCandidate *candidate)
{
    while (course->islands->len <= island)
        g_ptr_array_add(course->islands, g_array_new(FALSE, FALSE, sizeof(AmptPoint)));
    GArray *steps = course->islands->pdata[island];
    if (!steps->len) g_array_append_vals(steps, &(AmptPoint){course->executions, 1}, 1);
    const double speedup = 1 / candidate->score.ratio;
    if (!candidate->failed && speedup > visible_step * g_array_index(steps, AmptPoint, steps->len - 1).y)
        g_array_append_vals(steps, &(AmptPoint){course->executions, speedup}, 1);
}

static void note_genes(AmptCourse *course, const AmptEvaluation *evaluation, const AmptCandidate *candidate)
{
    const GPtrArray *genes = ampt_history_rows(course->history, AMPT_GENE_TABLE);
    const guint8 *levels = g_bytes_get_data(evaluation->vector, NULL);
    bool all_low = true;
    for (guint i = 0; i < genes->len; i++) {
        const AmptGeneRow *gene = genes->pdata[i];
        const bool lowered = levels[i] != gene->original;
        AmptGeneRecord *record = &g_array_index(course->genes, AmptGeneRecord, i);
        *(candidate->failed ? &record->failed : &record->passed) += lowered;
        all_low &= levels[i] == (gene->levels & 1U << AMPT_FLOAT ? AMPT_FLOAT : gene->original);
    }
    if (all_low) course->all_low = candidate;
}

static void visit(const AmptEvaluation *evaluation, gpointer context)
{
    AmptCourse *course = context;
    if (evaluation->phase <= AMPT_SEARCH && !(evaluation->shortcuts & AMPT_SAME_CODE))
        course->executions += evaluation->runs->len;
    if (evaluation->phase != AMPT_SEARCH) return;
    const AmptCandidate *candidate = ampt_history_candidate(course->history, evaluation->digest);
    note_progress(course, evaluation->island, candidate);
    note_genes(course, evaluation, candidate);
    GPtrArray *logs = course->logs[evaluation->outcome];
    if (*evaluation->message && logs->len < MOST_LOGS &&
        !g_ptr_array_find_with_equal_func(logs, evaluation->message, g_str_equal, NULL))
        g_ptr_array_add(logs, g_strdup(evaluation->message));
}

AmptCourse ampt_course_read(const AmptArchive *archive)
{
    AmptCourse course = {ampt_archive_history(archive),
                         .islands = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                         .genes = g_array_new(FALSE, TRUE, sizeof(AmptGeneRecord))};
    g_array_set_size(course.genes, ampt_history_rows(course.history, AMPT_GENE_TABLE)->len);
    for (AmptOutcome outcome = 0; outcome < AMPT_OUTCOME_COUNT; outcome++)
        course.logs[outcome] = g_ptr_array_new_with_free_func(g_free);
    ampt_archive_scan(archive, visit, &course);
    return course;
}

void ampt_course_clear(AmptCourse *course)
{
    g_ptr_array_unref(course->islands);
    g_array_unref(course->genes);
    for (AmptOutcome outcome = 0; outcome < AMPT_OUTCOME_COUNT; outcome++)
        g_ptr_array_unref(course->logs[outcome]);
}
