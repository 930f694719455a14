#include "report/charts.h"

#include "ampt/files.h"
#include "report/page.h"
#include "report/sweep.h"

#include <math.h>

enum { MOST_DOTS = 1500, MOST_ROWS = 40, MOST_ISLANDS = 64, COLOURS = 6, BINS = 40 };
/* Of the tolerance. What lies beyond is drawn at the edge. */
static const double least_error = 1e-6, greatest_error = 1e6;

static AmptAxis error_axis(void)
{
    return (AmptAxis){"Error, as a multiple of the tolerance", 0.1, 2, true};
}

static void widen(AmptAxis *axis, double value)
{
    if (axis->logarithmic) value = CLAMP(value, least_error, greatest_error);
    axis->least = fmin(axis->least, value);
    axis->greatest = fmax(axis->greatest, value);
}

static AmptPoint point_of(const AmptCandidate *candidate)
{
    return (AmptPoint){candidate->score.excess, 1 / candidate->score.ratio};
}

static void list_front(GString *page, const AmptHistory *history, const GPtrArray *front, const char *folder)
{
    g_autofree char *quoted = ampt_shell_word(folder);
    ampt_page_add(page,
                  "<details><summary>The front's %u points</summary><p><code>ampt report %s --point "
                  "POINT</code> writes a "
                  "point's patch.<table><tr><th>Point<th>Speed-up<th>Error<th>State",
                  front->len, quoted);
    for (guint i = 0; i < front->len; i += 1 + front->len / (MOST_ROWS + 1)) {
        const AmptPoint point = point_of(front->pdata[i]);
        g_autoptr(AmptEvaluation) known = ampt_history_recall(history, front->pdata[i]);
        ampt_page_add(page, "<tr><td><code>%.10s</code><td>%.2f×<td>%.3g<td>%s", known->digest, point.y,
                      point.x,
                      ampt_is_validated(history, known->digest) ? "validated"
                      : point.x > 1                             ? "inaccurate"
                                                                : "unvalidated");
    }
    ampt_page_add(page, "</table></details>");
}

void ampt_chart_front(GString *page, const AmptCourse *course, const char *folder)
{
    const GPtrArray *all = ampt_history_candidates(course->history);
    g_autoptr(GPtrArray) front = ampt_history_front(course->history);
    if (!front->len) return;
    AmptAxis x = error_axis(), y = {"Speed-up in the search", 1, 1, false};
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(AmptPoint));
    for (guint i = front->len; i-- > 0;) {
        const AmptPoint point = point_of(front->pdata[i]);
        widen(&x, point.x);
        widen(&y, point.y);
        g_array_append_val(steps, point);
    }
    ampt_page_add(page, "<section><h2>Speed against error</h2>");
    const AmptChart chart = ampt_chart_open(page, "The speed-error front", x, y);
    for (guint i = 0; i < all->len; i += 1 + all->len / MOST_DOTS)
        if (point_of(all->pdata[i]).y > 1) ampt_chart_dot(&chart, point_of(all->pdata[i]), "faint", "");
    ampt_chart_mark(&chart, 1, "tolerance");
    ampt_chart_line(&chart, steps, true, "c0", "The front");
    for (guint i = 0; i < MIN(steps->len, MOST_DOTS); i++)
        ampt_chart_dot(&chart, g_array_index(steps, AmptPoint, i), "c0", "On the front");
    if (course->all_low && point_of(course->all_low).y > 1)
        ampt_chart_dot(&chart, point_of(course->all_low), "big c1", "All float");
    const AmptVerdict *verdict = ampt_history_last(course->history, AMPT_VERDICT_TABLE);
    if (verdict && verdict->gain)
        ampt_chart_dot(&chart, point_of(ampt_history_candidate(course->history, verdict->digest)), "big c2",
                       "The patch");
    ampt_chart_close(&chart);
    ampt_page_add(
        page,
        "<p class=key><b class=c0>●</b> the front <b class=c1>●</b> all float <b class=c2>●</b> the patch "
        "<b class=faint>●</b> other candidates");
    list_front(page, course->history, front, folder);
    ampt_page_add(page, "</section>");
}

void ampt_chart_progress(GString *page, const AmptCourse *course)
{
    if (!course->islands->len) return;
    AmptAxis y = {"Best accurate speed-up", 1, 1, false};
    for (guint i = 0; i < course->islands->len; i++) {
        const GArray *steps = course->islands->pdata[i];
        if (steps->len) widen(&y, g_array_index(steps, AmptPoint, steps->len - 1).y);
    }
    ampt_page_add(page, "<section><h2>Progress by island</h2>");
    const AmptChart chart =
        ampt_chart_open(page, "Progress by island",
                        (AmptAxis){"Executions, on all islands", 0, course->executions, false}, y);
    g_autoptr(GString) key = g_string_new("<p class=key>");
    for (guint i = 0, shown = 0; i < course->islands->len;
         i += 1 + course->islands->len / (MOST_ISLANDS + 1)) {
        g_autoptr(GArray) steps = g_array_copy(course->islands->pdata[i]);
        if (!steps->len) continue;
        g_array_append_vals(
            steps, &(AmptPoint){course->executions, g_array_index(steps, AmptPoint, steps->len - 1).y}, 1);
        g_autofree char *style = g_strdup_printf("c%u", shown++ % COLOURS),
                        *label = g_strdup_printf("island %u", i);
        ampt_chart_line(&chart, steps, true, style, label);
        if (course->islands->len <= COLOURS) ampt_page_add(key, "<b class=%s>━</b> %s ", style, label);
    }
    ampt_chart_close(&chart);
    g_string_append(g_string_append(page, key->str), "</section>");
}

