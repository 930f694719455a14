#include "replay/link.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/process.h"
#include "resident/host.h"

#include <sys/stat.h>
#include <unistd.h>

struct AmptLink {
    const AmptOriginal *original;
    const AmptCompileLine *line;
    char *product;     /* relative to the project */
    char *folder;      /* what the steps call a place's folder */
    AmptRecipe recipe; /* its last step is the host compiler's link, without an output */
    char *script;
    char **guest_options;
};

bool ampt_is_relocatable(const AmptCompileLine *line)
{
    g_autofree char *command = g_strjoinv(" ", line->argv);
    return g_regex_match_simple(" (-dc|--device-c|(-rdc|--relocatable-device-code)[= ]true)( |$)", command, 0,
                                0);
}

static bool is_own_source(const AmptLink *link, const AmptCompileLine *line)
{
    return g_str_equal(line->directory, link->line->directory) &&
           g_strv_equal((const char *const *)line->argv, (const char *const *)link->line->argv);
}

/* Adds the objects whose path ends as given, or with NULL those of the sources on the link line itself. */
static guint add_objects(const AmptLink *link, const char *ending, char ***argv)
{
    guint count = 0;
    for (guint i = 0; i < link->original->units->len; i++) {
        const AmptCompileLine *line = g_array_index(link->original->units, AmptUnit, i).line;
        g_autofree char *product = ampt_compile_line_product(line);
        if (ending ? !g_str_has_suffix(product, ending) : !is_own_source(link, line)) continue;
        g_autofree char *object = g_strdup_printf(AMPT_UNIT_OBJECT, link->folder, i);
        *argv = ampt_words_append(*argv, WORDS(object));
        count++;
    }
    return count;
}

static char *capture(const AmptLink *link, char **argv, GError **error)
{
    g_autofree char *log = g_build_filename(link->folder, "answer", NULL);
    char *text = NULL;
    if (ampt_step_run(argv, link->folder, NULL, log, error)) g_file_get_contents(log, &text, NULL, error);
    return text;
}

static bool add_members(const AmptLink *link, char *archive, char ***argv)
{
    g_autofree char *list = capture(link, (char *[]){"ar", "t", archive, NULL}, NULL);
    g_auto(GStrv) members = g_strsplit(list ? g_strchomp(list) : "", "\n", -1);
    for (char **member = members; *member; member++) {
        g_autofree char *ending = g_strconcat("/", *member, NULL);
        if (add_objects(link, ending, argv) != 1) return false;
    }
    return *members;
}

static bool add_word(const AmptLink *link, const char *word, char ***argv, GError **error)
{
    g_autofree char *path = ampt_path_resolve(word, link->line->directory);
    const char *file = ampt_path_below(link->original->workspace->root, path);
    if (*word != '-' && add_objects(link, path, argv) == 1) return true;
    if (*word == '-' || !file || !g_regex_match_simple("\\.(o|a|so)$", word, 0, 0)) {
        *argv = ampt_words_append(*argv, WORDS(word));
        return true;
    }
    return (g_str_has_suffix(word, ".a") && add_members(link, path, argv)) ||
           ampt_fail(error, AMPT_ERROR_BUILD, "the build links %s, which is not simply compiled", file);
}

static bool learn_steps(AmptLink *link, char **argv, GError **error)
{
    if (!ampt_is_nvcc(link->line)) {
        link->recipe.steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
        g_ptr_array_add(link->recipe.steps, g_strdupv(argv));
        return true;
    }
    if (!ampt_recipe_ask(&link->recipe, argv, link->line->directory, link->folder, error)) return false;
    GPtrArray *steps = link->recipe.steps;
    char ***last = (char ***)&steps->pdata[steps->len - 1];
    *last = ampt_words_drop(*last, "-o", 1);
    for (guint i = 0; i < link->original->units->len; i++)
        if (ampt_is_relocatable(g_array_index(link->original->units, AmptUnit, i).line)) return true;
    /* nvcc links device code even if there is none to link. */
    *last = ampt_words_drop(*last, "*_dlink.o", 0);
    g_ptr_array_remove_range(steps, 0, steps->len - 1);
    return true;
}

/* With only `main` visible, nothing binds to a guest, so it can be unloaded. */
static bool prepare_guests(AmptLink *link, GError **error)
{
    static const char versions[] = "{ global: main; local: *; };\n";
    g_autofree char *call = ampt_process_link_companion("ampt-call", error);
    g_autofree char *path = g_build_filename(link->folder, "versions", NULL);
    link->script = g_strdup_printf("#!%s\n", call ? call : "");
    link->guest_options =
        ampt_words_append(NULL, WORDS("-shared", "-Xlinker", "--version-script", "-Xlinker", path));
    return call && ampt_write_scratch(path, versions, strlen(versions), error);
}

static bool learn(AmptLink *link, GError **error)
{
    g_autofree char *product = ampt_compile_line_product(link->line);
    link->product = g_strdup(ampt_path_below(link->original->workspace->root, product));
    g_auto(GStrv) words = ampt_words_drop(ampt_words_of_line(link->line, true), "-x", 1);
    if (!link->product || ampt_words_find(words, "*-shared", 0) || ampt_words_find(words, "-dlink", 0))
        return ampt_fail(error, AMPT_ERROR_BUILD, "the build links %s, which is no program in the project",
                         link->product ? link->product : product);
    g_auto(GStrv) argv = ampt_words_append(NULL, WORDS(words[0]));
    add_objects(link, NULL, &argv);
    for (char **word = words + 1; *word; word++)
        if (!add_word(link, *word, &argv, error)) return false;
    return learn_steps(link, argv, error) && prepare_guests(link, error);
}

