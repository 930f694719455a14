/* A rank's ampt-host processes, which keep their CUDA contexts from one run to the next. */
#pragma once

#include "ampt/gpu.h"
#include "ampt/process.h"

enum { AMPT_MOST_HOSTS = 4 };

typedef struct AmptHosts AmptHosts;

/* There is one at first. `preload` is a variable for their environment, or NULL. */
AmptHosts *ampt_hosts_new(const AmptPlacement *placement, const char *runtime, const char *preload);
void ampt_hosts_free(AmptHosts *hosts);

/* These two need all hosts idle. The first starts so many, or as many as there were if that is more. */
void ampt_hosts_start(AmptHosts *hosts, guint count);
/* Likewise, and until they are stopped their guests use the GPU at the same time, so none may be timed. */
void ampt_hosts_share(AmptHosts *hosts, guint count);
void ampt_hosts_stop(AmptHosts *hosts);

typedef struct {
    AmptExit exit; /* without the time spent waiting for the GPU */
    double device_seconds;
    double joules;
} AmptVisit;

/* Runs a command whose programs are guests. The time-out is for each of those. */
bool ampt_hosts_run(AmptHosts *hosts, const AmptCommand *command, AmptVisit *visit, GError **error);
