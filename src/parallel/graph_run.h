/* graph_run.h: running a graph on a task_set.h that it keeps from one run to the next.
 *
 * Nodes that are skipped still release their successors, so every run leaves each count as it found
 * it (J2).
 */
#pragma once

#include "sched/sched.h"

#include <skua/graph.h>

skua_status graph_run(skua_graph *graph, struct sched *sched, int *code);
