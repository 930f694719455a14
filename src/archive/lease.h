/* Keeps a second job out of a folder, also from another node and where flock is missing or local. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct AmptLease AmptLease;

/* `journal` is flocked until it is closed. A dead job on another node delays this by some seconds. */
AmptLease *ampt_lease_take(const char *folder, int journal, GError **error);
void ampt_lease_release(AmptLease *lease);

/* Fails if this job stood still for so long that another took it for dead. */
bool ampt_lease_check(AmptLease *lease, GError **error);
