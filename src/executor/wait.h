/* wait.h: the one way in which the submit layer waits, so that a wait inside a pool ends as it
 * would outside (P11).
 *
 * A thread that waits in a pool holds a place that the awaited job may need. It has three remedies.
 *
 * W1  Before it sleeps, a worker lets a spare thread stand in, which takes jobs in their order.
 * W2  A queued job that the wait is for, and that no idle worker is there for, goes to a deputy: a
 *     spare thread that runs just that job, while the waiter stays free to heed its stop request
 *     and deadline. This comes before W1, because a stand-in would start one more parent for each
 *     that waits, and their children would overflow the queue.
 * W3  The waiter runs such a job itself if nothing could end its wait early, if its children are
 *     fine-grained, or if the pool is saturated: it has no idle worker and may start no spare.
 *
 * Where a pool can be saturated, the waiter looks for that job through whatever its future is
 * waiting for in turn (dependency.h).
 */
#ifndef SKUA_EXECUTOR_WAIT_H
#define SKUA_EXECUTOR_WAIT_H

#include "executor/dependency.h"
#include "executor/executor.h"

enum remedy {
    REMEDY_NONE, /* leave the job to its pool */
    REMEDY_RUN,
    REMEDY_RUN_OLDER, /* the oldest queued job that has the same function */
    REMEDY_DEPUTY,
    REMEDY_RESERVED_DEPUTY, /* see spares_reserve() */
    REMEDY_FRESH_STACK /* a deputy, which the waiter waits out, because its own stack is used up */
};

struct wait {
    /* Whether the wait is over, as a wait_check. It is not asked again once it has said so. */
    bool (*is_over)(struct wait *wait, struct listener *listener);
    /* Pass futures to wait_consider() until it is true. May be NULL. */
    bool (*propose)(struct wait *wait, struct listener *listener);
    struct patience patience;
    /* If not NULL, the wait cannot succeed without this future, nor without any that it proposes.
     * It is considered first. */
    skua_future *goal;
    /* If not NULL, the caller owns the jobs, and one that runs here stops at this request too. */
    struct stop *owner;

    /* The rest starts as zero, and is for wait.c. */
    bool has_stand_in;
    bool looks_through;
    bool has_ended;
    enum remedy remedy;
    skua_future *chosen;    /* a handle of the job that the remedy is for */
    skua_future *deputised; /* a handle of the job that a deputy is running. One at a time. */
    bool needs_deputised;   /* the wait cannot succeed without that job */
    struct dependency_path path;
    struct erase_cursor cursor;
};

/* SKUA_OK, SKUA_TIMEOUT or SKUA_STOPPED. */
skua_status wait_until_over(struct wait *wait);

/* Whether there is a remedy for `future`, of which the caller has a handle. If not, `listener` is
 * woken when there may be one, unless a stand-in will see to it. */
bool wait_consider(struct wait *wait, skua_future *future, struct listener *listener);

/* The same, for a job that `executor` has no room for. The caller applies the remedy. */
enum remedy wait_remedy_for_new_job(struct executor *executor, struct listener *listener);

/* wait_until_over(), for a condition that no job of the caller's choosing can bring about. */
skua_status wait_for(wait_check check, void *arg, struct patience patience);

#endif
