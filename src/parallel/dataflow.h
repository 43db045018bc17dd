/* dataflow.h: spawning a group's ordered tasks, from any thread. spawner.h sets the pace.
 *
 * Spawns take turns under a lock, which is what gives them an order. Runners never take it.
 *
 * X1  A task that runs at once has no record, so its accesses are not known. Every task that is
 *     spawned before it ends follows it.
 * X2  A spawner waits for ordered tasks only if none of them can be waiting for it. So it is
 *     outside the group or directly in a plain task, and in no ordered task of any group, unless
 *     that task created this one. The plain tasks that a spawner runs may wait only if it may.
 */
#pragma once

#include "parallel/group_runner.h"
#include "parallel/spawner.h"

struct dataflow {
    struct task_group group;

    /* The rest is under this lock. */
    CACHE_ALIGNED ATOMIC(bool) is_locked;
    struct node running_at_once; /* closed unless a task is (X1) */
    int64_t last_run_ns;         /* its runner's while it is open */
    struct spawner spawner;
};

/* Into zeroed memory. */
void dataflow_init(struct dataflow *flow);

void dataflow_spawn(struct dataflow *flow, struct ordered_spawn *spawn);

/* Every task has finished. The next ones may be of another kind. */
void dataflow_rest(struct dataflow *flow);

void dataflow_destroy(struct dataflow *flow);
