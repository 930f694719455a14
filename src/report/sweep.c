#include "report/sweep.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/report.h"

#include <math.h>

enum { WORST_IN_JSON = 20, WORST_IN_TEXT = 3 };

static const struct {
    const char *name;
    double share;
} quantiles[] = {{"min", 0}, {"median", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"max", 1}};

typedef struct {
    const AmptSweep *request; /* the last; NULL if this patch has had none */
    GPtrArray *rows;          /* the worst first */
    bool is_point;            /* of the front, and not the verdict's patch */
    guint passed;
    AmptInterval rate;
} Summary;

static void clear_summary(Summary *summary)
{
    g_ptr_array_unref(summary->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Summary, clear_summary)

static int compare_shares(gconstpointer first, gconstpointer second)
{
    const AmptSwept *a = *(AmptSwept *const *)first, *b = *(AmptSwept *const *)second;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
                                : (a->input > b->input) - (a->input < b->input);
}

/* For NULL, of the patch that was swept last. */
static Summary summarize(const AmptHistory *history, const char *digest)
{
    const GPtrArray *requests = ampt_history_rows(history, AMPT_SWEEP_TABLE);
    const AmptSweep *request = NULL;
    for (guint i = 0; i < requests->len; i++)
        if (!digest || g_str_equal(((const AmptSweep *)requests->pdata[i])->digest, digest))
            request = requests->pdata[i];
    const AmptVerdict *verdict = ampt_history_last(history, AMPT_VERDICT_TABLE);
    Summary summary = {.rows = g_ptr_array_new(),
                       .is_point = request && !(verdict && g_str_equal(verdict->digest, request->digest))};
    if (!request) return summary;
    const GPtrArray *all = ampt_history_rows(history, AMPT_SWEPT_TABLE);
    for (guint i = 0; i < all->len; i++) {
        AmptSwept *row = all->pdata[i];
        if (!g_str_equal(row->digest, request->digest)) continue;
        g_ptr_array_add(summary.rows, row);
        summary.passed += row->outcome == AMPT_PASSED;
    }
    g_ptr_array_sort(summary.rows, compare_shares);
    summary.request = summary.rows->len ? request : NULL;
    summary.rate = ampt_proportion(summary.passed, summary.rows->len, request->asked.confidence);
    /* Fixed inputs are no sample of anything. */
    if (g_str_equal(((const AmptSetup *)ampt_history_last(history, AMPT_SETUP_TABLE))->scope, "fixed"))
        summary.rate.low = summary.rate.high = summary.rate.median;
    return summary;
}

static bool is_met(const Summary *summary)
{
    return summary->rate.median >= summary->request->asked.pass_rate;
}

/* A run that left no error has an infinite one. */
static GArray *errors_of(const Summary *summary, guint output)
{
    GArray *errors = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < summary->rows->len; i++) {
        const double error =
            g_array_index(((const AmptSwept *)summary->rows->pdata[i])->errors, double, output);
        g_array_append_vals(errors, &(double){isnan(error) ? INFINITY : error}, 1);
    }
    return errors;
}

static char *reproduction(const Summary *summary, const AmptSwept *row, const char *folder)
{
    g_autofree char *quoted = ampt_shell_word(folder);
    return g_strdup_printf("ampt sweep %s --only %u%s%.10s", quoted, row->input,
                           summary->is_point ? " --point " : "", summary->is_point ? row->digest : "");
}

static json_t *distributions_json(const Summary *summary, const GPtrArray *outputs)
{
    json_t *list = json_array();
    for (guint i = 0; i < outputs->len; i++) {
        g_autoptr(GArray) errors = errors_of(summary, i);
        json_t *object =
            json_pack("{so}", "name", ampt_json_text(((const AmptOutputRow *)outputs->pdata[i])->name));
        for (guint j = 0; j < G_N_ELEMENTS(quantiles); j++)
            json_object_set_new(object, quantiles[j].name,
                                ampt_json_number(ampt_quantile(errors, quantiles[j].share)));
        json_array_append_new(list, object);
    }
    return list;
}

