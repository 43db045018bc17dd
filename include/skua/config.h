/** @file skua/config.h
 * What a pool is built from.
 */
#ifndef SKUA_CONFIG_H
#define SKUA_CONFIG_H

#include <skua/base.h>

SKUA_BEGIN_

/** The most threads that one pool may have. */
#define SKUA_MAX_THREADS 65536

/** The bit of a signal in skua_config.open_signals. */
#define SKUA_SIGNAL(number) (UINT64_C(1) << ((number)-1))

/** What happens to a job that finds the queue full and the pool at its maximum size. */
typedef enum skua_policy {
    SKUA_ABORT = 0,      /**< The call returns SKUA_FULL. */
    SKUA_CALLER_RUNS,    /**< The caller runs the job, without the hooks. */
    SKUA_DISCARD,        /**< The job is accepted, and dropped. */
    SKUA_DISCARD_OLDEST, /**< The oldest of the least urgent jobs is dropped, maybe this one. */
    SKUA_BLOCK,          /**< The call waits for room. */
    SKUA_CUSTOM          /**< skua_hooks.on_reject decides. */
} skua_policy;

/** How the kernel schedules a pool's threads: see sched(7). */
typedef enum skua_scheduling {
    SKUA_SCHED_INHERIT = 0, /**< As it does the pool's creator. */
    SKUA_SCHED_NORMAL,      /**< SCHED_OTHER */
    SKUA_SCHED_BATCH,       /**< SCHED_BATCH */
    SKUA_SCHED_IDLE,        /**< SCHED_IDLE */
    SKUA_SCHED_FIFO,        /**< SCHED_FIFO, at skua_config.realtime_priority */
    SKUA_SCHED_ROUND_ROBIN  /**< SCHED_RR, at skua_config.realtime_priority */
} skua_scheduling;

/** For skua_config.nice: the nice value of the pool's creator. */
#define SKUA_NICE_INHERIT INT32_MIN

/**
 * A pool's calls into the program. Each may be NULL, is given `arg`, and runs under no lock.
 */
typedef struct skua_hooks {
    /** On each new worker, before any work. It returns 0, or a failure code that breaks the pool:
     * the pool shuts down, and the worker's first job and every waiting job fail with that code. */
    int (*worker_start)(void *arg);
    /** On each worker that has started, as it exits. */
    void (*worker_stop)(void *arg);
    /** On the thread that is about to run @p job. */
    void (*before_job)(const skua_job *job, void *arg);
    /** On the same thread, after the job's future has settled: its argument may be gone. */
    void (*after_job)(const skua_job *job, int code, void *arg);
    /** Once, after the last job and the last worker_stop, and before any wait for the pool ends. */
    void (*terminated)(void *arg);
    /** The failure handler, for a failure that nobody has read: of a job without a future, or whose
     * future was released before a get reported it, or of a group or stream that is destroyed
     * before any call has reported it. That can be after the pool is gone, and the job's argument
     * may be gone too. For a stream or a promise, job->fn is NULL. Default: a line on standard
     * error, at most ten a second. */
    void (*on_failure)(const skua_job *job, int code, void *arg);
    /** Under SKUA_CUSTOM, on the submitter, for a job that was refused for @p reason: SKUA_FULL,
     * SKUA_SHUTDOWN or SKUA_NO_RESOURCES. The submit call returns what this returns, and SKUA_OK
     * makes the job the handler's. To pass it on, `return skua_submit_with(other, job, future)`.
     * If it takes the job and supplies no future, the submitter gets one that is dropped. */
    skua_status (*on_reject)(skua_pool *pool, skua_status reason, const skua_job *job,
                             skua_future **future, void *arg);
    void *arg;
    uint32_t reserved_[16];
} skua_hooks;

/**
 * How to build a pool. Start from SKUA_CONFIG_INIT or a preset, and set the fields you need.
 *
 * Every thread of a pool has the pool's CPUs, nice value and scheduling, and its creator's timer
 * slack, whichever thread starts it. For the default pool, the main thread counts as the creator.
 * Without CAP_SYS_NICE or RLIMIT_NICE, Linux lets no thread rise above the priority of the one that
 * started it, so call skua_pool_prestart() if threads of a low priority will use the pool.
 */
