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
 * Does not wait for the call. The caller owns @p arg and keeps it valid until @p fn has finished
 * with it. @p fn returns 0, or a failure code of its own. Unless the status is SKUA_OK, @p fn is
 * never called.
 *
 * Threads: any, including workers. Not async-signal-safe.
 * Ordering: the caller's earlier writes are visible to @p fn.
 *
 * @retval SKUA_OK           The job was accepted.
 * @retval SKUA_FULL         The queue is full and the pool is at its maximum size.
 * @retval SKUA_SHUTDOWN     The pool has stopped accepting jobs.
 * @retval SKUA_INVALID      @p fn is NULL.
 * @retval SKUA_NO_RESOURCES The pool has no thread and none can start, or memory ran out.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_execute(skua_pool *pool, int (*fn)(void *), void *arg);

SKUA_END_

#endif
