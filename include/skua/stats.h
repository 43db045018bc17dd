/** @file skua/stats.h
 * What a pool is doing, and has done.
 */
#ifndef SKUA_STATS_H
#define SKUA_STATS_H

#include <skua/config.h>

SKUA_BEGIN_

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
} skua_stats;

/** skua_pool_stats() for a struct of @p size bytes, which bindings call. */
SKUA_API void skua_pool_stats_sized(skua_pool *pool, skua_stats *stats, size_t size);

/**
 * Take a snapshot of @p pool, without stopping it.
 *
 * Threads: any.
 */
static inline skua_stats skua_pool_stats(skua_pool *pool)
{
    skua_stats stats;
    skua_pool_stats_sized(pool, &stats, sizeof stats);
    return stats;
}

SKUA_END_

#endif
