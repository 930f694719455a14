#include "ampt/gpu.h"

#include "ampt/error.h"
#include "ampt/files.h"
#include "ampt/process.h"

#include <stdio.h>

enum { PROBE_SECONDS = 120 };

static GArray *parse_list(const char *text)
{
    const char *restriction = g_getenv("CUDA_VISIBLE_DEVICES");
    g_auto(GStrv) visible = g_strsplit(restriction ? restriction : "", ",", -1);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GArray *gpus = g_array_new(FALSE, FALSE, sizeof(AmptGpu));
    for (guint i = 0; lines[i]; i++) {
        AmptGpu gpu = {0};
        if (sscanf(lines[i], "%39s %u %u %u %u %u %127[^\n]", gpu.uuid, &gpu.processors, &gpu.threads,
                   &gpu.blocks, &gpu.registers, &gpu.shared_bytes, gpu.name) != 7)
            break;
        if (i < g_strv_length(visible))
            g_strlcpy(gpu.selector, visible[i], sizeof gpu.selector);
        else
            g_snprintf(gpu.selector, sizeof gpu.selector, "%u", i);
        g_array_append_val(gpus, gpu);
    }
    return gpus;
}

GArray *ampt_gpu_list(GError **error)
{
    g_autofree char *probe = ampt_companion_path("ampt-gpus");
    g_autofree char *list = ampt_process_scratch_path("gpus"), *log = ampt_process_scratch_path("gpus-log");
    const AmptCommand command = {.argv = (const char *[]){probe, NULL},
                                 .directory = "/",
                                 .stdout_path = list,
                                 .stderr_path = log,
                                 .timeout_seconds = PROBE_SECONDS};
    AmptExit result;
    if (!ampt_process_run(&command, &result, error)) return NULL;
    if (!ampt_exit_succeeded(&result)) {
        g_autofree char *ending = ampt_exit_describe(&result), *tail = ampt_log_tail(log);
        g_set_error(error, AMPT_ERROR, AMPT_ERROR_SYSTEM, "cannot list the GPUs: %s %s%s", probe, ending,
                    tail);
        return NULL;
    }
    g_autofree char *text = NULL;
    return g_file_get_contents(list, &text, NULL, error) ? parse_list(text) : NULL;
}
