/** @file skua/sizing.h
 * How many threads a pool needs: from a formula, or from the pool's own measurements.
 *
 * skua_blocking() lets a pool that is sized for computing have a spare thread while a call blocks.
 */
#ifndef SKUA_SIZING_H
#define SKUA_SIZING_H

#include <skua/stats.h>

SKUA_BEGIN_

/** The inputs of threads = cores * utilisation * (1 + wait / compute). */
typedef struct skua_workload {
    double cores;
    /** The share of the cores to keep busy: above 0, up to 1. */
    double utilisation;
    /** How long a job blocks and computes, in any one unit. */
    double wait;
    double compute;
    /** The most threads that can be of use, such as a connection pool's size; 0 for no limit. */
    size_t ceiling;
} skua_workload;

/**
 * Store the formula's result in @p threads: rounded, and from 1 to the ceiling or SKUA_MAX_THREADS.
 *
 * Threads: any.
 *
 * @retval SKUA_OK      It has been stored.
 * @retval SKUA_INVALID @p threads is NULL, or skua_workload_error() has an objection.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_workload_threads(const skua_workload *workload,
                                                           size_t *threads);

/** Static text that names the first field of @p workload that is nonsense, or NULL if none is. */
SKUA_API const char *skua_workload_error(const skua_workload *workload);

/** Little's law: in_flight = per_second * seconds. */
typedef struct skua_little {
    double in_flight;  /**< Jobs under way on average: the threads that they keep busy. */
    double per_second; /**< Throughput. */
    double seconds;    /**< The mean time of a job. */
} skua_little;

/**
 * Fill in the one term of @p law that is 0 from the other two.
 *
 * Threads: any.
 *
 * @retval SKUA_OK      All three terms are set.
 * @retval SKUA_INVALID skua_little_error() has an objection. Nothing has changed.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_little_solve(skua_little *law);

/** Static text that says why @p law cannot be solved, or NULL if it can. */
SKUA_API const char *skua_little_error(const skua_little *law);

/** What decided a piece of advice. */
typedef enum skua_basis {
    SKUA_UNMEASURED = 0, /**< Nothing: there is no advice. */
    SKUA_COMPUTE_BOUND,  /**< The jobs block too little to be worth another thread. */
    SKUA_WAIT_BOUND,     /**< Further threads cover the time that the jobs block. */
    SKUA_CEILING_BOUND   /**< More threads would help, but for the ceiling. */
} skua_basis;

/** A size, and why. */
typedef struct skua_advice {
    size_t threads;
    /** What that many threads can serve, if the cores are the pool's alone. */
    double jobs_per_second;
    /** The mean job's time blocked, and on a CPU. */
    int64_t wait_ns;
    int64_t compute_ns;
    /** Static text, never NULL. After SKUA_INVALID it names the fault. */
    const char *reason;
    skua_basis basis;
    uint32_t reserved_[7];
} skua_advice;

/**
 * Advise on the jobs that were sampled between two snapshots of a pool with skua_config.timing.
 *
 * A NULL @p since means the pool's whole life. @p utilisation and @p ceiling are as in
 * skua_workload.
 *
 * Threads: any.
 *
 * @retval SKUA_OK      @p advice holds a size.
 * @retval SKUA_INVALID An argument is nonsense, or no job was sampled: advice->reason says which.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_advise(const skua_stats *now, const skua_stats *since,
                                                 double utilisation, size_t ceiling,
                                                 skua_advice *advice);

/** skua_advise() on everything that @p pool has measured so far. */
SKUA_API SKUA_MUST_CHECK skua_status skua_pool_advise(skua_pool *pool, double utilisation,
                                                      size_t ceiling, skua_advice *advice);

/**
 * Call fn(arg), which is going to block, and return its result.
 *
 * Meanwhile the caller does not count as running in any pool. If it is a worker, its pool may start
 * a spare thread for waiting jobs and tasks, up to skua_config.spare_threads. Outside a pool this
 * only calls @p fn, which must not be NULL. Regions nest, and may use any part of Skua.
 *
 * Threads: any.
 */
SKUA_API int skua_blocking(int (*fn)(void *), void *arg);

SKUA_END_

#endif
