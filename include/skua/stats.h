/** @file skua/stats.h
 * What a pool is doing, and has done.
 */
#ifndef SKUA_STATS_H
#define SKUA_STATS_H

#include <skua/config.h>

#include <stdio.h>

SKUA_BEGIN_

/** A distribution of times. The percentiles are within 7%, and the rest is exact. */
typedef struct skua_times {
    uint64_t count;
    int64_t total_ns;
    int64_t p50_ns;
    int64_t p99_ns;
    int64_t max_ns;
    uint32_t reserved_[6];
} skua_times;

/** Where the time of a sample of the jobs went. The three times add up to their wall time. */
typedef struct skua_usage {
    uint64_t jobs;
    int64_t compute_ns;  /**< On a CPU. */
    int64_t cpu_wait_ns; /**< Ready to run, but waiting for a CPU. */
    int64_t blocked_ns;  /**< Asleep: for I/O, a lock or a time. */
    uint32_t reserved_[8];
} skua_usage;

/** A snapshot. Its counts agree with each other whenever the pool is quiet. */
typedef struct skua_stats {
    /* The settings that can change */
    size_t core_threads;
    size_t max_threads;
    int64_t keep_alive_ns;
    bool core_timeout;
    skua_policy policy;

    /* Now */
    size_t threads;
    size_t peak_threads;
    size_t active_jobs; /**< Workers that are in a job or its hooks. */
    size_t waiting_jobs;
    int start_failure; /**< The code with which worker_start broke the pool, or 0. */

    /** Jobs that the pool's own threads have run to the end of their hooks. With the active and
     * the waiting ones, they make Java's task count. */
    uint64_t completed;

    /* Every accepted job ends in exactly one of these five */
    uint64_t done;
    uint64_t failed;
    uint64_t cancelled;
    uint64_t dropped;
    uint64_t handed_back;

    uint64_t refused;         /**< Jobs that the pool did not accept. */
    uint64_t caller_ran;      /**< Of the done and failed, those run under SKUA_CALLER_RUNS. */
    uint64_t unread_failures; /**< Of the failed, those that went to the failure handler. */

    size_t cpus; /**< Those that the pool could use when it was created. */
    /** The most threads for now: max_threads or what self-sizing has chosen, and any spares. */
    size_t thread_limit;
    size_t blocked_threads; /**< Workers in skua_blocking(), or in a wait that has a spare. */
    /** Like waiting_jobs, it counts jobs that an idle worker is about to take. After a pool's first
     * 1024 jobs, it may be up to 15 too low. */
    size_t peak_waiting_jobs;

    uint64_t steals;  /**< Tasks that ran on another thread than their spawner. */
    uint64_t joins;   /**< Times that a thread came to help a loop, group, graph or stream. */
    uint64_t parks;   /**< Times that a worker went to sleep for lack of work. */
    uint64_t wakeups; /**< Of those, the ones that ended because there was work. */
    int64_t busy_ns;  /**< The time that workers, past and present, have had work in hand. */

    /* With skua_config.timing, of the jobs that workers took. Otherwise zero. */
    skua_times queue_time;
    skua_times run_time;
    skua_usage sampled;

    uint64_t tasks; /**< Tasks of groups, and nodes of graphs, that have run or been skipped. */

    /* The share of threads from outside, while they work on their own loops and tasks */
    uint64_t caller_tasks;
    uint64_t caller_steals;
    uint64_t caller_joins;
    int64_t caller_busy_ns; /**< With skua_config.timing. It is not a part of busy_ns. */
    uint32_t reserved_[54];
} skua_stats;

/** One worker's share of the fields of these names in skua_stats. */
typedef struct skua_worker_stats {
    size_t number; /**< As in its thread's name. A new worker takes the least that is free. */
    uint64_t completed;
    uint64_t steals;
    uint64_t joins;
    uint64_t parks;
    uint64_t wakeups;
    int64_t busy_ns;
    uint64_t tasks;
    uint32_t reserved_[16];
} skua_worker_stats;

/**
 * Take a snapshot of @p pool, without stopping it. That of a pool inherited through fork() is zero.
 *
 * Threads: any.
 */
SKUA_API skua_stats skua_pool_stats(skua_pool *pool);

/**
 * Describe up to @p capacity of the present workers of @p pool, in no particular order.
 *
 * Threads: any.
 *
 * @return How many workers there are, which may be more than @p capacity.
 */
SKUA_API size_t skua_pool_workers(skua_pool *pool, skua_worker_stats *workers, size_t capacity);

/**
 * Write a snapshot of @p pool to @p out as a table for people, and flush it.
 *
 * Threads: any.
 *
 * @retval SKUA_OK           It has been written.
 * @retval SKUA_INVALID      @p out is NULL.
 * @retval SKUA_FAILED       The stream is in error. `errno` says why.
 * @retval SKUA_SHUTDOWN     The pool was inherited through fork().
 * @retval SKUA_NO_RESOURCES There is not enough memory.
 */
SKUA_API skua_status skua_write_table(skua_pool *pool, FILE *out);

/**
 * Write snapshots of @p count pools to @p out as one page of Prometheus text, and flush it.
 *
 * Threads and statuses: as skua_write_table(). It is also SKUA_INVALID if @p pools is NULL, no
 * array could have @p count of them, or two have the same name, which is their label.
 */
SKUA_API skua_status skua_write_prometheus(skua_pool *const *pools, size_t count, FILE *out);

SKUA_END_

#endif
