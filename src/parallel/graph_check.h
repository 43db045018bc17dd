/* graph_check.h: whether a graph can run, and where a run begins. */
#pragma once

#include "parallel/graph.h"

/* SKUA_OK, SKUA_INVALID or SKUA_NO_RESOURCES. It takes linear time if the graph has changed. */
skua_status graph_check(skua_graph *graph);
