/* standby.h: spare threads that are no longer needed, and wait a moment before they exit. So a
 * series of short waits starts no thread. Under the scheduler's lock, but for standby_await(). */
#pragma once

#include "sched/workers/worker.h"

/* Empty when zeroed. */
struct standby {
    struct worker *newest;
    size_t count;
};

void standby_add(struct standby *standby, struct worker *worker);
void standby_remove(struct standby *standby, struct worker *worker);

/* Wake a worker that has been removed, and given something to do. */
void standby_recall(struct worker *worker);

/* Make them all see that the pool is closing. */
void standby_notify(struct standby *standby);

/* Sleep for a moment, or until it has a request, which it must leave to refuse. True if the worker
 * has been recalled. */
bool standby_await(struct worker *worker);
