#include "replay/cuda.h"

#include "ampt/error.h"
#include "ampt/files.h"

struct AmptCudaSource {
    guint number;
    AmptCache *cache;
    AmptRecipe recipe;
    GPtrArray *views;
    GPtrArray *device_steps; /* of char **: from PTX to the fat binary */
    char **host_step;        /* without its source and output */
    /* Names in the folder. */
    char *host_file, *stub_file, *fatbin_file, *wrapper_file;
    GPtrArray *cubin_files;
    char *wrapper; /* the text that declares the device code to the host's */
    char *head;    /* the original's host code up to the end of the lead */
    char *head_path;
};

/* One compilation of the host's code. */
typedef struct {
    const AmptCudaSource *source;
    const AmptPlace *place;
    const char *text;
    bool after_head;
} HostCode;

static char *read_text(const AmptPlace *place, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(place->folder, name, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, error) ? text : NULL;
}

static bool write_text(const AmptPlace *place, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(place->folder, name, NULL);
    return ampt_write_scratch(path, text, strlen(text), error);
}

/* Two texts of PTX may give the same machine code, so the fat binary counts only if that is all there is. */
static char *device_digest(const AmptCudaSource *source, const AmptPlace *place, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < MAX(1, source->cubin_files->len); i++) {
        g_autofree char *path = g_build_filename(
            place->folder, source->cubin_files->len ? source->cubin_files->pdata[i] : source->fatbin_file,
            NULL);
        if (!ampt_checksum_file(checksum, path, error)) return NULL;
    }
    return g_strdup(g_checksum_get_string(checksum));
}

/* Leaves out line markers, and the bodies of kernels, which the front end puts in `#if 0`. */
static void add_live_lines(GChecksum *checksum, const char *text)
{
    bool dead = false;
    for (const char *line = text, *next; *line; line = next) {
        next = line + strcspn(line, "\n");
        next += *next != 0;
        if (g_str_has_prefix(line, "#if") || g_str_has_prefix(line, "#e"))
            dead = g_str_has_prefix(line, "#if 0");
        if (!dead && !g_str_has_prefix(line, "# "))
            g_checksum_update(checksum, (const guchar *)line, next - line);
    }
}

static AmptCode *compile_host_code(gconstpointer context, GError **error)
{
    const HostCode *code = context;
    const AmptCudaSource *source = code->source;
    g_auto(GStrv) argv = ampt_words_append(
        g_strdupv(source->host_step),
        WORDS("host.cpp", "-o", "host.o", code->after_head ? "-include" : NULL, source->head_path));
    g_autofree char *object = g_build_filename(code->place->folder, "host.o", NULL);
    return write_text(code->place, "host.cpp", code->text, error) &&
                   write_text(code->place, source->wrapper_file, source->wrapper, error) &&
                   ampt_place_run(code->place, argv, error)
               ? ampt_code_read(object, error)
               : NULL;
}

static AmptCode *get_host_code(const AmptCudaSource *source, const AmptPlace *place, GError **error)
{
    g_autofree char *text = read_text(place, source->host_file, error);
    g_autofree char *stubs = text ? read_text(place, source->stub_file, error) : NULL;
    if (!stubs) return NULL;
    const bool after_head = g_str_has_prefix(text, source->head);
    const HostCode code = {source, place, after_head ? text + strlen(source->head) : text, after_head};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    add_live_lines(checksum, code.text);
    add_live_lines(checksum, stubs);
    g_autofree char *key = g_strdup_printf("host %u %s", source->number, g_checksum_get_string(checksum));
    return ampt_cache_get(source->cache, key, compile_host_code, &code, error);
}

static bool make_device_code(const AmptCudaSource *source, const AmptPlace *place, GError **error)
{
    for (guint i = 0; i < source->views->len; i++)
        if (!ampt_view_translate(source->views->pdata[i], place, error)) return false;
    for (guint i = 0; i < source->device_steps->len; i++)
        if (!ampt_place_run(place, source->device_steps->pdata[i], error)) return false;
    return true;
}

static AmptCode *finish(const AmptCudaSource *source, const AmptPlace *place, GError **error)
{
    g_autofree char *path = g_build_filename(place->folder, source->fatbin_file, NULL);
    g_autoptr(AmptCode) host = get_host_code(source, place, error);
    g_autofree char *digest = host ? device_digest(source, place, error) : NULL;
    GBytes *fatbin = digest ? ampt_read_bytes(path, error) : NULL;
    return fatbin ? ampt_code_new(g_bytes_ref(host->object), fatbin, g_strconcat(host->digest, digest, NULL))
                  : NULL;
}

AmptCode *ampt_cuda_source_compile(const AmptCudaSource *source, const AmptPlace *place, GError **error)
{
    AmptPlace here = *place;
    here.environment = source->recipe.environment;
    return make_device_code(source, &here, error) ? finish(source, &here, error) : NULL;
}

/* The same step for any folder. All share the original's module name, which kernels in unnamed namespaces
 * carry. */
static char **localize(char **step, const AmptPlace *place)
{
    g_autofree char *prefix = g_strconcat(place->folder, "/", NULL);
    const char *module = ampt_words_find(step, "--module_id_file_name", 1);
    char **words = ampt_words_replace(g_strdupv(step), prefix, "");
    words = ampt_words_drop(ampt_words_drop(words, "--gen_module_id_file", 0), "--embedded-fatbin=*", 0);
    return module ? ampt_words_replace(words, strrchr(module, '/') + 1, module) : words;
}

static void note_file(char **name, const char *path)
{
    if (path && !*name) *name = g_path_get_basename(path);
}

