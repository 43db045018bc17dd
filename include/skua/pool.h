/** @file skua/pool.h
 * Configuring, creating and destroying pools.
 *
 * Wherever a call takes a pool to work on, NULL means the innermost pool that the calling thread
 * is running in, or else the default pool.
 */
#ifndef SKUA_POOL_H
#define SKUA_POOL_H

#include <skua/base.h>

SKUA_BEGIN_

/** The most threads that one pool may have. */
#define SKUA_MAX_THREADS 65536

/** What happens to a job that finds the queue full and the pool at its maximum size. */
typedef enum skua_policy {
    SKUA_ABORT = 0, /**< The call returns SKUA_FULL. */
    SKUA_BLOCK      /**< The call waits for room. */
} skua_policy;

/** How to build a pool. Start from SKUA_CONFIG_INIT and set the fields that you need. */
typedef struct skua_config {
    uint32_t magic_;
    uint32_t size_;

    /** Threads that stay when idle; may be 0. Default: skua_cpu_count(), or the environment's
     * `SKUA_THREADS`, but no more than max_threads. */
    size_t core_threads;
    /** The most threads at any time. Default: the core size, at least 1. */
    size_t max_threads;
    /** How many jobs may wait, exactly: 0 for direct hand-off, up to 2^40, or SKUA_UNBOUNDED.
     * Default: 1024. */
    size_t queue_capacity;
    /** How long a thread above the core size stays idle before it exits. Default: 60 s. */
    int64_t keep_alive_ns;
    /** How long a thread without work searches before it sleeps, up to SKUA_FOREVER.
     * Default: 50 microseconds. */
    int64_t spin_ns;
    /** Bytes of stack for each worker, from 64 KiB to 16 GiB. Default: 8 MiB. */
    size_t stack_size;
    /** Workers appear as name-0, name-1 and so on, the name cut to fit the kernel's 15 bytes.
     * It is copied. Default: "skua". */
    const char *name;
    /** Default: SKUA_ABORT. */
    skua_policy policy;
} skua_config;

#define SKUA_CONFIG_MAGIC_ 0x61756b73U

/** The default config. One that was made any other way is SKUA_INVALID. */
#define SKUA_CONFIG_INIT                                                          \
    {                                                                             \
        SKUA_CONFIG_MAGIC_, sizeof(skua_config), SKUA_AUTO, SKUA_AUTO, SKUA_AUTO, \
            INT64_C(60000000000), 50000, SKUA_AUTO, NULL, SKUA_ABORT              \
    }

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
 * Say why skua_pool_create() would refuse @p config, which may be NULL.
 *
 * Threads: any.
 *
 * @return Static text that names the field or environment variable and its fault, or NULL if
 *         there is none.
 */
SKUA_API const char *skua_config_error(const skua_config *config);

/**
 * Shut @p pool down, wait for its accepted jobs and for calls that are running in it, join its
 * threads and free it. Does nothing if @p pool is NULL.
 *
 * Threads: any outside the pool. Only work that is already running in the pool may begin a call
 * on it once this one has begun.
 * Ordering: the writes of every job are visible afterwards.
 *
 * @retval SKUA_OK       The pool is gone.
 * @retval SKUA_DEADLOCK The caller is running in the pool. Nothing has changed.
 */
SKUA_API skua_status skua_pool_destroy(skua_pool *pool);

/**
 * Create the default pool from @p config, before its first use.
 *
 * Without this call it is created on first use, with the defaults. It lasts as long as the process.
 *
 * Threads: any.
 *
 * @retval SKUA_OK           The default pool follows @p config.
 * @retval SKUA_INVALID      The default pool exists already, or @p config is invalid.
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_default_pool_configure(const skua_config *config);

/**
 * Count the CPUs that the caller can use: the least of its affinity mask and of every cgroup quota
 * above the process, rounded up, and at least 1.
 *
 * Threads: any. It reads a few files on each call.
 */
SKUA_API unsigned skua_cpu_count(void);

SKUA_END_

#endif
