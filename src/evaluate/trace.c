/* Reads what the timer wrote. */
#include "timer/trace.h"

#include "evaluate/sample.h"

#include <stdio.h>

/* The rewriter's copies of a kernel count as that kernel. */
static bool names_kernel(const char *word, gsize length, const char *kernel)
{
    const gsize size = strlen(kernel);
    return length >= size && strncmp(word, kernel, size) == 0 &&
           (length == size || g_str_has_prefix(word + size, "_mixed"));
}

/* Returns the kernel's name, or the symbol if it is none of the program's. A mangled name has each of its
 * words after their length. */
static const char *add_kernel(GArray *times, const char *const *kernels, const char *symbol, double seconds)
{
    const bool mangled = g_str_has_prefix(symbol, "_Z");
    for (char *word = (char *)symbol; *word;) {
        word += mangled ? strcspn(word, "123456789") : 0;
        const gsize stated = mangled ? strtoul(word, &word, 10) : G_MAXSIZE, length = strnlen(word, stated);
        for (guint i = 0; i < times->len; i++) {
            if (!names_kernel(word, length, kernels[i])) continue;
            g_array_index(times, double, i) += seconds;
            return kernels[i];
        }
        word += length;
    }
    return strstr(symbol, AMPT_CONVERTER) ? AMPT_CONVERTER : symbol;
}

bool ampt_trace_read(AmptSample *sample, const AmptProgram *program, const char *path)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) return true;
    guint count;
    const char *const *kernels = ampt_program_kernels(program, &count);
    AmptRun *run = sample->run;
    while (run->kernel_times->len < count) g_array_append_vals(run->kernel_times, &(double){0}, 1);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    int unfinished = 0;
    for (char **line = lines; *line && **line; line++) {
        unsigned long long nanoseconds;
        AmptTraced kernel;
        guint failed_calls;
        int code, name;
        if (sscanf(*line, AMPT_TRACE_KERNEL "%n", &nanoseconds, &kernel.launches, &kernel.earlier,
                   &kernel.blocks, &kernel.threads, &kernel.registers, &kernel.shared_bytes, &name) == 7) {
            kernel.symbol = g_strdup(*line + name);
            kernel.seconds = (double)nanoseconds * 1e-9;
            kernel.name = add_kernel(run->kernel_times, kernels, kernel.symbol, kernel.seconds);
            g_array_append_val(sample->kernels, kernel);
            run->kernel_seconds += kernel.seconds;
            if (!g_str_equal(kernel.name, AMPT_CONVERTER)) run->launches += kernel.launches;
        } else if (sscanf(*line, AMPT_TRACE_END, &failed_calls, &code) == 2) {
            sample->failed_calls += failed_calls;
            if (!sample->first_cuda_error) sample->first_cuda_error = code;
            unfinished--;
        } else {
            unfinished++;
        }
    }
    return unfinished == 0;
}
