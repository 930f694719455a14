#pragma once

#include "ampt/cluster.h"

bool ampt_placement_find(AmptCluster *cluster, AmptPlacement *placement, GError **error);
