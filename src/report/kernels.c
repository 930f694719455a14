#include "report/kernels.h"

#include "report/json.h"
#include "report/page.h"

#include <math.h>

enum { MOST_ROWS = 200 };

typedef struct {
    const char *key;
    size_t offset;
    const char *title;
    bool share;
} Column;

#define FIELD(name) #name, offsetof(AmptProfile, name)
static const Column code_columns[] = {
    {FIELD(registers), "Registers", false},   {FIELD(stack_bytes), "Stack bytes, with spills", false},
    {FIELD(occupancy), "Occupancy", true},    {FIELD(fp64_instructions), "FP64 instructions", false},
    {FIELD(fp64_casts), "FP64 casts", false}, {0},
};
static const Column counter_columns[] = {
    {FIELD(arithmetic_use), "Arithmetic, of the peak", true},
    {FIELD(bandwidth_use), "Bandwidth, of the peak", true},
    {FIELD(divergence), "Idle lanes", true},
    {FIELD(coalescing), "Loaded bytes that are used", true},
    {FIELD(imbalance), "Load imbalance", true},
    {FIELD(l1_hits), "L1 hits", true},
    {FIELD(l2_hits), "L2 hits", true},
    {0},
};

/* Either may be NULL. */
typedef struct {
    const AmptProfile *of[2];
} Row;

typedef struct {
    GArray *rows;
    double seconds[2];
    const char *obstacle;
} Table;

static void clear_table(Table *table)
{
    g_array_unref(table->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, clear_table)

static const char *name_of(const Row *row)
{
    return (row->of[0] ? row->of[0] : row->of[1])->kernel;
}

static Table read_table(const AmptHistory *history)
{
    const AmptVerdict *verdict = ampt_history_last(history, AMPT_VERDICT_TABLE);
    const GPtrArray *all = ampt_history_rows(history, AMPT_PROFILE_TABLE);
    Table table = {g_array_new(FALSE, TRUE, sizeof(Row)), .obstacle = ""};
    for (guint i = 0; i < all->len; i++) {
        const AmptProfile *profile = all->pdata[i];
        const bool tuned = *profile->digest;
        if (tuned && !(verdict && g_str_equal(profile->digest, verdict->digest))) continue;
        guint place = 0;
        while (place < table.rows->len &&
               !g_str_equal(name_of(&g_array_index(table.rows, Row, place)), profile->kernel))
            place++;
        g_array_set_size(table.rows, MAX(table.rows->len, place + 1));
        g_array_index(table.rows, Row, place).of[tuned] = profile;
        table.seconds[tuned] += profile->seconds;
        if (*profile->obstacle) table.obstacle = profile->obstacle;
    }
    return table;
}

static double value_of(const AmptProfile *profile, const Column *column)
{
    return profile ? G_STRUCT_MEMBER(double, profile, column->offset) : NAN;
}

static json_t *profile_json(const AmptProfile *profile, double total)
{
    if (!profile) return json_null();
    json_t *object = json_pack(
        "{sf so sI ss?}", "seconds", profile->seconds, "share", ampt_json_number(profile->seconds / total),
        "launches", (json_int_t)profile->launches, "bound", *profile->bound ? profile->bound : NULL);
    for (const Column *const *list = (const Column *[]){code_columns, counter_columns, NULL}; *list; list++)
        for (const Column *column = *list; column->key; column++)
            json_object_set_new(object, column->key, ampt_json_number(value_of(profile, column)));
    return object;
}

json_t *ampt_kernels_json(const AmptHistory *history)
{
    g_auto(Table) table = read_table(history);
    if (!table.rows->len) return json_null();
    json_t *list = json_array();
    for (guint i = 0; i < table.rows->len; i++) {
        const Row *row = &g_array_index(table.rows, Row, i);
        json_array_append_new(list, json_pack("{so so so}", "name", ampt_json_text(name_of(row)), "original",
                                              profile_json(row->of[0], table.seconds[0]), "tuned",
                                              profile_json(row->of[1], table.seconds[1])));
    }
    return json_pack("{so so?}", "kernels", list, "obstacle",
                     *table.obstacle ? ampt_json_text(table.obstacle) : NULL);
}

static void add_cell(GString *page, const double values[2], bool share)
{
    ampt_page_add(page, "<td>");
    for (guint i = 0; i < 2; i++)
        if (!isnan(values[i]))
            ampt_page_add(page, "%s%.0f%s", i ? " → " : "", values[i] * (share ? 100 : 1), share ? "%" : "");
}

static void add_summary(GString *page, const Table *table, const Row *row)
{
    const AmptProfile *before = row->of[0], *after = row->of[1];
    add_cell(page,
             (double[]){before ? before->seconds / table->seconds[0] : NAN,
                        after ? after->seconds / table->seconds[1] : NAN},
             true);
    ampt_page_add(page, "<td>");
    if (before && after) ampt_page_add(page, "%.2f×", before->seconds / after->seconds);
    ampt_page_add(page, "<td>%s", before ? before->bound : "");
    if (after && !(before && g_str_equal(before->bound, after->bound)))
        ampt_page_add(page, " → %s", after->bound);
}

static void add_table(GString *page, const Table *table, const Column *columns)
{
    ampt_page_add(page, "<table class=kernels><tr><th>Kernel");
    if (columns == code_columns) ampt_page_add(page, "<th>Share of the time<th>Speed-up<th>Bound by");
    for (const Column *column = columns; column->key; column++) ampt_page_add(page, "<th>%s", column->title);
    for (guint i = 0; i < MIN(table->rows->len, MOST_ROWS); i++) {
        const Row *row = &g_array_index(table->rows, Row, i);
        ampt_page_add(page, "<tr><td><code>%s</code>", name_of(row));
        if (columns == code_columns) add_summary(page, table, row);
        for (const Column *column = columns; column->key; column++)
            add_cell(page, (double[]){value_of(row->of[0], column), value_of(row->of[1], column)},
                     column->share);
    }
    ampt_page_add(page, "</table>");
}

void ampt_kernels_append_html(GString *page, const AmptHistory *history)
{
    g_auto(Table) table = read_table(history);
    if (!table.rows->len) return;
    ampt_page_add(page, "<h2>Kernels</h2><p class=note>From one run of the original%s.",
                  table.seconds[1] > 0 ? " → one with the patch" : "");
    add_table(page, &table, code_columns);
    bool counted = false;
    for (guint i = 0; i < table.rows->len; i++)
        counted |= !isnan(value_of(g_array_index(table.rows, Row, i).of[0], counter_columns));
    ampt_page_add(page, "<p class=note>%s",
                  counted ? "The GPU's counters, for each kernel's first launch:"
                          : "The bounds are estimates from the launches and the machine code.");
    if (counted) add_table(page, &table, counter_columns);
    if (*table.obstacle) ampt_page_add(page, "<p class=note>Some figures are missing: %s.", table.obstacle);
}
