/* The start and end of a benchmark that evaluates candidates of the project named by its first argument. */
#pragma once

#include "ampt/archive.h"
#include "ampt/cluster.h"
#include "ampt/evaluate.h"
#include "ampt/process.h"
#include "ampt/statistics.h"

#include <stdio.h>

typedef bool Measure(const AmptBench *bench, char **arguments, GError **error);

static inline bool set_up_and_measure(char **argv, Measure *measure, GError **error)
{
    if (!ampt_process_start(error)) return false;
    g_autoptr(AmptCluster) cluster = ampt_cluster_join();
    const AmptPlacement *placement = ampt_cluster_place(cluster, error);
    g_autoptr(AmptProject) project =
        placement ? ampt_project_load(argv[1], *placement->gpu.uuid, error) : NULL;
    g_autoptr(AmptProgram) program = NULL;
    g_autoptr(AmptOriginal) original =
        project ? ampt_original_study(project, NULL, placement->cores, &program, error) : NULL;
    return original &&
           measure(&(AmptBench){project, original, program, placement, .seed = 0}, argv + 2, error);
}

/* A NULL `argv` was a wrong one. */
static inline int run_on_bench(char **argv, const char *usage, Measure *measure)
{
    if (!argv) {
        fprintf(stderr, "usage: %s\n", usage);
        return 2;
    }
    setlinebuf(stdout);
    g_autoptr(GError) error = NULL;
    const bool measured = set_up_and_measure(argv, measure, &error);
    ampt_process_stop();
    if (!measured) fprintf(stderr, "%s: %s\n", argv[0], error->message);
    return !measured;
}
