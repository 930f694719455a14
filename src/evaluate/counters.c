/* The GPU's counters, from Nsight Compute's CSV, for the first launch of each kernel. */
#include "evaluate/profile.h"

#include <math.h>

enum { ARITHMETIC, BANDWIDTH, LANES, USED_BYTES, MEAN_CYCLES, MOST_CYCLES, L1_HITS, L2_HITS, METRIC_COUNT };

static const char *const metrics[METRIC_COUNT + 1] = {
    [ARITHMETIC] = "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    [BANDWIDTH] = "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
    [LANES] = "smsp__thread_inst_executed_per_inst_executed.ratio",
    [USED_BYTES] = "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct",
    [MEAN_CYCLES] = "sm__cycles_active.avg",
    [MOST_CYCLES] = "sm__cycles_active.max",
    [L1_HITS] = "l1tex__t_sector_hit_rate.pct",
    [L2_HITS] = "lts__t_sector_hit_rate.pct",
};

/* By default it would set the GPU's clocks. */
char **ampt_counters_command(const char *ncu, guint kernels, const char *log)
{
    g_autofree char *list = g_strjoinv(",", (char **)metrics), *count = g_strdup_printf("%u", kernels);
    return g_strdupv((char **)WORDS(ncu, "--clock-control", "none", "--cache-control", "none",
                                    "--launch-count", count, "--target-processes", "all", "--kernel-id",
                                    ":::1", "--csv", "--print-units", "base", "--print-kernel-base",
                                    "mangled", "--metrics", list, "--log-file", log));
}

/* A row has the kernel, and ends with a metric's name, unit and value. Numbers have commas in them. */
void ampt_counters_read(const char *log, const char *symbol, AmptProfile *profile)
{
    double values[METRIC_COUNT];
    g_autofree char *kernel = g_regex_escape_string(symbol, -1);
    for (guint i = 0; i < METRIC_COUNT; i++) {
        g_autofree char *pattern =
            g_strdup_printf("\"%s\",.*\"%s\",\"[^\"]*\",\"([0-9,.]+)\"", kernel, metrics[i]);
        g_autoptr(GRegex) row = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        values[i] = NAN;
        if (!g_regex_match(row, log, 0, &match)) continue;
        g_autofree char *text = g_match_info_fetch(match, 1);
        g_autoptr(GString) number = g_string_new(text);
        g_string_replace(number, ",", "", 0);
        values[i] = g_ascii_strtod(number->str, NULL);
    }
    profile->arithmetic_use = values[ARITHMETIC] / 100;
    profile->bandwidth_use = values[BANDWIDTH] / 100;
    profile->divergence = 1 - values[LANES] / 32;
    profile->coalescing = values[USED_BYTES] > 0 ? values[USED_BYTES] / 100 : NAN; /* 0 without loads */
    profile->imbalance = 1 - values[MEAN_CYCLES] / values[MOST_CYCLES];
    profile->l1_hits = values[L1_HITS] / 100;
    profile->l2_hits = values[L2_HITS] > 100 ? 1 : values[L2_HITS] / 100; /* it is a ratio of two passes */
}

char *ampt_counters_obstacle(const char *log)
{
    if (strstr(log, "ERR_NVGPUCTRPERM")) return g_strdup("this user may not read the GPU's counters");
    const char *complaint = strstr(log, "==ERROR== ");
    complaint = complaint ? complaint + strlen("==ERROR== ") : "it wrote none in time";
    return g_strdup_printf("ncu gave no counters: %.*s", (int)strcspn(complaint, "\n"), complaint);
}
