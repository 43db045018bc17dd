/* dataflow.h: spawning ordered tasks, and keeping their spawners from running too far ahead.
 *
 * Spawns take turns under a lock, which is what gives them an order. Runners never take it.
 *
 * A spawner that is a window ahead helps, and waits if it must, until half of it has finished. All
 * counts of tasks here are by weight: see ordered_task_weight().
 *
 * Tasks that are briefer than their own bookkeeping are best not deferred at all. So while they
 * have been that brief on average, and none is in flight, a spawner runs its task at once.
 *
 * X1  A task that runs at once has no record, so its accesses are not known. Every task that is
 *     spawned before it ends follows it.
 * X2  A spawner waits for ordered tasks only if none of them can be waiting for it. So it is
 *     outside the group or directly in a plain task, and in no ordered task of any group, unless
 *     that task created this one. The plain tasks that a spawner runs may wait only if it may.
 */
#pragma once

#include "parallel/group_runner.h"
#include "parallel/task_records.h"

struct dataflow {
    struct task_group group;

    /* The rest is under this lock. */
    CACHE_ALIGNED ATOMIC(bool) is_locked;
    uint64_t next_review; /* in tasks added */
    uint64_t finished;    /* as of the last review, as is the next */
    int64_t work_ns;
    int64_t saving_ns;                  /* what running every task at once would have saved */
    struct node running_at_once;        /* closed unless a task is (X1) */
    int64_t last_run_ns;                /* its runner's while it is open */
    job_fn known[MOST_BRIEF_FUNCTIONS]; /* the functions that the saving speaks for */
    struct task_records records;
};

/* Into zeroed memory. */
void dataflow_init(struct dataflow *flow);

void dataflow_spawn(struct dataflow *flow, struct ordered_spawn *spawn);

/* Every task has finished. The next ones may be of another kind. */
void dataflow_rest(struct dataflow *flow);

void dataflow_destroy(struct dataflow *flow);
