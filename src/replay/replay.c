#include "ampt/replay.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/process.h"
#include "project/tree.h"
#include "replay/cuda.h"
#include "replay/link.h"

enum { CACHE_BYTES = 48 << 20 };

/* One compile line. */
typedef struct {
    guint number;
    const AmptUnit *unit;
    char **argv;           /* lacks only -o */
    AmptCudaSource *steps; /* NULL if the line is run whole */
    AmptCode *original;
    GError *error;
} Part;

struct AmptReplay {
    const AmptOriginal *original;
    AmptCache *cache;
    Part *parts;
    guint part_count;
    GPtrArray *links;
};

typedef struct {
    const Part *part;
    AmptPlace place;
} Order;

static AmptCode *compile(gconstpointer context, GError **error)
{
    const Order *order = context;
    if (order->part->steps) return ampt_cuda_source_compile(order->part->steps, &order->place, error);
    g_autofree char *object = g_build_filename(order->place.folder, "whole.o", NULL);
    g_auto(GStrv) argv = ampt_words_append(g_strdupv(order->part->argv), WORDS("-o", object));
    return ampt_place_run_on_source(&order->place, argv, error) ? ampt_code_read(object, error) : NULL;
}

/* The line's own word for its source, since __FILE__ repeats it. */
static const char *source_word(const AmptCompileLine *line)
{
    for (char **word = line->argv + 1; *word; word++) {
        g_autofree char *path = ampt_path_resolve(*word, line->directory);
        if (g_str_equal(path, line->source)) return *word;
    }
    return line->source;
}

static void prepare_part(gpointer data, gpointer context)
{
    Part *part = data;
    const AmptReplay *replay = context;
    const AmptCompileLine *line = part->unit->line;
    const char *root = replay->original->workspace->root;
    part->argv =
        ampt_words_append(ampt_words_of_line(line, false),
                          ampt_is_nvcc(line) ? WORDS("-Xcompiler", "-fPIC,-fno-semantic-interposition")
                                             : WORDS("-fPIC", "-fno-semantic-interposition"));
    part->argv = ampt_words_append(part->argv, WORDS("-c", source_word(line)));
    g_autofree char *folder = ampt_process_scratch_path("part");
    g_mkdir_with_parents(folder, 0700);
    const Order order = {part, {root, root, line->directory, folder, NULL}};
    const bool cuda =
        g_str_has_suffix(line->source, ".cu") || g_strv_contains((const char **)line->argv, "cu");
    if (cuda && ampt_is_nvcc(line) && !ampt_is_relocatable(line)) {
        g_autoptr(GError) obstacle = NULL;
        part->steps = ampt_cuda_source_new(part->argv, part->number, &order.place, replay->cache,
                                           &part->original, &obstacle);
        if (obstacle) g_debug("%s is compiled whole: %s", line->source, obstacle->message);
    }
    if (!part->steps) part->original = compile(&order, &part->error);
}

