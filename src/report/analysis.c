/* What `ampt analyze` prints. */
#include "ampt/report.h"

#include "report/json.h"
#include "report/work.h"

typedef const AmptRemark *RemarkList(const AmptProgram *program, guint *count);

static void append_remarks(GString *text, const char *title, const AmptProgram *program, RemarkList *list)
{
    guint count;
    const AmptRemark *remarks = list(program, &count);
    if (count) g_string_append_printf(text, "\n%s (%u):\n", title, count);
    for (const AmptRemark *remark = remarks; count--; remark++)
        g_string_append_printf(text, "  %s:%u: %s: %s\n", remark->file, remark->line, remark->name,
                               remark->reason);
}

char *ampt_report_analysis_text(const AmptProgram *program)
{
    guint count;
    const AmptGene *genes = ampt_program_genes(program, &count);
    GString *text = g_string_new("");
    g_string_append_printf(text, "Genes (%u), chosen for %s time:\n", count,
                           ampt_program_times_kernels(program) ? "kernel" : "wall");
    int width = 0;
    for (guint i = 0; i < count; i++) width = MAX(width, (int)strlen(genes[i].name));
    for (const AmptGene *gene = genes; count--; gene++) {
        g_string_append_printf(text, "  %-*s  %-7s ", width, gene->name, ampt_gene_kind_name(gene->kind));
        for (AmptLevel level = 0; level < AMPT_LEVEL_COUNT; level++)
            if (gene->levels & 1u << level) g_string_append_printf(text, " %s", ampt_level_name(level));
        g_string_append_printf(text, "  %s:%u\n", gene->file, gene->line);
    }
    ampt_work_append_text(text, program);
    append_remarks(text, "Pinned", program, ampt_program_pinned);
    append_remarks(text, "Notes", program, ampt_program_notes);
    return g_string_free(text, FALSE);
}

static json_t *remarks_json(const AmptProgram *program, RemarkList *list)
{
    guint count;
    json_t *array = json_array();
    for (const AmptRemark *remark = list(program, &count); count--; remark++)
        json_array_append_new(array, json_pack("{so so si so}", "name", ampt_json_text(remark->name), "file",
                                               ampt_json_text(remark->file), "line", remark->line, "reason",
                                               ampt_json_text(remark->reason)));
    return array;
}

static json_t *gene_json(const AmptGene *gene, const AmptGene *genes)
{
    json_t *levels = json_array();
    for (AmptLevel level = 0; level < AMPT_LEVEL_COUNT; level++)
        if (gene->levels & 1u << level) json_array_append_new(levels, json_string(ampt_level_name(level)));
    return json_pack("{so ss so si so ss so so*}", "name", ampt_json_text(gene->name), "kind",
                     ampt_gene_kind_name(gene->kind), "file", ampt_json_text(gene->file), "line", gene->line,
                     "function", ampt_json_text(gene->function), "original", ampt_level_name(gene->original),
                     "levels", levels, "array",
                     gene->array < 0 ? NULL : ampt_json_text(genes[gene->array].name));
}

char *ampt_report_analysis_json(const AmptProgram *program)
{
    guint count;
    const AmptGene *genes = ampt_program_genes(program, &count);
    json_t *list = json_array();
    for (guint i = 0; i < count; i++) json_array_append_new(list, gene_json(&genes[i], genes));
    return ampt_json_dump(
        json_pack("{ss so so so so}", "time", ampt_program_times_kernels(program) ? "kernels" : "wall",
                  "genes", list, "pinned", remarks_json(program, ampt_program_pinned), "notes",
                  remarks_json(program, ampt_program_notes), "work", ampt_work_json(program, NULL)));
}
