/* report.html: one file, without scripts or anything from elsewhere. */
#include "ampt/report.h"
#include "report/charts.h"
#include "report/kernels.h"
#include "report/page.h"
#include "report/result.h"
#include "report/sweep.h"

#include <math.h>

enum { MOST_ROWS = 2000, MOST_PATCH_LINES = 20000 };

static const char head[] =
    "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
    "'unsafe-inline'\"><style>"
    ":root{color-scheme:light dark}body{font:15px/1.45 system-ui,sans-serif;max-width:72em;margin:2em "
    "auto;padding:0 1em}"
    "h1{margin-bottom:.1em}h2{font-size:1.15em;margin:1.6em 0 "
    ".4em}summary{cursor:pointer}code{overflow-wrap:anywhere}"
    "table{border-collapse:collapse}td,th{text-align:left;vertical-align:top;padding:.2em 1.4em .2em 0;"
    "border-bottom:1px solid #8883}pre{background:#8881;padding:.7em;margin:.3em "
    "0;overflow:auto;max-height:36em;font-size:13px}"
    "ins,del{text-decoration:none}ins{background:#2a43}del{background:#d443}.alert{border-left:4px solid "
    "#d55e00;padding-left:.7em}"
    ".kernels{font-size:.9em}.kernels td{white-space:nowrap}"
    ".charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(28em,100%),1fr));gap:0 2em}"
    ".key,.note{opacity:.8;font-size:.9em;margin:.2em 0}.key b{margin-left:.8em}svg{fill:currentColor}svg "
    "*{fill:currentColor}"
    "text{font-size:12px;text-anchor:middle}.end{text-anchor:end}.grid{stroke:#8883}.mark{stroke:"
    "currentColor;stroke-dasharray:4}"
    ".line{fill:none;stroke:currentColor;stroke-width:2}.big{stroke:currentColor;stroke-width:5}.faint{color:"
    "#8885}"
    ".c0{color:#2a7fc1}.c1{color:#e69f00}.c2{color:#009e73}.c3{color:#d55e00}.c4{color:#cc79a7}.c5{color:#"
    "56b4e9}</style>";

typedef struct {
    GString *page;
    const AmptCourse *course;
    const AmptHistory *history;
    const AmptSetup *setup;
    const AmptVerdict *verdict, *gain; /* either may be NULL */
} Report;

static void add_verdict(const Report *report, const char *folder)
{
    GString *page = report->page;
    const AmptVerdict *verdict = report->verdict;
    ampt_page_add(page, "<title>ampt: %s</title><h1>Verdict: %s", report->setup->project_path,
                  ampt_verdict_word(verdict));
    if (report->gain) ampt_page_add(page, ", %.2f×", ampt_verdict_speedup(verdict, report->setup).median);
    ampt_page_add(page, "</h1><p class=note>%s, %s", report->setup->project_path, report->setup->device);
    if (!report->gain)
        ampt_page_add(page, "<p>%s.", verdict ? verdict->reason : "The same command resumes the job");
    g_autoptr(GPtrArray) remarks = ampt_report_remarks(report->history);
    for (guint i = 0; i < remarks->len; i++)
        ampt_page_add(page, "<p class=alert>%s", (const char *)remarks->pdata[i]);
    g_autoptr(GString) sweep = g_string_new("");
    ampt_sweep_append_text(sweep, report->history, folder);
    if (sweep->len) ampt_page_add(page, "<pre>%s</pre>", sweep->str);
}

static void add_timing(GString *page, const char *title, AmptInterval speedup, double before, double after)
{
    if (!isnan(speedup.median))
        ampt_page_add(page, "<tr><td>%s<td><b>%.2f×</b><td>%.2f to %.2f<td>%.4g ms<td>%.4g ms", title,
                      speedup.median, speedup.low, speedup.high, 1e3 * before, 1e3 * after);
}