static bool prepare(AmptReplay *replay, guint threads, GError **error)
{
    const AmptOriginal *original = replay->original;
    if (original->needs_products || !original->log->links->len)
        return ampt_fail(error, AMPT_ERROR_BUILD, "the program is not made by the compilers alone");
    for (guint i = 0; i < original->log->links->len; i++) {
        AmptLink *link = ampt_link_new(original, original->log->links->pdata[i], error);
        if (!link) return false;
        g_ptr_array_add(replay->links, link);
    }
    GThreadPool *pool = g_thread_pool_new(prepare_part, replay, (int)threads, FALSE, NULL);
    for (guint i = 0; i < replay->part_count; i++) {
        replay->parts[i] = (Part){i, .unit = &g_array_index(original->units, AmptUnit, i)};
        g_thread_pool_push(pool, &replay->parts[i], NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    for (guint i = 0; i < replay->part_count; i++) {
        if (!replay->parts[i].error) continue;
        g_propagate_error(error, g_steal_pointer(&replay->parts[i].error));
        return false;
    }
    return true;
}

AmptReplay *ampt_replay_new(const AmptOriginal *original, guint threads, GError **error)
{
    AmptReplay *replay = g_new(AmptReplay, 1);
    *replay =
        (AmptReplay){original, ampt_cache_new(CACHE_BYTES), g_new0(Part, original->units->len),
                     original->units->len, g_ptr_array_new_with_free_func((GDestroyNotify)ampt_link_free)};
    if (prepare(replay, threads, error)) return replay;
    ampt_replay_free(replay);
    return NULL;
}

void ampt_replay_free(AmptReplay *replay)
{
    for (Part *part = replay->parts; part < replay->parts + replay->part_count; part++) {
        g_strfreev(part->argv);
        g_clear_pointer(&part->steps, ampt_cuda_source_free);
        g_clear_pointer(&part->original, ampt_code_unref);
        g_clear_error(&part->error);
    }
    g_free(replay->parts);
    g_ptr_array_unref(replay->links);
    ampt_cache_free(replay->cache);
    g_free(replay);
}

/* NULL if the part reads no edited file. */
static char *key_of(const AmptReplay *replay, const Part *part, const AmptRewrite *rewrite)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    bool edited = false;
    for (guint i = 0; rewrite && i < rewrite->files->len; i++) {
        const AmptEditedFile *file = &g_array_index(rewrite->files, AmptEditedFile, i);
        g_autofree char *path = g_build_filename(replay->original->workspace->root, file->path, NULL);
        if (part->unit->reads && !g_strv_contains((const char *const *)part->unit->reads, path)) continue;
        g_checksum_update(checksum, (const guchar *)file->path, (gssize)strlen(file->path) + 1);
        g_checksum_update(checksum, (const guchar *)file->text->str, (gssize)file->text->len + 1);
        edited = true;
    }
    return edited ? g_strdup_printf("%u %s", part->number, g_checksum_get_string(checksum)) : NULL;
}

/* What another thread is compiling comes last, since by then it may be done. */
static bool compile_parts(AmptReplay *replay, const AmptRewrite *rewrite, const AmptPlace *place,
                          GPtrArray *codes, GError **error)
{
    for (int patient = 0; patient <= 1; patient++)
        for (guint i = 0; i < replay->part_count; i++) {
            Order order = {&replay->parts[i], *place};
            order.place.directory = order.part->unit->line->directory;
            g_autofree char *key = codes->pdata[i] ? NULL : key_of(replay, order.part, rewrite);
            if (codes->pdata[i] || (key && !patient && ampt_cache_is_pending(replay->cache, key))) continue;
            codes->pdata[i] = key ? ampt_cache_get(replay->cache, key, compile, &order, error)
                                  : g_atomic_rc_box_acquire(order.part->original);
            if (!codes->pdata[i]) return false;
        }
    return true;
}

static bool write_objects(const GPtrArray *codes, const AmptPlace *place, GError **error)
{
    g_autoptr(GString) assembly = g_string_new(".section .note.GNU-stack,\"\"\n.section .nv_fatbin,\"a\"\n");
    for (guint i = 0; i < codes->len; i++) {
        const AmptCode *code = codes->pdata[i];
        g_autofree char *object = g_strdup_printf(AMPT_UNIT_OBJECT, place->folder, i);
        g_autofree char *fatbin = g_strdup_printf("%s/%u.device", place->folder, i);
        if (!ampt_write_bytes(object, code->object, error)) return false;
        if (!code->fatbin) continue;
        if (!ampt_write_bytes(fatbin, code->fatbin, error)) return false;
        g_autofree char *symbol = g_strdup_printf(AMPT_FATBIN_SYMBOL, i);
        g_string_append_printf(assembly, ".balign 8\n.globl %s\n%s:\n.incbin \"%u.device\"\n", symbol, symbol,
                               i);
    }
    g_autofree char *source = g_build_filename(place->folder, "fatbins.s", NULL);
    g_autofree char *object = g_strdup_printf(AMPT_FATBIN_OBJECT, place->folder);
    return ampt_write_scratch(source, assembly->str, assembly->len, error) &&
           ampt_place_run(place, (char *[]){"as", source, "-o", object, NULL}, error);
}

static void release_code(gpointer code)
{
    if (code) ampt_code_unref(code);
}

/* The copy has the built original's generated files but none of its binaries, so none can go stale. */
char *ampt_replay_build(AmptReplay *replay, AmptWorkspace *workspace, const AmptRewrite *rewrite,
                        AmptLinkKind kind, GError **error)
{
    g_autofree char *folder = g_strconcat(workspace->root, ".steps", NULL);
    const AmptPlace place = {replay->original->workspace->root, workspace->root, .folder = folder};
    const AmptCopy sources = {.kind = AMPT_COPY_SOURCES, .from = place.original_root, .to = place.root};
    if (!workspace->filled) {
        g_mkdir_with_parents(folder, 0700);
        if (!(workspace->filled = ampt_tree_copy(&sources, error))) return NULL;
    }
    g_autoptr(GPtrArray) codes = g_ptr_array_new_with_free_func(release_code);
    g_ptr_array_set_size(codes, (int)replay->part_count);
    if ((rewrite && !ampt_workspace_edit(workspace, rewrite, error)) ||
        !compile_parts(replay, rewrite, &place, codes, error) || !write_objects(codes, &place, error))
        return NULL;
    for (guint i = 0; i < replay->links->len; i++)
        if (!ampt_link_run(replay->links->pdata[i], &place, kind, error)) return NULL;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < codes->len; i++)
        g_checksum_update(checksum, (const guchar *)((const AmptCode *)codes->pdata[i])->digest, -1);
    return g_strdup(g_checksum_get_string(checksum));
}

char *ampt_replay_guest_runtime(const AmptReplay *replay, const AmptWorkspace *workspace, GError **error)
{
    g_autofree char *runtime = NULL;
    for (guint i = 0; i < replay->links->len; i++) {
        g_free(runtime);
        if (!(runtime = ampt_link_guest_runtime(replay->links->pdata[i], workspace->root, error)))
            return NULL;
    }
    return g_steal_pointer(&runtime);
}
