/** @file skua/submit.h
 * Handing jobs to a pool.
 */
#ifndef SKUA_SUBMIT_H
#define SKUA_SUBMIT_H

#include <skua/base.h>

SKUA_BEGIN_

/**
 * Arrange for a worker of @p pool to call fn(arg) exactly once.
 *
 * Does not wait for the call, but a full pool applies its policy, which may wait for room, run the
 * job here or drop a job. The caller owns @p arg and keeps it valid until @p fn has finished with
 * it. @p fn returns 0, or a failure code of its own, which goes to the pool's failure handler.
 * Unless the status is SKUA_OK, nothing has happened.
 *
 * Under SKUA_BLOCK, callers get room in the order in which they began to wait. One that is running
 * in @p pool runs the job itself if every worker is taken and no spare thread may start.
 *
 * Threads: any, including workers. Not async-signal-safe.
 * Ordering: the caller's earlier writes are visible to @p fn.
 *
 * @retval SKUA_OK           The job was accepted.
 * @retval SKUA_FULL         The queue is full and the pool can grow no further.
 * @retval SKUA_SHUTDOWN     The pool has stopped accepting jobs.
 * @retval SKUA_TIMEOUT      SKUA_BLOCK waited for block_timeout_ns.
 * @retval SKUA_STOPPED      The caller was asked to stop while SKUA_BLOCK waited.
 * @retval SKUA_INVALID      @p fn is NULL.
 * @retval SKUA_NO_RESOURCES The pool has no thread and none can start, or memory ran out.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_execute(skua_pool *pool, int (*fn)(void *), void *arg);

/**
 * skua_execute(), and store a future for the job in @p future, or NULL if it was refused.
 *
 * The caller must release the future.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_submit(skua_pool *pool, int (*fn)(void *), void *arg,
                                                 skua_future **future);

/**
 * skua_submit() for a job with a release callback or a priority. @p job is copied, and @p future
 * may be NULL.
 *
 * After SKUA_OK the callback runs exactly once, whether the job is run, cancelled or dropped. After
 * any other status it does not, and the argument is still the caller's.
 *
 * It is also SKUA_INVALID if @p job is NULL or has an unknown priority.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_submit_with(skua_pool *pool, const skua_job *job,
                                                      skua_future **future);

/** skua_submit_with() under SKUA_ABORT, whatever the policy: it never waits for room, and never
 * runs or drops a job. */
SKUA_API SKUA_MUST_CHECK skua_status skua_try_submit(skua_pool *pool, const skua_job *job,
                                                     skua_future **future);

/**
 * skua_submit_with() for each of @p count jobs, in order, at a fraction of the cost. It does not
 * wait for them.
 *
 * Jobs that the queue has room for enter it together, though other threads' jobs may come between
 * them. Each of the others meets the pool's policy in its turn, and the first that is refused ends
 * the call. So the accepted jobs are always the first ones, and the rest are still the caller's.
 *
 * @p futures may be NULL. Otherwise it has @p count places, and gets a future for each accepted
 * job, which the caller must release, and NULL for each of the rest. @p accepted may be NULL, and
 * otherwise gets the number of accepted jobs.
 *
 * Threads: any, including workers. Not async-signal-safe.
 * Ordering: the caller's earlier writes are visible to each job.
 *
 * @retval SKUA_OK      All were accepted.
 * @retval SKUA_INVALID One of the jobs is invalid, or @p jobs is NULL and @p count is not 0. None
 *                      was accepted.
 * @return Otherwise, why the first of the rest was refused, as for skua_execute().
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_submit_all(skua_pool *pool, const skua_job *jobs,
                                                     size_t count, skua_future **futures,
                                                     size_t *accepted);

/**
 * Cancel the oldest waiting job that has this @p fn and @p arg, and no future, release callback or
 * priority. It searches the queue, and repeated searches share an index, so that they take
 * constant time on average.
 *
 * Threads: any.
 *
 * @return Whether there was one.
 */
SKUA_API bool skua_remove(skua_pool *pool, int (*fn)(void *), void *arg);

/**
 * Java's purge(), which has nothing to do: a cancelled job holds no room, and the queue frees its
 * memory unasked.
 *
 * Threads: any.
 */
SKUA_API void skua_purge(skua_pool *pool);

SKUA_END_

#endif