static void add_speed(const Report *report)
{
    GString *page = report->page;
    const AmptVerdict *gain = report->gain;
    const AmptCandidate *all_low = report->course->all_low;
    const bool kernels = g_str_equal(report->setup->timed, "kernels");
    if (!gain && !all_low) return;
    ampt_page_add(page, "<h2>Speed</h2><table><tr><th><th>Speed-up<th>98%% interval<th>Original<th>Tuned");
    if (gain) {
        add_timing(page, "The patch: kernels",
                   (AmptInterval){gain->kernel_speedup, gain->kernel_low, gain->kernel_high},
                   gain->kernel_original_seconds, gain->kernel_tuned_seconds);
        add_timing(page,
                   g_str_equal(report->setup->timed, "figure") ? "The patch: the program's figure"
                                                               : "The patch: whole program",
                   (AmptInterval){gain->program_speedup, gain->program_low, gain->program_high},
                   gain->program_original_seconds, gain->program_tuned_seconds);
    }
    g_autoptr(AmptEvaluation) known = all_low ? ampt_history_recall(report->history, all_low) : NULL;
    if (known) ampt_page_add(page, "<tr><td>Plain all-float%s<td>", kernels ? ": kernels" : "");
    if (known && !isnan(all_low->score.ratio)) ampt_page_add(page, "%.2f×", 1 / all_low->score.ratio);
    if (known && isfinite(all_low->score.excess))
        ampt_page_add(page,
                      "<td colspan=3>As the search measured it, with an error of %.3g times the tolerance",
                      all_low->score.excess);
    else if (known)
        ampt_page_add(page, "<td colspan=3>%s", ampt_outcome_names[known->outcome]);
    ampt_page_add(page, "</table>");
    if (gain && gain->original_joules > 0)
        ampt_page_add(page, "<p>The GPU uses %.3g J for a run of the original, and %.3g J with the patch.",
                      gain->original_joules, gain->tuned_joules);
}

static void add_accuracy(const Report *report)
{
    if (!report->gain) return;
    g_autofree char *claim = ampt_report_claim(report->history);
    ampt_page_add(report->page,
                  "<h2>Accuracy</h2><p>%s.<table><tr><th>Output<th>Metric<th>Worst error<th>Tolerance",
                  claim);
    const GPtrArray *outputs = ampt_history_rows(report->history, AMPT_OUTPUT_TABLE);
    for (guint i = 0; i < outputs->len; i++) {
        const AmptOutputRow *output = outputs->pdata[i];
        ampt_page_add(report->page, "<tr><td><code>%s</code><td>%s<td>%.3g<td>%.3g", output->name,
                      output->metric, g_array_index(report->gain->worst_errors, double, i),
                      output->tolerance);
    }
    ampt_page_add(report->page, "</table>");
}

static void add_patch(const Report *report)
{
    if (!report->gain) return;
    g_auto(GStrv) lines = g_strsplit(report->gain->patch, "\n", MOST_PATCH_LINES + 1);
    ampt_page_add(report->page, "<h2>The patch</h2><pre id=patch>");
    for (guint i = 0; lines[i] && lines[i + 1]; i++) {
        const char *tag = *lines[i] == '+' ? "ins" : *lines[i] == '-' ? "del" : "span";
        ampt_page_add(report->page, "<%s>%s</%s>\n", tag, g_strdelimit(lines[i], "\r", ' '), tag);
    }
    ampt_page_add(report->page, "%s</pre>",
                  g_strv_length(lines) > MOST_PATCH_LINES ? "The rest is in best.patch." : "");
}

static char *explain_gene(AmptGeneRecord record)
{
    if (record.passed)
        return g_strdup_printf("%u accurate candidate%s lowered it, and did no better", record.passed,
                               record.passed == 1 ? "" : "s");
    if (record.failed) return g_strdup_printf("every candidate that lowered it failed (%u)", record.failed);
    return g_strdup("no candidate lowered it");
}

