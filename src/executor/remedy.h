/* remedy.h: what a thread that waits inside a pool does about the job that it waits for.
 *
 * A thread that waits in a pool holds a place that the awaited job may need. It has four remedies.
 *
 * W1  Before it sleeps, a worker lets a spare thread stand in, which takes jobs in their order.
 * W2  A queued job that the wait is for, and that no idle worker is there for, goes to a deputy: a
 *     spare thread that runs just that job, while the waiter stays free to heed its stop request
 *     and deadline. This comes before W1, because a stand-in would start one more parent for each
 *     that waits, and their children would overflow the queue.
 * W3  The waiter runs such a job itself if nothing could end its wait early, if its children are
 *     fine-grained, or if the pool is saturated: it has no idle worker and may start no spare.
 * W4  Nobody can tell which job will settle a promise. So if spares have run out, a worker that
 *     waits for one, or for a job that does, has a stand-in all the same once its wait is overdue.
 *     The delay keeps the threads few where promises are settled from outside.
 *
 * Where a pool can be saturated, the waiter looks for that job through whatever its future is
 * waiting for in turn (dependency.h). In a pool that has a maximum, nobody outside can do that for
 * it, so it also asks the other waits that hold up a running job what they need (blocked.h).
 * Any waiter looks into a composite (walk.h), so that its inputs fare as in a wait for all or any.
 */
#pragma once

#include "executor/dependency.h"
#include "executor/job.h"
#include "executor/walk.h"

enum remedy {
    REMEDY_NONE, /* leave the job to its pool */
    REMEDY_RUN,
    REMEDY_RUN_OLDER,   /* the oldest queued job that has the same function */
    REMEDY_RUN_ADOPTED, /* see remedy_adopt() */
    REMEDY_DEPUTY,
    REMEDY_RESERVED_DEPUTY, /* see blocking_reserve_deputy() */
    REMEDY_FRESH_STACK /* a deputy, which the waiter waits out, because its own stack is used up */
};

/* What holds up a job. */
struct listing {
    struct blocked_wait entry;
    skua_future *goal; /* if NULL, it is part of a wait that has reveal() */
    const struct sched
        *sole_pool; /* of the held-up thread. Waiters in the same have its remedies */
};

struct wait {
    /* Whether the wait is over, as a wait_check. It is not asked again once it has said so, unless
     * about another goal. */
    bool (*is_over)(struct wait *wait, struct parker *parker);
    /* Pass futures to remedy_consider() until it is true. May be NULL. */
    bool (*propose)(struct wait *wait, struct parker *parker);
    /* Unless the wait is over, pass what would end it to remedy_follow_lead() or remedy_adopt(),
     * until that is true. `parker` is to be woken when there is more. It is called on the thread of
     * `searcher`, under a lock. Only for a wait with no goal; may be NULL. */
    bool (*reveal)(struct wait *wait, struct wait *searcher, struct parker *parker);
    /* Called before a remedy is applied, which may take any time. May be NULL. */
    void (*step_aside)(struct wait *wait);
    struct timeout timeout;
    /* If not NULL, the wait cannot succeed without this future, nor without any that it proposes.
     * It is considered first. is_over() must read it from here, as the wait may replace it. */
    skua_future *goal;
    /* If not NULL, the caller owns the jobs, and one that runs here stops at this request too. */
    struct stop *owner;

    /* The rest starts as zero, and is for wait.c and remedy.c. */
    bool has_stand_in;
    bool looks_through;
    bool has_ended;
    enum remedy remedy;
    skua_future *chosen;    /* a handle of the job that the remedy is for */
    skua_future *deputised; /* a handle of the job that a deputy is running. One at a time. */
    int64_t deputised_at;   /* if that job is a child from a walk, and otherwise 0 */
    bool needs_deputised;   /* the wait cannot succeed without that job */
    struct dependency_path path;
    struct erase_cursor cursor;
    struct listing listing;
    struct dependency_path leads; /* that other waits have revealed, and it has yet to follow */
    struct item adopted;
    struct job_reference reference; /* for that job */
    struct walk *walk;
    bool polls; /* while the walk has gaps that no stand-in makes up for */
    bool has_met_promise;
    int64_t overdue_at; /* W4; or 0 */
    bool is_overdue;
};

/* Whether there is a remedy for `future`, of which the caller has a handle. If not, `parker` is
 * woken when there may be one, unless a stand-in will see to it. */
bool remedy_consider(struct wait *wait, skua_future *future, struct parker *parker);

/* The same, for the rest of the composites that it was looking into when it last stopped. */
bool remedy_resume(struct wait *wait, struct parker *parker);

/* remedy_consider(), for a job that `executor` is too full for. The caller applies the remedy. */
enum remedy remedy_for_new_job(struct executor *executor, struct parker *parker);

/* For reveal(): whether `searcher` has a remedy for `future`. If not, it looks further later. */
bool remedy_follow_lead(struct wait *searcher, skua_future *future, struct parker *parker);

/* For reveal(): `searcher` accepts a job for which remedy_for_new_job() has told its thread
 * REMEDY_RUN, and will run it. False if the pool is shut down. */
bool remedy_adopt(struct wait *searcher, struct executor *executor, struct item item);

/* Whether `job` is a child of the current job, and too small to be worth a deputy. */
bool remedy_is_fine_grained(skua_future *job);

/* If the first is true, the second should be told how long the parent has waited. */
bool remedy_times_child(const skua_future *parent, skua_future *job);
void remedy_count_child(skua_future *parent, int64_t waited_ns);
