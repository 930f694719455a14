#include "evaluate/folder.h"

#include "ampt/error.h"
#include "ampt/files.h"

#include <stdio.h>
#include <sys/stat.h>

AmptFolder ampt_folder_name(const AmptProject *project)
{
    char *top = ampt_process_scratch_path("run");
    return (AmptFolder){top,
                        g_build_filename(top, "work", NULL),
                        g_build_filename(top, "work", project->folder, NULL),
                        g_build_filename(top, "stdout", NULL),
                        g_build_filename(top, "stderr", NULL),
                        g_build_filename(top, "trace", NULL)};
}

void ampt_folder_remove(AmptFolder *folder)
{
    ampt_remove_tree(folder->top);
    char *paths[] = {folder->top,         folder->root,        folder->work,
                     folder->stdout_path, folder->stderr_path, folder->trace_path};
    for (guint i = 0; i < G_N_ELEMENTS(paths); i++) g_free(paths[i]);
}

char **ampt_folder_paths(const AmptFolder *folder, const AmptOutput *output, const char *file)
{
    g_autoptr(GPtrArray) names = strchr(output->file, '*') ? ampt_glob(folder->work, file) : NULL;
    char **paths = g_new0(char *, (names ? names->len : 1) + 1);
    if (!names) paths[0] = *file ? g_build_filename(folder->work, file, NULL) : g_strdup(folder->stdout_path);
    for (guint i = 0; names && i < names->len; i++)
        paths[i] = g_build_filename(folder->work, names->pdata[i], NULL);
    return paths;
}

static bool check_inside(const AmptFolder *folder, const AmptProject *project, const char *file,
                         const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path), *place = ampt_path_resolve(parent, folder->work);
    return ampt_path_below(folder->root, place) ||
           ampt_fail(error, AMPT_ERROR_PROJECT,
                     "%s: the output %s lies in %s, outside the run's folder, where one run's could pass for "
                     "another's",
                     project->path, file, place);
}

/* A link on the way to an output could lead to an old one, or into the user's own tree. */
bool ampt_folder_fill(const AmptFolder *folder, const AmptProject *project, const AmptWorkspace *workspace,
                      const AmptInput *input, const AmptGenerated *generated, GError **error)
{
    if (g_mkdir_with_parents(folder->top, 0700) != 0) return ampt_fail_errno(error, "create", folder->top);
    if ((generated && !ampt_folder_mirror(generated->path, folder->root, false, error)) ||
        !ampt_workspace_mirror(workspace, folder->root, false, error))
        return false;
    for (guint i = 0; i < project->outputs->len; i++) {
        const char *file = input->output_files[i];
        if (!check_inside(folder, project, file, file, error)) return false;
        g_auto(GStrv) paths =
            ampt_folder_paths(folder, &g_array_index(project->outputs, AmptOutput, i), file);
        for (char **path = paths; *path && *file; path++) {
            if (!check_inside(folder, project, file, *path, error)) return false;
            remove(*path);
        }
    }
    return true;
}

AmptGenerated *ampt_generated_new(char *path)
{
    return g_atomic_rc_box_dup(sizeof(AmptGenerated), &(AmptGenerated){path});
}

static void clear_generated(AmptGenerated *generated)
{
    ampt_remove_tree(generated->path);
    g_free(generated->path);
}

void ampt_generated_unref(AmptGenerated *generated)
{
    g_atomic_rc_box_release_full(generated, (GDestroyNotify)clear_generated);
}

static void remove_old_files(const char *folder, const struct timespec *now)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (lstat(path, &status) != 0) continue;
        if (S_ISDIR(status.st_mode))
            remove_old_files(path, now);
        else if (status.st_ctim.tv_sec != now->tv_sec ? status.st_ctim.tv_sec < now->tv_sec
                                                      : status.st_ctim.tv_nsec < now->tv_nsec)
            remove(path);
    }
}

/* The file system's own clock, once it has moved on from all that was written before. */
static bool await_tick(const char *path, struct timespec *now, GError **error)
{
    struct stat first = {0}, status = {0};
    if (!ampt_write_scratch(path, "", 0, error)) return false;
    stat(path, &first);
    do g_usleep(G_TIME_SPAN_MILLISECOND);
    while (chmod(path, 0600) == 0 && stat(path, &status) == 0 &&
           memcmp(&status.st_ctim, &first.st_ctim, sizeof *now) == 0);
    *now = status.st_ctim;
    return true;
}

AmptGenerated *ampt_generate(const AmptProject *project, const AmptWorkspace *workspace,
                             const AmptInput *input, const char *step, GError **error)
{
    g_auto(AmptFolder) folder = ampt_folder_name(project);
    g_autoptr(AmptGenerated) generated = ampt_generated_new(ampt_process_scratch_path("generated"));
    g_autofree char *work = g_build_filename(generated->path, project->folder, NULL);
    const AmptCommand command = {(const char *const *)input->generator, work,
                                 (const char *const *)input->environment, folder.stdout_path,
                                 .timeout_seconds = project->timeout_seconds};
    struct timespec start = {0};
    AmptExit exit;
    g_mkdir_with_parents(folder.top, 0700);
    if (!ampt_workspace_mirror(workspace, generated->path, true, error) ||
        !await_tick(folder.stdout_path, &start, error) || !ampt_process_run(&command, &exit, error))
        return NULL;
    remove_old_files(generated->path, &start);
    if (ampt_exit_succeeded(&exit)) return g_steal_pointer(&generated);
    g_autofree char *ending = ampt_exit_describe(&exit), *tail = ampt_log_tail(folder.stdout_path);
    g_set_error(error, AMPT_ERROR, AMPT_ERROR_RUN, "%s %s%s%s", step, ending, *tail ? ":" : "", tail);
    return NULL;
}