static void add_kept(const Report *report)
{
    const GPtrArray *genes = ampt_history_rows(report->history, AMPT_GENE_TABLE),
                    *pins = ampt_history_rows(report->history, AMPT_PIN_TABLE);
    const guint8 *levels = report->gain ? g_bytes_get_data(report->gain->vector, NULL) : NULL;
    g_autoptr(GString) rows = g_string_new("");
    static const char row[] = "<tr><td><code>%s</code><td>%s:%u<td>%s%s";
    guint count = 0, lowerable = 0;
    for (guint i = 0; i < genes->len; i++) {
        const AmptGeneRow *gene = genes->pdata[i];
        if (gene->original != AMPT_DOUBLE || !(gene->levels & 1U << AMPT_FLOAT)) continue;
        lowerable++;
        if ((levels && levels[i] != gene->original) || count++ >= MOST_ROWS) continue;
        g_autofree char *reason = explain_gene(g_array_index(report->course->genes, AmptGeneRecord, i));
        ampt_page_add(rows, row, gene->name, gene->file, gene->line, "", reason);
    }
    for (guint i = 0; i < MIN(pins->len, MOST_ROWS); i++) {
        const AmptPinRow *pin = pins->pdata[i];
        ampt_page_add(rows, row, pin->name, pin->file, pin->line, "pinned: ", pin->reason);
    }
    ampt_page_add(
        report->page,
        "<h2>What stayed in double</h2><details%s><summary>%u of %u genes, and %u pinned</summary><table>",
        count + pins->len <= 25 ? " open" : "", count, lowerable, pins->len);
    g_string_append(g_string_append(report->page, rows->str), "</table></details>");
}

static void add_outcomes(const Report *report)
{
    const guint *counts = ampt_history_totals(report->history)->outcomes;
    ampt_page_add(report->page, "<h2>Outcomes</h2><p>%u candidates, in %u executions.<table>",
                  ampt_history_candidates(report->history)->len, ampt_history_executions(report->history));
    for (AmptOutcome outcome = 0; outcome < AMPT_OUTCOME_COUNT; outcome++) {
        if (counts[outcome])
            ampt_page_add(report->page, "<tr><td>%s<td>%u<td>", ampt_outcome_names[outcome], counts[outcome]);
        const GPtrArray *logs = report->course->logs[outcome];
        for (guint i = 0; i < logs->len; i++)
            ampt_page_add(report->page, "<pre style='white-space:pre-wrap'>%s</pre>",
                          (const char *)logs->pdata[i]);
    }
    ampt_page_add(report->page, "</table>");
}

static void add_provenance(const Report *report)
{
    const AmptSetup *setup = report->setup;
    const GPtrArray *ranks = ampt_history_rows(report->history, AMPT_RANK_TABLE);
    ampt_page_add(report->page,
                  "<h2>Provenance</h2><p>Strategy %s, seed %zu, source <code>%.16s</code>. The commands, "
                  "which repeat it:"
                  "<table><tr><th>Started<th>Version<th>Ranks<th>First host<th>Command",
                  setup->strategy, (gsize)setup->seed, setup->source_digest);
    for (guint i = 0, count; i < ranks->len; i += count) {
        const AmptRankRow *first = ranks->pdata[i];
        for (count = 1; i + count < ranks->len && ((const AmptRankRow *)ranks->pdata[i + count])->rank;)
            count++;
        ampt_page_add(report->page, "<tr><td>%s<td>%s<td>%u<td>%s<td><code>%s</code>", first->started,
                      first->version, count, first->host, first->command);
    }
    ampt_page_add(report->page,
                  "</table><details><summary>The project file</summary><pre>%s</pre></details>"
                  "<details><summary>Compile lines</summary><pre>%s</pre></details>\n",
                  setup->project_file, setup->compile_lines);
}

char *ampt_report_html(const AmptArchive *archive, const char *folder)
{
    g_auto(AmptCourse) course = ampt_course_read(archive);
    const AmptHistory *history = course.history;
    const AmptVerdict *verdict = ampt_history_last(history, AMPT_VERDICT_TABLE);
    const Report report = {g_string_new(head),
                           &course,
                           history,
                           ampt_history_last(history, AMPT_SETUP_TABLE),
                           verdict,
                           verdict && verdict->gain ? verdict : NULL};
    add_verdict(&report, folder);
    add_speed(&report);
    add_accuracy(&report);
    ampt_page_add(report.page, "<div class=charts>");
    ampt_chart_front(report.page, &course, folder);
    ampt_chart_progress(report.page, &course);
    ampt_chart_errors(report.page, history);
    ampt_chart_trend(report.page, history);
    ampt_page_add(report.page, "</div>");
    ampt_kernels_append_html(report.page, history);
    add_patch(&report);
    add_kept(&report);
    add_outcomes(&report);
    add_provenance(&report);
    return g_string_free(report.page, FALSE);
}
