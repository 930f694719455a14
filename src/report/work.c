#include "report/work.h"

#include "ampt/model.h"
#include "ampt/report.h"

typedef struct {
    double times[AMPT_WORK_COUNT][2]; /* by the items' states */
    double cost;
} Count;

static Count *count_parts(const AmptProgram *program, const AmptWorkload *workload, const guint8 *vector)
{
    const AmptPrices *prices = ampt_program_times_kernels(program) ? &ampt_gpu_prices : &ampt_cpu_prices;
    g_autofree bool *states = ampt_workload_states(workload, vector);
    Count *counts = g_new0(Count, workload->part_count);
    for (guint i = 0; i < workload->items->len; i++) {
        const AmptWorkItem *item = &g_array_index(workload->items, AmptWorkItem, i);
        counts[item->part].times[item->work][states[i]] += item->times;
        counts[item->part].cost += item->times * prices->of[item->work][states[i]];
    }
    return counts;
}

static const char *part_name(const AmptProgram *program, const AmptWorkload *workload, guint part)
{
    guint count;
    const char *const *kernels = ampt_program_kernels(program, &count);
    if (part + 1 < workload->part_count) return kernels[part];
    return ampt_program_times_kernels(program) ? "(other device code)" : "(program)";
}

json_t *ampt_work_json(const AmptProgram *program, const guint8 *vector)
{
    g_autoptr(AmptWorkload) workload = ampt_workload_new(program);
    g_autofree Count *counts = count_parts(program, workload, vector);
    json_t *list = json_array();
    for (guint part = 0; part < workload->part_count; part++) {
        const Count *count = &counts[part];
        if (count->cost == 0) continue;
        json_t *object =
            json_pack("{so sf sf}", "name", ampt_json_text(part_name(program, workload, part)), "cost",
                      count->cost, ampt_work_names[AMPT_CONVERSION], count->times[AMPT_CONVERSION][true]);
        for (AmptWork work = AMPT_ARITHMETIC; work < AMPT_CONVERSION; work++)
            json_object_set_new(
                object, ampt_work_names[work],
                json_pack("{sf sf}", "double", count->times[work][false], "float", count->times[work][true]));
        json_array_append_new(list, object);
    }
    return list;
}

char *ampt_report_work_json(const AmptProgram *program, const guint8 *vector)
{
    return ampt_json_dump(ampt_work_json(program, vector));
}

void ampt_work_append_text(GString *text, const AmptProgram *program)
{
    g_autoptr(AmptWorkload) workload = ampt_workload_new(program);
    g_autofree guint8 *all_low =
        memset(g_malloc(workload->gene_count + 1), AMPT_FLOAT, workload->gene_count + 1);
    g_autofree Count *before = count_parts(program, workload, NULL),
                     *after = count_parts(program, workload, all_low);
    if (workload->items->len)
        g_string_append(text, "\nSpeed-up with every gene float, by counting operations:\n");
    for (guint part = 0; part < workload->part_count; part++)
        if (after[part].cost > 0)
            g_string_append_printf(text, "  %.2fx  %s\n", before[part].cost / after[part].cost,
                                   part_name(program, workload, part));
}