static bool sort_steps(AmptCudaSource *source, const AmptPlace *place, GError **error)
{
    const GPtrArray *steps = source->recipe.steps;
    for (guint i = 0; i + 1 < steps->len; i++) {
        char **step = steps->pdata[i];
        note_file(&source->fatbin_file, ampt_words_find(step, "--create=*", 0));
        note_file(&source->wrapper_file, ampt_words_find(step, "--embedded-fatbin=*", 0));
        if (!ampt_words_find(step, "-E", 0)) {
            const char *cubin = ampt_words_find(step, "-o", 1);
            if (cubin) g_ptr_array_add(source->cubin_files, g_path_get_basename(cubin));
            g_ptr_array_add(source->device_steps, localize(step, place));
            continue;
        }
        g_auto(GStrv) front_end = localize(steps->pdata[++i], place);
        note_file(&source->stub_file, ampt_words_find(front_end, "--stub_file_name", 1));
        AmptView *view = ampt_view_new(step, front_end, place, error);
        if (!view) return false;
        g_ptr_array_add(source->views, view);
    }
    char **last = steps->pdata[steps->len - 1];
    note_file(&source->host_file, ampt_words_find(last, "*.cudafe1.cpp", 0));
    source->host_step = ampt_words_append(
        ampt_words_drop(ampt_words_drop(g_strdupv(last), "*.cudafe1.cpp", 0), "-o", 1), WORDS("-w"));
    return (source->fatbin_file && source->wrapper_file && source->stub_file && source->host_file) ||
           ampt_fail(error, AMPT_ERROR_BUILD, "nvcc's steps are not the usual ones");
}

/* The wrapper holds the device code as an `asm` statement, and declares it as an array of its size. */
static bool detach_device_code(AmptCudaSource *source, const AmptPlace *place, GError **error)
{
    g_autofree char *text = read_text(place, source->wrapper_file, error);
    if (!text) return false;
    g_auto(GStrv) parts = g_regex_split_simple("asm\\([^)]*\\);", text, G_REGEX_RAW, 0);
    if (g_strv_length(parts) != 2)
        return ampt_fail(error, AMPT_ERROR_BUILD, "nvcc embeds device code in an unknown way");
    source->wrapper = g_strdup_printf("#define fatbinData " AMPT_FATBIN_SYMBOL "\n%s%s", source->number,
                                      parts[0], parts[1]);
    return true;
}

static bool precompile_head(AmptCudaSource *source, const AmptPlace *place, GError **error)
{
    source->head = read_text(place, source->host_file, error);
    if (!source->head) return false;
    char *mark = strstr(source->head, AMPT_END_OF_LEAD);
    if (!mark) return ampt_fail(error, AMPT_ERROR_BUILD, "the host's code has lost its mark");
    mark[strlen(AMPT_END_OF_LEAD)] = 0;
    source->head_path = g_build_filename(place->folder, "head.h", NULL);
    g_auto(GStrv) argv = ampt_words_append(g_strdupv(source->host_step),
                                           WORDS("-x", "c++-header", "head.h", "-o", "head.h.gch"));
    return write_text(place, "head.h", source->head, error) && ampt_place_run(place, argv, error);
}

static AmptCode *prepare(AmptCudaSource *source, AmptPlace *place, GError **error)
{
    const GPtrArray *steps = source->recipe.steps;
    for (guint i = 0; i + 1 < steps->len; i++)
        if (!ampt_place_run_on_source(place, steps->pdata[i], error)) return NULL;
    if (!sort_steps(source, place, error) || !detach_device_code(source, place, error)) return NULL;
    g_autofree char *expected = device_digest(source, place, error);

    /* The front ends are still reading their leads in the first folder. */
    g_autofree char *folder = g_build_filename(place->folder, "original", NULL);
    g_mkdir_with_parents(folder, 0700);
    place->folder = folder;
    g_autofree char *found =
        expected && make_device_code(source, place, error) ? device_digest(source, place, error) : NULL;
    const bool same =
        found && (g_str_equal(found, expected) ||
                  ampt_fail(error, AMPT_ERROR_BUILD, "the steps give other device code than nvcc"));
    return same && precompile_head(source, place, error) ? finish(source, place, error) : NULL;
}

AmptCudaSource *ampt_cuda_source_new(char **argv, guint number, const AmptPlace *place, AmptCache *cache,
                                     AmptCode **code, GError **error)
{
    AmptCudaSource *source = g_new(AmptCudaSource, 1);
    *source = (AmptCudaSource){number, cache,
                               .views = g_ptr_array_new_with_free_func((GDestroyNotify)ampt_view_free),
                               .device_steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev),
                               .cubin_files = g_ptr_array_new_with_free_func(g_free)};
    AmptPlace here = *place;
    if (ampt_recipe_ask(&source->recipe, argv, place->directory, place->folder, error)) {
        here.environment = source->recipe.environment;
        if ((*code = prepare(source, &here, error))) return source;
    }
    ampt_cuda_source_free(source);
    return NULL;
}

void ampt_cuda_source_free(AmptCudaSource *source)
{
    g_ptr_array_unref(source->views);
    g_ptr_array_unref(source->device_steps);
    g_ptr_array_unref(source->cubin_files);
    ampt_recipe_clear(&source->recipe);
    g_strfreev(source->host_step);
    char *texts[] = {source->host_file, source->stub_file, source->fatbin_file, source->wrapper_file,
                     source->wrapper,   source->head,      source->head_path};
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++) g_free(texts[i]);
    g_free(source);
}
