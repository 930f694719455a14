#include "replay/view.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/process.h"
#include "resident/channel.h"
#include "resident/warm.h"

struct AmptView {
    char **preprocess; /* without its output, and with cuda_runtime.h's macros in place of its text */
    char **front_end;
    char *file;
    GBytes *runtime; /* cuda_runtime.h, preprocessed */
    GString *start;  /* that, the original's lead, and the mark */
    char *lead_digest;
    char *socket, *socket_variable;
    AmptChild *warm_front_end;
};

typedef struct {
    GString *text;
    gsize lead_size;
    char *lead_digest; /* leaves out line numbers, which an edit may shift */
} Source;

static void clear_source(Source *source)
{
    if (source->text) g_string_free(source->text, TRUE);
    g_free(source->lead_digest);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Source, clear_source)

bool ampt_place_run(const AmptPlace *place, char **argv, GError **error)
{
    g_autofree char *log = g_build_filename(place->folder, "log", NULL);
    return ampt_step_run(argv, place->folder, place->environment, log, error);
}

bool ampt_place_run_on_source(const AmptPlace *place, char **argv, GError **error)
{
    g_autofree char *log = g_build_filename(place->folder, "log", NULL);
    g_auto(GStrv) words = ampt_words_replace(
        ampt_words_append(g_strdupv((char *[]){(char *)place->directory, NULL}), (const char *const *)argv),
        place->original_root, place->root);
    return ampt_step_run(words + 1, words[0], place->environment, log, error);
}

/* The lead ends at the line marker before the project's first own text. */
static void find_lead(Source *source, const char *root)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    const char *text = source->text->str, *line = text;
    for (bool own = false; *line; line += strcspn(line, "\n"), line += *line != 0) {
        const gsize length = strcspn(line, "\n");
        const char *quote = memchr(line, '"', length);
        if (g_str_has_prefix(line, "# ") && quote) {
            own = quote[1] != '/' || g_str_has_prefix(quote + 1, root);
            source->lead_size = line - text;
        } else if (strspn(line, " \t\r") < length) {
            if (own) break;
            g_checksum_update(checksum, (const guchar *)line, (gssize)length);
        }
    }
    if (!*line) source->lead_size = source->text->len;
    source->lead_digest = g_strdup(g_checksum_get_string(checksum));
}

/* The text names the original's copy, so that it is the same in every copy. */
static bool preprocess(char **step, const AmptPlace *place, Source *source, GError **error)
{
    g_autofree char *path = g_build_filename(place->folder, "preprocessed", NULL), *text = NULL;
    g_auto(GStrv) argv = ampt_words_append(g_strdupv(step), WORDS("-o", path));
    if (!ampt_place_run_on_source(place, argv, error) || !g_file_get_contents(path, &text, NULL, error))
        return false;
    g_auto(GStrv) parts = g_strsplit(text, place->root, -1);
    g_autofree char *joined = g_strjoinv(place->original_root, parts);
    source->text = g_string_new(joined);
    find_lead(source, place->original_root);
    return true;
}

static GString *join_start(const AmptView *view, const Source *source)
{
    GString *text =
        g_string_new_len(g_bytes_get_data(view->runtime, NULL), (gssize)g_bytes_get_size(view->runtime));
    g_string_append_len(text, source->text->str, (gssize)source->lead_size);
    return g_string_append(text, AMPT_END_OF_LEAD "\n");
}

/* nvcc's step ends in `-include cuda_runtime.h`, perhaps more options, the source, -o and the output. */
static bool split_off_runtime(AmptView *view, char **step, const AmptPlace *place, GError **error)
{
    g_autofree char *macros = g_strconcat(place->folder, "/", view->file, ".macros", NULL);
    g_auto(GStrv) runtime_step = ampt_words_drop(g_strdupv(step), "-o", 1);
    view->preprocess = ampt_words_append(ampt_words_drop(g_strdupv(runtime_step), "-include", 1),
                                         WORDS("-w", "-imacros", macros));
    g_clear_pointer(&runtime_step[g_strv_length(runtime_step) - 1], g_free);
    runtime_step = ampt_words_append(runtime_step, WORDS("/dev/null"));
    g_auto(GStrv) macro_step = ampt_words_append(g_strdupv(runtime_step), WORDS("-dM", "-o", macros));
    g_auto(Source) runtime = {0};
    if (!preprocess(runtime_step, place, &runtime, error) ||
        !ampt_place_run_on_source(place, macro_step, error))
        return false;
    view->runtime = g_bytes_new(runtime.text->str, runtime.text->len);
    return runtime.lead_size == runtime.text->len ||
           ampt_fail(error, AMPT_ERROR_BUILD, "the command line includes a file of the project");
}

