/* Calibrates the time model to the GPU at hand. */
#include "ampt/evaluate.h"
#include "ampt/files.h"
#include "ampt/process.h"

#include <stdio.h>
#include <sys/file.h>

enum { CALIBRATION_SECONDS = 120 };

static bool read_prices(const char *path, AmptPrices *prices)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) return false;
    const char *line = text;
    int length;
    for (AmptWork work = AMPT_ARITHMETIC; work < AMPT_WORK_COUNT; work++, line += length) {
        double *price = prices->of[work];
        if (sscanf(line, "%lf %lf\n%n", &price[0], &price[1], &length) != 2 ||
            !(price[0] >= 0 && price[1] > 0))
            return false;
    }
    return true;
}

static char *cache_path(const char *program, const AmptGpu *gpu)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    if (!ampt_checksum_file(key, program, NULL)) return NULL;
    g_checksum_update(key, (const guchar *)gpu->name, -1);
    return g_strdup_printf("%s/ampt/prices-%.16s", g_get_user_cache_dir(), g_checksum_get_string(key));
}

/* A cache that cannot be written only costs the next job the same second. */
static void keep(const char *measured, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *text = NULL;
    if (g_mkdir_with_parents(folder, 0700) == 0 && g_file_get_contents(measured, &text, NULL, NULL))
        g_file_set_contents(path, text, -1, NULL);
}

AmptPrices ampt_bench_prices(const AmptBench *bench)
{
    if (!ampt_program_times_kernels(bench->program)) return ampt_cpu_prices;
    g_autofree char *program = ampt_companion_path("ampt-prices"),
                    *output = ampt_process_scratch_path("prices");
    g_autofree char *cached = cache_path(program, &bench->placement->gpu);
    g_autofree char *device = g_strconcat("CUDA_VISIBLE_DEVICES=", bench->placement->gpu.selector, NULL);
    AmptPrices prices = {0};
    g_auto(AmptFd) lock = -1;
    if (!cached || !ampt_lock_file(bench->placement->gpu_lock, LOCK_EX, &lock, NULL)) return ampt_gpu_prices;
    if (read_prices(cached, &prices)) return prices;
    const AmptCommand command = {.argv = (const char *[]){program, NULL},
                                 .directory = "/",
                                 .environment = (const char *[]){device, NULL},
                                 .stdout_path = output,
                                 .timeout_seconds = CALIBRATION_SECONDS};
    /* The runs correct whatever prices the model starts from, so a failure here need not end the job. */
    if (!ampt_process_run(&command, &(AmptExit){0}, NULL) || !read_prices(output, &prices))
        return ampt_gpu_prices;
    keep(output, cached);
    return prices;
}
