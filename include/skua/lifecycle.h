/** @file skua/lifecycle.h
 * Shutting a pool down, and waiting for it.
 *
 * The three calls that shut a pool down do nothing if it is NULL.
 */
#ifndef SKUA_LIFECYCLE_H
#define SKUA_LIFECYCLE_H

#include <skua/base.h>

SKUA_BEGIN_

/** A pool's state only ever advances, and may skip a step. */
typedef enum skua_pool_state {
    SKUA_POOL_RUNNING,
    SKUA_POOL_SHUT_DOWN, /**< It refuses jobs, and finishes those that it has. */
    SKUA_POOL_STOPPING,  /**< Its running jobs have been asked to stop, too. */
    SKUA_POOL_TERMINATED /**< It has no job and no worker left. */
} skua_pool_state;

/**
 * Tell the state of @p pool.
 *
 * Threads: any.
 */
SKUA_API skua_pool_state skua_pool_get_state(skua_pool *pool);

/**
 * Refuse every later job, also from the pool's own jobs. Accepted ones still run, and can spawn.
 * By default periodic timers are cancelled, and others kept: see skua_at_shutdown.
 *
 * Does not wait, and may be repeated.
 *
 * Threads: any.
 */
SKUA_API void skua_shutdown(skua_pool *pool);

/**
 * skua_shutdown(), and take the waiting jobs out, next to run first, and then timers and
 * follow-ups. Running jobs are left alone.
 *
 * Each is handed to @p receive, on this thread, with @p arg. It is the caller's from then on, and
 * the pool does not call its release callback. If @p receive is NULL, it is released. Either way
 * its future is then cancelled.
 *
 * Threads: any.
 *
 * @return How many jobs were taken out.
 */
SKUA_API size_t skua_shutdown_drain(skua_pool *pool,
                                    void (*receive)(const skua_job *job, void *arg), void *arg);

/**
 * skua_shutdown(), cancel the waiting jobs, and ask the running ones to stop. Does not wait.
 *
 * Threads: any.
 *
 * @return How many waiting jobs were cancelled.
 */
SKUA_API size_t skua_shutdown_now(skua_pool *pool);

/**
 * Wait until @p pool has terminated. This does not begin a shutdown.
 *
 * Threads: any outside the pool.
 * Ordering: the writes of every job and hook are visible after SKUA_OK.
 *
 * @retval SKUA_OK       It has terminated.
 * @retval SKUA_TIMEOUT  @p timeout_ns ended first.
 * @retval SKUA_STOPPED  The caller was asked to stop.
 * @retval SKUA_DEADLOCK The caller is running in the pool.
 */
SKUA_API skua_status skua_await_termination(skua_pool *pool, int64_t timeout_ns);

/**
 * Wait for a moment at which @p pool has no waiting and no running job. It stays open.
 *
 * Threads, ordering and statuses: as skua_await_termination().
 */
SKUA_API skua_status skua_await_idle(skua_pool *pool, int64_t timeout_ns);

SKUA_END_

#endif