static bool warm_up(AmptView *view, const AmptPlace *place, GError **error)
{
    g_autofree char *path = g_build_filename(place->folder, view->file, NULL);
    g_autofree char *library = ampt_process_link_companion("libampt-warm.so", error);
    if (!library || !ampt_write_scratch(path, view->start->str, view->start->len, error)) return false;
    view->socket = ampt_process_scratch_path("socket");
    view->socket_variable = g_strconcat(AMPT_SOCKET "=", view->socket, NULL);
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", library, NULL);
    g_autofree char *file = g_strconcat(AMPT_WARM_FILE "=", view->file, NULL);
    g_auto(GStrv) environment =
        ampt_words_append(g_strdupv(place->environment), WORDS(preload, file, view->socket_variable));
    g_auto(GStrv) argv = ampt_step_in_background(view->front_end);
    view->warm_front_end = ampt_child_start(&(AmptCommand){.argv = (const char *const *)argv,
                                                           .directory = place->folder,
                                                           .environment = (const char *const *)environment,
                                                           .stdout_path = "/dev/null"},
                                            error);
    return view->warm_front_end;
}

AmptView *ampt_view_new(char **preprocess_step, char **front_end, const AmptPlace *place, GError **error)
{
    AmptView *view = g_new0(AmptView, 1);
    view->file = g_path_get_basename(ampt_words_find(preprocess_step, "-o", 1));
    view->front_end = g_strdupv(front_end);
    g_auto(Source) source = {0};
    if (split_off_runtime(view, preprocess_step, place, error) &&
        preprocess(view->preprocess, place, &source, error)) {
        view->start = join_start(view, &source);
        view->lead_digest = g_steal_pointer(&source.lead_digest);
        if (warm_up(view, place, error)) return view;
    }
    ampt_view_free(view);
    return NULL;
}

void ampt_view_free(AmptView *view)
{
    g_clear_pointer(&view->warm_front_end, ampt_child_free);
    g_strfreev(view->preprocess);
    g_strfreev(view->front_end);
    g_bytes_unref(view->runtime);
    if (view->start) g_string_free(view->start, TRUE);
    g_free(view->file);
    g_free(view->lead_digest);
    g_free(view->socket);
    g_free(view->socket_variable);
    g_free(view);
}

static bool call_warm(const AmptView *view, const AmptPlace *place)
{
    g_autofree char *call = ampt_companion_path("ampt-call");
    const AmptPlace caller = {.folder = place->folder,
                              .environment = (char *[]){view->socket_variable, NULL}};
    return ampt_child_await_file(view->warm_front_end, view->socket) &&
           ampt_place_run(&caller, (char *[]){call, NULL}, NULL);
}

bool ampt_view_translate(const AmptView *view, const AmptPlace *place, GError **error)
{
    g_auto(Source) source = {0};
    if (!preprocess(view->preprocess, place, &source, error)) return false;
    const bool same_lead = g_str_equal(source.lead_digest, view->lead_digest);
    g_autoptr(GString) text =
        same_lead ? g_string_new_len(view->start->str, (gssize)view->start->len) : join_start(view, &source);
    g_string_append(text, source.text->str + source.lead_size);
    g_autofree char *path = g_build_filename(place->folder, view->file, NULL);
    return ampt_write_scratch(path, text->str, text->len, error) &&
           ((same_lead && call_warm(view, place)) || ampt_place_run(place, view->front_end, error));
}