typedef struct skua_config {
    size_t size_;

    /** Threads that stay when idle; may be 0. Default: the environment's `SKUA_THREADS`, or else
     * the lesser of skua_cpu_count() and the number of `cpus`; but no more than max_threads.
     * That count is taken again, at most once a second while the pool is in use, and the size
     * follows it until skua_pool_resize() is called. */
    size_t core_threads;
    /** The most threads, but for spare_threads. Jobs start threads above the core size only when
     * the queue is full, unless grow_first is set. Default: the core size, at least 1. */
    size_t max_threads;
    /** How many jobs may wait, exactly: 0 for direct hand-off, up to 2^40, or SKUA_UNBOUNDED.
     * Default: 1024. */
    size_t queue_capacity;
    /** How long a thread above the core size stays idle before it exits. Default: 60 s. */
    int64_t keep_alive_ns;
    /** How long a thread without work searches before it sleeps, up to SKUA_FOREVER. With less than
     * a millisecond, a worker that shares its CPU may sleep at once. Default: the library's
     * choice. In this release that is 50 microseconds, and up to a millisecond more after long
     * work. */
    int64_t spin_ns;
    /** How long SKUA_BLOCK waits for room. Default: SKUA_FOREVER. */
    int64_t block_timeout_ns;
    /** Bytes of stack that a job can use, from 64 KiB to 16 GiB. Thread-local storage comes on top.
     * Default: 8 MiB. */
    size_t stack_size;
    /** Workers appear as name-0, name-1 and so on, the name cut to fit the kernel's 15 bytes.
     * It is copied. Default: "skua". */
    const char *name;
    /** Default: SKUA_ABORT. */
    skua_policy policy;
    /** Let core threads exit after keep_alive_ns too, which must then be above 0. */
    bool core_timeout;
    /** Give a job to an idle thread, or else to a new one up to max_threads, before queueing it. */
    bool grow_first;
    /** Give each worker one of the pool's CPUs, in turn, instead of all of them. When one exits, a
     * worker that shares a CPU may move to the one that it had. */
    bool pin_workers;
    /** The CPUs that workers may run on, which may be any that the kernel allows the process.
     * It is copied. Default: NULL, for the process's, as skua_cpu_count() describes them, also when
     * they change. */
    const unsigned *cpus;
    /** The length of `cpus`, and not a thread count. Default: 0. */
    size_t cpu_count;
    /** SKUA_SIGNAL() of each asynchronous signal that workers leave unblocked. The child of a
     * job's fork() has them all unblocked; posix_spawn() needs POSIX_SPAWN_SETSIGMASK for that.
     * Default: none. */
    uint64_t open_signals;
    skua_hooks hooks;
    /** How many threads beyond max_threads may stand in for workers that wait for jobs or are in
     * skua_blocking(). Default: none if max_threads is set. Otherwise 64, and beyond those one for
     * each wait inside a pool that could not end without it. */
    size_t spare_threads;
    /** Measure how long jobs wait, run, compute and block, and how long callers are busy: see
     * skua/stats.h. */
    bool timing;
    /** Follow skua_advise() between core_threads and max_threads, which must be set. It
     * implies timing and grow_first. */
    bool self_sizing;
    /** The nice value of the pool's threads, from -20 to 19. Default: SKUA_NICE_INHERIT. */
    int32_t nice;
    /** Default: SKUA_SCHED_INHERIT. */
    skua_scheduling scheduling;
    /** From 1 to 99 with SKUA_SCHED_FIFO and SKUA_SCHED_ROUND_ROBIN, and otherwise 0. */
    int32_t realtime_priority;
    uint32_t flags_;
    uint32_t reserved_[31];
} skua_config;

/** The default config. One that was made any other way is SKUA_INVALID. */
#define SKUA_CONFIG_INIT                                                                         \
    {                                                                                            \
        sizeof(skua_config), SKUA_AUTO, SKUA_AUTO, SKUA_AUTO, INT64_C(60000000000),              \
            (int64_t)SKUA_AUTO, SKUA_FOREVER, SKUA_AUTO, NULL, SKUA_ABORT, false, false, false,  \
            NULL, 0, 0, {NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, {0}}, SKUA_AUTO, false, \
            false, SKUA_NICE_INHERIT, SKUA_SCHED_INHERIT, 0, 0, {0},                             \
    }

/**
 * Say why skua_pool_create() would refuse @p config, which may be NULL.
 *
 * Threads: any.
 *
 * @return Static text that names the field or environment variable and its fault, or NULL if
 *         there is none.
 */
SKUA_API const char *skua_config_error(const skua_config *config);

/** Exactly @p threads threads and an unbounded queue, like Java's newFixedThreadPool. */
static inline skua_config skua_config_fixed(size_t threads)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = threads;
    config.max_threads = threads;
    config.queue_capacity = SKUA_UNBOUNDED;
    config.keep_alive_ns = 0;
    return config;
}

/** One thread, which runs the jobs in order, like Java's newSingleThreadExecutor. */
static inline skua_config skua_config_single(void)
{
    return skua_config_fixed(1);
}

/** No queue: a job goes to an idle thread or a new one, or is refused at @p max_threads. */
static inline skua_config skua_config_cached(size_t max_threads)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = 0;
    config.max_threads = max_threads;
    config.queue_capacity = 0;
    return config;
}

/** For jobs that compute: a thread for each CPU, and submitters that wait for room. */
static inline skua_config skua_config_cpu(void)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.policy = SKUA_BLOCK;
    return config;
}

/** For jobs that block: up to @p max_threads as needed, then a queue, then submitters wait. */
static inline skua_config skua_config_io(size_t max_threads)
{
    skua_config config = skua_config_cpu();
    config.core_threads = 0;
    config.max_threads = max_threads;
    config.grow_first = true;
    return config;
}

SKUA_END_

#endif
