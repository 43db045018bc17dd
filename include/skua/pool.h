/** @file skua/pool.h
 * Creating, changing and destroying pools.
 *
 * Wherever a call takes a pool to work on, NULL means the innermost pool that the calling thread
 * is running in, or else the default pool.
 */
#ifndef SKUA_POOL_H
#define SKUA_POOL_H

#include <skua/config.h>

SKUA_BEGIN_

/**
 * Create a pool and store it in @p pool. A NULL @p config means the defaults.
 *
 * No thread starts until there is work for it. On failure NULL is stored.
 *
 * Threads: any.
 *
 * @retval SKUA_OK           The pool is ready.
 * @retval SKUA_INVALID      @p pool is NULL, or skua_config_error() has an objection.
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_pool_create(skua_pool **pool, const skua_config *config);

/**
 * Shut @p pool down, wait for its accepted jobs and for calls that are running in it, join its
 * threads and free it. Does nothing if @p pool is NULL. If the caller is asked to stop
 * meanwhile, it passes that on with skua_shutdown_now(), and goes on waiting.
 *
 * Threads: any outside the pool. Only work that is already running in the pool may begin a call
 * on it once this one has begun. A submit from outside must have returned, or its job have started.
 * Ordering: the writes of every job are visible afterwards.
 *
 * @retval SKUA_OK       The pool is gone.
 * @retval SKUA_DEADLOCK The caller is running in the pool. Nothing has changed.
 */
SKUA_API skua_status skua_pool_destroy(skua_pool *pool);

/**
 * Change the core and maximum sizes at once. SKUA_AUTO keeps one as it is.
 *
 * A larger core size starts threads for jobs that are waiting. Threads above a smaller one leave
 * after their keep-alive; threads above a smaller maximum leave as soon as they are between jobs.
 * Once a maximum has been stated here, waits start no spare thread unless the config stated those.
 * A pool that had the default size no longer follows the process's CPUs.
 *
 * Threads: any.
 *
 * @retval SKUA_OK      The sizes apply.
 * @retval SKUA_INVALID They break the rules of skua_config. Nothing has changed.
 */
SKUA_API skua_status skua_pool_resize(skua_pool *pool, size_t core_threads, size_t max_threads);

/** Change the fields of these names in skua_config, also for threads that are idle already.
 * Threads and statuses: as skua_pool_resize(). */
SKUA_API skua_status skua_pool_set_keep_alive(skua_pool *pool, int64_t keep_alive_ns,
                                              bool core_timeout);

/** Change the policy, from the next rejection on. Threads and statuses: as skua_pool_resize(). */
SKUA_API skua_status skua_pool_set_policy(skua_pool *pool, skua_policy policy);

/**
 * Start up to @p count idle threads, while the pool is running and below its core size.
 *
 * Threads: any.
 *
 * @return How many were started.
 */
SKUA_API size_t skua_pool_prestart(skua_pool *pool, size_t count);

/**
 * Create the default pool from @p config, before its first use.
 *
 * Without this call it is created on first use, with the defaults. It lasts as long as the process.
 * Either way it ignores a `SKUA_THREADS` that skua_pool_create() would refuse.
 *
 * Threads: any.
 *
 * @retval SKUA_OK           The default pool follows @p config.
 * @retval SKUA_INVALID      The default pool exists already, or @p config is invalid.
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_default_pool_configure(const skua_config *config);

/**
 * Count the CPUs that the process can use: the least of those that it may run on and of every
 * cgroup quota above it, rounded up, and at least 1.
 *
 * It may run on those in the main thread's affinity mask and in the caller's. If the environment
 * tells OpenMP to bind its threads, those that the process had before the binding count too.
 *
 * Threads: any. It reads a few files on each call.
 */
SKUA_API unsigned skua_cpu_count(void);

SKUA_END_

#endif
