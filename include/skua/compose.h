/** @file skua/compose.h
 * Futures that compose: all or any of several, promises, and results.
 *
 * A when-all, a when-any and a promise's future are futures like a job's. They can be waited for,
 * followed, put in a completion queue and combined again, to any depth. They have no job and use no
 * thread, and are SKUA_JOB_WAITING until they settle.
 *
 * A when-all or when-any ends as one of its inputs has, and shares that input's code and result. A
 * get that reports such a failure reads it for the input too. If nobody reads it, it reaches the
 * failure handler once, as the input's. So do the failures of the other inputs.
 */
#ifndef SKUA_COMPOSE_H
#define SKUA_COMPOSE_H

#include <skua/base.h>

SKUA_BEGIN_

/**
 * Store in @p all a future that settles when all of @p count futures have, or NULL on failure.
 *
 * It waits for every input even if one has failed, so that none of their jobs is running once it
 * has settled. It is done, with no result, if they all are or there are none. Otherwise it ends as
 * the first input in the array that failed or, if none did, the first that was cancelled or
 * dropped.
 *
 * NULL entries are passed over, and a future may appear twice. The futures may belong to different
 * pools, or to pools that are gone. The caller must still release them, and may do so at once.
 *
 * skua_future_cancel() on @p all cancels each input, and is true if @p all has then settled as
 * cancelled. skua_future_remove() leaves it alone.
 *
 * Threads: any.
 * Ordering: the writes of every input's job are visible once @p all has settled.
 *
 * @retval SKUA_OK           The caller must release @p all.
 * @retval SKUA_INVALID      @p all is NULL, @p futures is NULL and @p count is not 0, or @p count
 *                           is 2^32 or more.
 * @retval SKUA_SHUTDOWN     An input is pending in the parent of this forked process.
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_when_all(skua_future *const *futures, size_t count,
                                                   skua_future **all);

/**
 * Store in @p any a future that ends as the first of @p count futures to settle, in any way.
 *
 * skua_future_which() tells which that was. Of inputs that had settled before the call it is the
 * first in the array, and inputs that settle at about the same time may win in either order.
 *
 * The others go on, and their jobs may still use their arguments. Cancelling @p any leaves them
 * alone too. It lets go of them once it has settled or nothing refers to it, so any number may come
 * and go beside one future that lasts.
 *
 * Arguments, threads and statuses: as skua_when_all(). It is also SKUA_INVALID if @p futures holds
 * no future.
 * Ordering: the writes of the winner's job are visible once @p any has settled.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_when_any(skua_future *const *futures, size_t count,
                                                   skua_future **any);

/**
 * The position of the input whose outcome a when-any or when-all has taken.
 *
 * It is SIZE_MAX if there is none: for a future that is NULL, pending or of another kind, a
 * when-all that is done, and a when-any that was itself cancelled.
 *
 * Threads: any.
 */
SKUA_API size_t skua_future_which(skua_future *future);

/** The right to settle one future. */
typedef struct skua_promise skua_promise;

/**
 * Create a promise and its future, which the caller must both release. On failure they are NULL.
 *
 * If it fails and nobody reads that, the failure handler of @p pool is told, with a job whose fn is
 * NULL. Otherwise it has nothing to do with @p pool, and may outlast it. Cancelling the future
 * settles it at once, whatever the promise's holder is doing.
 *
 * A wait inside a pool cannot see which job will settle it. If that is a queued job of a pool with
 * a stated maximum, wait for a when-all of both futures, or the waiters may take every thread.
 *
 * Threads: any.
 *
 * @retval SKUA_OK           The future is pending.
 * @retval SKUA_INVALID      @p promise or @p future is NULL.
 * @retval SKUA_SHUTDOWN     @p pool belongs to the parent of this forked process.
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_promise_create(skua_pool *pool, skua_promise **promise,
                                                         skua_future **future);

/**
 * Settle the future of @p promise: as done with @p result if @p code is 0, and otherwise as failed.
 *
 * @p result is given up in every case, as by skua_job_set_result(). The future's callbacks run
 * here.
 *
 * Threads: any, any number at once. Not async-signal-safe.
 * Ordering: the caller's earlier writes are visible once the future has settled.
 *
 * @return True, at most once. False if it has been settled or cancelled already, belongs to the
 *         parent of this forked process, or is NULL.
 */
SKUA_API bool skua_promise_settle(skua_promise *promise, int code, void *result,
                                  void (*destroy)(void *result));

/**
 * Give @p promise up. If its future is still pending, that settles as dropped. NULL is ignored.
 *
 * Threads: any, once, after every other call on @p promise has returned.
 */
SKUA_API void skua_promise_release(skua_promise *promise);

/**
 * Give @p result to the future of the job that is running, in the place of any earlier one.
 *
 * The caller gives @p result up in every case. Unless somebody takes it, destroy(result) is called
 * once: when the future has been released by all that hold it, or as soon as it is clear that
 * nobody can have it, because the job fails, is periodic or has no future. That may be here, or on
 * any thread. It is not called if @p result or @p destroy is NULL.
 *
 * Threads: only the job's function, and not its tasks, loop bodies or callbacks.
 *
 * @return False if it has been destroyed here, because there is no future to hold it.
 */
SKUA_API bool skua_job_set_result(void *result, void (*destroy)(void *result));

/**
 * The leader of the running follow-up: the future that it has waited for.
 *
 * That has settled, and is valid until the job's function returns. Do not release it. It is NULL in
 * any other job, outside a job, and in a follow-up that skua_shutdown_drain() has handed back.
 *
 * Threads: as skua_job_set_result().
 */
SKUA_API skua_future *skua_job_leader(void);

/**
 * Borrow the result of @p future, until that is released or the result is taken. This never waits.
 *
 * Threads and ordering: as skua_future_get().
 *
 * @return NULL if @p future is NULL or not done, or has no result, or that has been taken.
 */
SKUA_API void *skua_future_result(skua_future *future);

/**
 * As skua_future_result(), but the result becomes the caller's, and Skua will not destroy it.
 *
 * Only one call gets it. Do not take a result that others are borrowing.
 */
SKUA_API SKUA_MUST_CHECK void *skua_future_take_result(skua_future *future);

SKUA_END_

#endif
