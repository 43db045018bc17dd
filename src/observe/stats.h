/* stats.h: gathering the counters that the lower layers keep. */
#pragma once

#include "executor/executor.h"
#include "observe/observer.h"

#include <skua/stats.h>

struct snapshot {
    skua_stats stats;
    size_t size; /* that self-sizing has chosen, or 0 */
    const struct observer *observer;
    struct meter meter;

    /* Only after snapshot_list_workers() */
    skua_worker_stats *workers;
    size_t worker_count;
};

void snapshot_take(struct executor *executor, struct snapshot *snapshot);

/* Add the workers, by number, in memory that is the caller's to free. False if there is none. */
bool snapshot_list_workers(struct sched *sched, struct snapshot *snapshot);
