#include "cli/cli.h"

#include "ampt/random.h"
#include "ampt/report.h"
#include "ampt/rewrite.h"

enum { UNSET = 0xff };

static bool parse_level(const char *name, AmptLevel *level, GError **error)
{
    g_autoptr(GString) known = g_string_new("");
    for (*level = 0; *level < AMPT_LEVEL_COUNT; ++*level) {
        if (g_str_equal(name, ampt_level_name(*level))) return true;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", ampt_level_name(*level));
    }
    return ampt_fail(error, AMPT_ERROR_USAGE, "unknown level '%s'; use one of %s", name, known->str);
}

static AmptLevel random_level(const AmptGene *gene, AmptRandom *random)
{
    int level = -1;
    for (guint left = ampt_random_below(random, __builtin_popcount(gene->levels)) + 1; left > 0; left--)
        level = g_bit_nth_lsf(gene->levels, level);
    return level;
}

static bool fail_for_name(const AmptProgram *program, const char *name, GError **error)
{
    guint count;
    for (const AmptRemark *pinned = ampt_program_pinned(program, &count); count--; pinned++)
        if (g_str_equal(pinned->name, name))
            return ampt_fail(error, AMPT_ERROR_USAGE, "'%s' is pinned: %s", name, pinned->reason);
    return ampt_fail(error, AMPT_ERROR_USAGE, "no gene is named '%s'; `ampt analyze` lists them", name);
}

static bool set_gene(const AmptProgram *program, const char *setting, guint8 *vector, GError **error)
{
    /* The last one, since a name may hold one too, as operator+= does. */
    const char *sign = strrchr(setting, '=');
    if (!sign) return ampt_fail(error, AMPT_ERROR_USAGE, "--set takes GENE=LEVEL, not '%s'", setting);
    AmptLevel level;
    if (!parse_level(sign + 1, &level, error)) return false;
    g_autofree char *name = g_strndup(setting, sign - setting);
    guint count;
    const AmptGene *genes = ampt_program_genes(program, &count);
    for (guint i = 0; i < count; i++) {
        if (!g_str_equal(genes[i].name, name)) continue;
        vector[i] = level;
        return genes[i].levels & 1u << level ||
               ampt_fail(error, AMPT_ERROR_USAGE, "the gene '%s' has no level %s", name, sign + 1);
    }
    return fail_for_name(program, name, error);
}

/* The vector that --set then changes. */
typedef struct {
    AmptLevel *level;
    AmptRandom *random;
} Base;

static bool choose_vector(const AmptProgram *program, Base base, char **settings, guint8 *vector,
                          GError **error)
{
    guint count;
    const AmptGene *genes = ampt_program_genes(program, &count);
    g_autofree guint8 *named = g_malloc(count + 1);
    memset(named, UNSET, count);
    for (char **setting = settings; setting && *setting; setting++)
        if (!set_gene(program, *setting, named, error)) return false;
    for (guint i = 0; i < count; i++) {
        const AmptGene *gene = &genes[i];
        vector[i] = base.random                             ? random_level(gene, base.random)
                    : base.level && gene->kind != AMPT_COPY ? ampt_gene_nearest_level(gene, *base.level)
                                                            : gene->original;
        if (gene->array >= 0 && named[gene->array] != UNSET)
            vector[i] = ampt_gene_nearest_level(gene, named[gene->array]);
        if (named[i] != UNSET) vector[i] = named[i];
    }
    return true;
}

static bool apply(const AmptSubcommand *self, char **argv, GError **error)
{
    g_autofree char *all = NULL, *seed = NULL;
    g_auto(GStrv) settings = NULL;
    gboolean work = FALSE;
    const GOptionEntry options[] = {
        {"all", 0, 0, G_OPTION_ARG_FILENAME, &all, "Give each gene this level, or the nearest above it",
         "LEVEL"},
        {"random", 0, 0, G_OPTION_ARG_FILENAME, &seed, "Give each gene a random level", "SEED"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings, "Set one gene; may be repeated", "GENE=LEVEL"},
        {"work", 0, 0, G_OPTION_ARG_NONE, &work, "Print the count of its operations as JSON, not its patch",
         NULL},
        {0}};
    g_autofree char *path = ampt_cli_parse(self, options, argv, error);
    if (!path) return false;
    if ((all && seed) || !(all || seed || settings))
        return ampt_fail(error, AMPT_ERROR_USAGE, "give --all LEVEL, --random SEED or --set GENE=LEVEL");
    AmptLevel level;
    AmptRandom random = {.purpose = AMPT_RANDOM_VECTOR};
    if ((all && !parse_level(all, &level, error)) ||
        !ampt_cli_parse_count("--random", seed, 0, &random.seed, error))
        return false;

    g_autoptr(AmptProgram) program = ampt_cli_analyze(path, error);
    if (!program) return false;
    guint count;
    ampt_program_genes(program, &count);
    g_autofree guint8 *vector = g_malloc(count + 1);
    if (!choose_vector(program, (Base){all ? &level : NULL, seed ? &random : NULL}, settings, vector, error))
        return false;
    g_autofree char *count_text = work ? ampt_report_work_json(program, vector) : NULL;
    if (count_text) return ampt_cli_print(count_text, -1, error);
    g_autoptr(AmptRewrite) rewrite = ampt_rewrite(program, vector);
    return ampt_cli_print(rewrite->patch->str, (gssize)rewrite->patch->len, error);
}

const AmptSubcommand ampt_apply_command = {.name = "apply",
                                           .operand = "PROJECT",
                                           .summary =
                                               "Print the patch of one precision vector, for `patch -p1`.",
                                           .example = "ampt apply my-program --all float >float.patch",
                                           .run = apply};