AmptLink *ampt_link_new(const AmptOriginal *original, const AmptCompileLine *line, GError **error)
{
    AmptLink *link = g_new(AmptLink, 1);
    *link = (AmptLink){original, line, .folder = ampt_process_scratch_path("link")};
    g_mkdir_with_parents(link->folder, 0700);
    if (learn(link, error)) return link;
    ampt_link_free(link);
    return NULL;
}

void ampt_link_free(AmptLink *link)
{
    ampt_recipe_clear(&link->recipe);
    g_strfreev(link->guest_options);
    g_free(link->product);
    g_free(link->folder);
    g_free(link->script);
    g_free(link);
}

static char **finish_command(const AmptLink *link, char **argv, const AmptPlace *place, AmptLinkKind kind)
{
    g_autofree char *fatbins = g_strdup_printf(AMPT_FATBIN_OBJECT, place->folder);
    g_autofree char *output =
        g_strconcat(place->root, "/", link->product, kind == AMPT_LINK_GUEST ? AMPT_GUEST_SUFFIX : "", NULL);
    argv = ampt_words_append(argv, WORDS(fatbins, "-o", output));
    if (kind != AMPT_LINK_GUEST) return argv;
    argv = ampt_words_replace(argv, "libcudart_static.a", "libcudart.so");
    argv = ampt_words_replace(argv, "-lcudart_static", "-lcudart");
    /* It takes half the time of the default linker. */
    g_autofree char *gold = g_find_program_in_path("ld.gold");
    if (gold && !ampt_words_find(argv, "-fuse-ld=*", 0))
        argv = ampt_words_append(argv, WORDS("-fuse-ld=gold"));
    return ampt_words_append(argv, (const char *const *)link->guest_options);
}

bool ampt_link_run(const AmptLink *link, const AmptPlace *place, AmptLinkKind kind, GError **error)
{
    AmptPlace here = *place;
    here.directory = link->line->directory;
    here.environment = link->recipe.environment;
    const GPtrArray *steps = link->recipe.steps;
    for (guint i = 0; i < steps->len; i++) {
        g_auto(GStrv) argv = ampt_words_replace(g_strdupv(steps->pdata[i]), link->folder, place->folder);
        /* nvlink adds to this list, which may still name the last candidate's modules. */
        for (char **word = argv; *word; word++)
            if (g_str_has_prefix(*word, "--register-link-binaries=")) unlink(strchr(*word, '=') + 1);
        if (i + 1 == steps->len) argv = finish_command(link, argv, place, kind);
        if (!ampt_place_run_on_source(&here, argv, error)) return false;
    }
    g_autofree char *path = g_build_filename(place->root, link->product, NULL);
    return kind != AMPT_LINK_GUEST || (ampt_write_scratch(path, link->script, strlen(link->script), error) &&
                                       (chmod(path, S_IRWXU) == 0 || ampt_fail_errno(error, "write", path)));
}

static char *find_runtime(const AmptLink *link)
{
    for (char **word = link->recipe.steps->pdata[link->recipe.steps->len - 1]; *word; word++) {
        g_autofree char *folder = g_str_equal(*word, "-L")        ? g_strdup(word[1])
                                  : g_str_has_prefix(*word, "-L") ? g_strdup(*word + 2)
                                                                  : g_path_get_dirname(*word);
        g_autofree char *named = g_build_filename(folder, "libcudart.so", NULL);
        g_autofree char *path = ampt_path_resolve(named, link->line->directory);
        if (g_file_test(path, G_FILE_TEST_EXISTS)) return g_steal_pointer(&path);
    }
    return g_strdup("libcudart.so");
}

char *ampt_link_guest_runtime(const AmptLink *link, const char *root, GError **error)
{
    static const char lasting[] =
        "(?<= U )(?!(" AMPT_HOST_TRACKED ")\\b)"
        "((cu|nv|nccl)\\w*(Create|Alloc|Malloc|Register|Load|Plan|Init|Instantiate|Begin)\\w*"
        "|__cudaRegisterManagedVar|MPI_Init\\w*|v?fork|daemon|exec[lv]\\w*|putenv|setv?buf|freopen\\w*)\\b";
    g_autofree char *guest = g_strconcat(root, "/", link->product, AMPT_GUEST_SUFFIX, NULL);
    g_autofree char *imports =
        capture(link, (char *[]){"nm", "--dynamic", "--undefined-only", guest, NULL}, error);
    g_autoptr(GRegex) regex = g_regex_new(lasting, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!imports) return NULL;
    if (!g_regex_match(regex, imports, 0, &match)) return find_runtime(link);
    g_autofree char *name = g_match_info_fetch(match, 0);
    g_set_error(error, AMPT_ERROR, AMPT_ERROR_BUILD, "%s calls %s, whose effects would last", link->product,
                name);
    return NULL;
}