static void draw_histogram(GString *page, const char *title, const GArray *shares)
{
    if (!shares->len) return;
    AmptAxis x = error_axis();
    for (guint i = 0; i < shares->len; i++) widen(&x, g_array_index(shares, double, i));
    /* The tolerance falls between two bins. */
    const double step = log(x.greatest / x.least) / (BINS - 2), first = floor(log(x.least) / step) - 1;
    guint counts[BINS + 1] = {0}, most = 0;
    for (guint i = 0; i < shares->len; i++) {
        guint *count = &counts[(
            int)(ceil(log(CLAMP(g_array_index(shares, double, i), x.least, x.greatest)) / step) - 1 - first)];
        most = MAX(most, *count + 1);
        ++*count;
    }
    x.least = exp(first * step);
    x.greatest *= exp(step);
    ampt_page_add(page, "<section><h2>%s</h2>", title);
    const AmptChart chart = ampt_chart_open(page, title, x, (AmptAxis){"Inputs", 0, MAX(most, 5), false});
    for (guint bin = 0; bin <= BINS; bin++)
        if (counts[bin])
            ampt_chart_bar(&chart, exp((first + bin) * step), exp((first + bin + 1) * step), counts[bin],
                           first + bin < 0 ? "c2" : "c3");
    ampt_chart_mark(&chart, 1, "tolerance");
    ampt_chart_close(&chart);
    ampt_page_add(page, "</section>");
}

void ampt_chart_errors(GString *page, const AmptHistory *history)
{
    const AmptVerdict *verdict = ampt_history_last(history, AMPT_VERDICT_TABLE);
    if (!verdict || !verdict->gain) return;
    g_autoptr(GArray) held_out = g_array_new(FALSE, FALSE, sizeof(double)),
                      swept = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(AmptEvaluation) known =
        ampt_history_recall(history, ampt_history_candidate(history, verdict->digest));
    /* Its test is the last thing that a winner runs. */
    for (guint i = known->runs->len - MIN(verdict->holdout_inputs, known->runs->len); i < known->runs->len;
         i++)
        g_array_append_val(held_out, ((const AmptRun *)known->runs->pdata[i])->share);
    const GPtrArray *rows = ampt_history_rows(history, AMPT_SWEPT_TABLE);
    for (guint i = 0; i < rows->len; i++) {
        const AmptSwept *row = rows->pdata[i];
        if (g_str_equal(row->digest, verdict->digest)) g_array_append_val(swept, row->share);
    }
    draw_histogram(page, "Errors on held-out inputs", held_out);
    draw_histogram(page, "Errors in the sweep", swept);
}

void ampt_chart_trend(GString *page, const AmptHistory *history)
{
    const GPtrArray *line = ampt_history_rows(history, AMPT_ANCESTOR_TABLE);
    if (!line->len) return;
    const AmptVerdict *verdict = ampt_history_last(history, AMPT_VERDICT_TABLE);
    const AmptAncestor today = {
        .started = "this job",
        .regression = verdict ? verdict->regression : "",
        .speedup = ampt_verdict_speedup(verdict, ampt_history_last(history, AMPT_SETUP_TABLE)).median};
    AmptAxis y = {"Speed-up", 1, today.speedup, false};
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(AmptPoint));
    for (guint i = 0; i <= line->len; i++) {
        const AmptAncestor *job = i < line->len ? line->pdata[i] : &today;
        widen(&y, job->speedup);
        g_array_append_vals(points, &(AmptPoint){(double)i - line->len, job->speedup}, 1);
    }
    ampt_page_add(page, "<section><h2>Trend</h2>");
    const AmptChart chart =
        ampt_chart_open(page, "The trend over earlier jobs",
                        (AmptAxis){"Jobs before this one", -fmax(line->len, 4), 0, false}, y);
    ampt_chart_line(&chart, points, false, "c0", "Speed-up");
    for (guint i = 0; i <= line->len; i++) {
        const AmptAncestor *job = i < line->len ? line->pdata[i] : &today;
        g_autofree char *label = g_strdup_printf("%s: %.2fx %s", job->started, job->speedup, job->regression);
        ampt_chart_dot(&chart, g_array_index(points, AmptPoint, i),
                       *job->regression ? "big c3"
                       : job->merged    ? "big c2"
                                        : "c0",
                       label);
    }
    ampt_chart_close(&chart);
    ampt_page_add(
        page, "<p class=key><b class=c3>●</b> a regression <b class=c2>●</b> its patch was merged</section>");
}
