/** @file skua/future.h
 * Futures: waiting for a job, and cancelling it.
 *
 * A future settles once, and only when nothing will touch the job's argument any more. It stays
 * valid until it is released, also after its pool is gone.
 *
 * A wait that ends with SKUA_TIMEOUT or SKUA_STOPPED leaves the job alive. To take its argument
 * back, call skua_future_cancel() and then skua_future_get() with SKUA_FOREVER.
 *
 * A wait inside a pool ends as it would outside, so a job may wait for any other. A spare thread
 * takes the waiter's place. If the pool may have none, as when max_threads has been set, and
 * every worker is taken, a wait with SKUA_FOREVER runs the jobs of that pool that it depends on,
 * and notices a stop request only between them. A timed wait then only waits.
 */
#ifndef SKUA_FUTURE_H
#define SKUA_FUTURE_H

#include <skua/base.h>

SKUA_BEGIN_

/** Where a job is. From SKUA_JOB_DONE on, its future has settled. */
typedef enum skua_job_state {
    SKUA_JOB_WAITING,
    SKUA_JOB_RUNNING,
    SKUA_JOB_DONE,
    SKUA_JOB_FAILED,
    SKUA_JOB_CANCELLED,
    SKUA_JOB_DROPPED
} skua_job_state;

/**
 * Wait until @p future has settled, and report the outcome. It may be repeated.
 *
 * Threads: any, any number at once.
 * Ordering: the writes of the job and its release callback are visible once it has settled.
 *
 * @param code If not NULL, receives the job's failure code, or 0.
 *
 * @retval SKUA_OK        The job returned 0.
 * @retval SKUA_FAILED    It returned a failure code.
 * @retval SKUA_CANCELLED It was cancelled, and never ran.
 * @retval SKUA_DROPPED   A discard policy dropped it, or its promise was abandoned.
 * @retval SKUA_TIMEOUT   @p timeout_ns ended first.
 * @retval SKUA_STOPPED   The caller was asked to stop, and has not cancelled @p future.
 * @retval SKUA_SHUTDOWN  The job belongs to the parent of this forked process.
 * @retval SKUA_INVALID   @p future is NULL.
 */
SKUA_API skua_status skua_future_get(skua_future *future, int64_t timeout_ns, int *code);

/**
 * Tell where the job of @p future is now. NULL, which a refused submit stores, is SKUA_JOB_DROPPED.
 * So, in a forked child, is a job that its parent had not finished.
 *
 * Threads and ordering: as skua_future_get().
 */
SKUA_API skua_job_state skua_future_state(skua_future *future);

/**
 * Cancel the job if it has not started, and otherwise ask it to stop.
 *
 * A waiting job gives its room back, is released on this thread, and settles as cancelled. A
 * running one sees skua_stop_requested(), and its future reports what it returns. For the futures
 * that have no job, see skua_when_all(), skua_when_any() and skua_promise_create().
 *
 * Threads: any.
 *
 * @return True, at most once, if this call has made sure that the job never runs.
 */
SKUA_API bool skua_future_cancel(skua_future *future);

/**
 * Cancel the job if it has not started, and otherwise leave it alone, as Java's cancel(false) does.
 *
 * This is skua_remove() for a job with a future, which the caller must still release. A timer or
 * follow-up that is just then moving into the queue is left alone too.
 *
 * Threads and result: as skua_future_cancel().
 */
SKUA_API bool skua_future_remove(skua_future *future);

/**
 * Give @p future up. This neither cancels nor waits, and does nothing if it is NULL.
 *
 * Threads: any, once, after every other call on @p future has returned.
 */
SKUA_API void skua_future_release(skua_future *future);

/**
 * Wait until one of @p count futures has settled, and store its position in @p index.
 *
 * NULL entries are passed over, so a caller can clear each one as it deals with it. The futures may
 * belong to different pools.
 *
 * A call may look at the whole array. To take many futures as they settle, use a completion queue.
 *
 * Threads and ordering: as skua_future_get().
 *
 * @retval SKUA_OK       One has settled, in any way; skua_future_get() tells which.
 * @retval SKUA_INVALID  @p futures holds no future, or @p index is NULL.
 * @retval SKUA_TIMEOUT, SKUA_STOPPED As skua_future_get().
 */
SKUA_API skua_status skua_wait_any(skua_future *const *futures, size_t count, int64_t timeout_ns,
                                   size_t *index);

/** As skua_wait_any(), until all have settled. No future at all gives SKUA_OK. */
SKUA_API skua_status skua_wait_all(skua_future *const *futures, size_t count, int64_t timeout_ns);

SKUA_END_

#endif
