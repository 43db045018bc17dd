/* task_records.h: the ordered tasks that are in flight, and the edges between them.
 *
 * For one spawner at a time. Runners only report the tasks that have finished, and the spawners
 * then retire them: they forget their accesses, and reuse their records.
 */
#pragma once

#include "parallel/ordered_task.h"

#define SMALL_RECORD_LINES 8
#define SIZE_CLASSES (SMALL_RECORD_LINES + 33)

/* Empty when zeroed. */
struct task_records {
    uint64_t added;        /* by weight */
    struct node *finished; /* and not yet retired */
    size_t stripe;         /* to take from next */
    struct keys keys;
    struct arena arena;
    struct node *unused[SIZE_CLASSES];
};

/* What an ordered spawn was given. */
struct ordered_spawn {
    struct spawned task;
    const skua_access *accesses;
    size_t count;
};

/* A task that has all its edges, but does not know it yet. */
struct added_task {
    struct ordered_task *task; /* NULL if memory has run out */
    uint32_t predecessors;
};

/* Add a task, which follows those that its accesses conflict with, and `earlier` unless that is
 * NULL. It may add separators too, even if it fails. Those that are ready go on `*separators`. */
struct added_task records_add(struct task_records *records, const struct ordered_spawn *spawn,
                              struct node *earlier, struct node **separators);

/* Let its last predecessor make it ready. True if it is ready now. This needs no turn at the
 * records. */
static inline bool added_task_launch(struct added_task added)
{
    return join_counter_expect(&added.task->node.predecessors, added.predecessors);
}

/* Take what the runners have reported, once the last lot has been retired. Each task that is added
 * retires one, by when that one's lines have been fetched. So does this, to make up for those that
 * found none left, or else the records that wait would grow without end. */
void records_collect(struct task_records *records, struct finished_tasks *finished);

void records_retire_all(struct task_records *records, struct finished_tasks *finished);

void records_destroy(struct task_records *records);