json_t *ampt_sweep_json(const AmptHistory *history, const char *folder)
{
    const AmptVerdict *verdict = ampt_history_last(history, AMPT_VERDICT_TABLE);
    g_auto(Summary) summary = summarize(history, verdict ? verdict->digest : "");
    if (!summary.request) return json_null();
    json_t *worst = json_array();
    for (guint i = 0; i < MIN(summary.rows->len, WORST_IN_JSON); i++) {
        const AmptSwept *row = summary.rows->pdata[i];
        g_autofree char *command = reproduction(&summary, row, folder);
        json_array_append_new(
            worst, json_pack("{so ss so so so}", "input", ampt_json_text(row->description), "outcome",
                             ampt_outcome_names[row->outcome], "error", ampt_json_number(row->share), "run",
                             ampt_json_text(row->command), "reproduce", ampt_json_text(command)));
    }
    const AmptAssurance asked = summary.request->asked;
    return json_pack("{si si sf s[ff] sf sf sb so so}", "inputs", summary.rows->len, "passed", summary.passed,
                     "pass_rate", summary.rate.median, "interval", summary.rate.low, summary.rate.high,
                     "confidence", asked.confidence, "required", asked.pass_rate, "met", is_met(&summary),
                     "errors", distributions_json(&summary, ampt_history_rows(history, AMPT_OUTPUT_TABLE)),
                     "worst", worst);
}

void ampt_sweep_append_text(GString *text, const AmptHistory *history, const char *folder)
{
    g_auto(Summary) summary = summarize(history, NULL);
    if (!summary.request) return;
    g_string_append_printf(text, "Sweep%s%.10s", summary.is_point ? " of point " : "",
                           summary.is_point ? summary.request->digest : "");
    g_string_append_printf(text, ": %u of %u inputs passed, %.2f%% (%.2f%% to %.2f%%); %g%% is required\n",
                           summary.passed, summary.rows->len, 100 * summary.rate.median,
                           100 * summary.rate.low, 100 * summary.rate.high,
                           100 * summary.request->asked.pass_rate);
    const GPtrArray *outputs = ampt_history_rows(history, AMPT_OUTPUT_TABLE);
    for (guint i = 0; i < outputs->len; i++) {
        g_autoptr(GArray) errors = errors_of(&summary, i);
        g_string_append_printf(text, "  %-15s%s:", i ? "" : "errors",
                               ((const AmptOutputRow *)outputs->pdata[i])->name);
        for (guint j = 0; j < G_N_ELEMENTS(quantiles); j++)
            g_string_append_printf(text, "%s %s %.3g", j ? "," : "", quantiles[j].name,
                                   ampt_quantile(errors, quantiles[j].share));
        g_string_append_c(text, '\n');
    }
    for (guint i = 0; i < MIN(summary.rows->len, WORST_IN_TEXT); i++) {
        const AmptSwept *row = summary.rows->pdata[i];
        g_autofree char *command = reproduction(&summary, row, folder);
        g_string_append_printf(text, "  %-15s%s: %s, %.3g of the tolerance; `%s`\n", i ? "" : "worst",
                               row->description, ampt_outcome_names[row->outcome], row->share, command);
    }
}

bool ampt_report_check_sweep(const AmptHistory *history, GError **error)
{
    g_auto(Summary) summary = summarize(history, NULL);
    return !summary.request || is_met(&summary) ||
           ampt_fail(error, AMPT_ERROR_PASS_RATE, "the pass rate of %.2f%% misses the required %g%%",
                     100 * summary.rate.median, 100 * summary.request->asked.pass_rate);
}

bool ampt_is_validated(const AmptHistory *history, const char *digest)
{
    g_auto(Summary) summary = summarize(history, digest);
    const AmptVerdict *verdict = ampt_history_last(history, AMPT_VERDICT_TABLE);
    return summary.request ? is_met(&summary) : verdict && g_str_equal(verdict->digest, digest);
}

char *ampt_report_point(const AmptHistory *history, const AmptPatchRow *point, const char *folder)
{
    g_auto(Summary) summary = summarize(history, point->digest);
    g_autofree char *quoted = g_strdelimit(ampt_shell_word(folder), "\n\r", ' ');
    g_autofree char *evidence =
        summary.request
            ? g_strdup_printf("%u of %u inputs of a sweep passed", summary.passed, summary.rows->len)
        : ampt_is_validated(history, point->digest)
            ? g_strdup("it is the verdict's patch")
            : g_strdup_printf("test it with `ampt sweep %s --point %.10s --inputs 500`", quoted,
                              point->digest);
    return g_strdup_printf("%s: %s.\n%s",
                           ampt_is_validated(history, point->digest) ? "Validated" : "UNVALIDATED", evidence,
                           point->patch);
}
