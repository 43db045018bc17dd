/* workers.h: how many workers a pool has. Starting them, and letting them go.
 *
 * Everything is written under the scheduler's lock. Reads without it are relaxed hints, to be
 * checked under it, except where a comment names their partner.
 *
 * A thread starts outside the lock, and may run jobs before its starter has the lock again. Until
 * then the start is not *settled*: it counts in `promised`, but not in `threads`. So a limit is
 * checked against the first, and only the second says that a job will run. No worker leaves, and
 * no pool ends, while the two differ.
 */
#pragma once

#include "os/thread_settings.h"
#include "sched/workers/default_size.h"
#include "sched/workers/spares.h"
#include "sched/workers/standby.h"

#define NO_JOB ((struct item){0})

struct workers {
    CACHE_ALIGNED ATOMIC(size_t) threads;
    ATOMIC(size_t) promised; /* the threads, and those that are being started */
    ATOMIC(size_t) core;
    ATOMIC(size_t) max; /* in force: the chosen size or the asked maximum, and the spares */
    ATOMIC(size_t) width;
    ATOMIC(int64_t) keep_alive_ns;
    ATOMIC(bool) core_timeout;
    ATOMIC(bool) closing;
    ATOMIC(bool) lingering; /* it is closing, but keeps its workers for a job that is running */
    ATOMIC(bool) ended;
    ATOMIC(size_t) cpus;
    struct default_size default_size;
    struct spares spares;

    CACHE_ALIGNED struct wait_queue idle_waiters; /* see census.h. Not under the lock */

    size_t asked_max;
    size_t chosen;  /* by self-sizing, within the core size and the asked maximum; or 0 */
    size_t leaving; /* no longer among the threads, but not yet departed */
    size_t peak_threads;
    bool may_linger;  /* it is being destroyed, or has needed a thief since it was shut down */
    bool was_resized; /* by the program */
    struct standby standby;
    int64_t next_thief_start; /* after a failure, spawns do not retry before this time */
    struct counters departed; /* what those that have left had counted */

    /* Constant */
    struct thread_settings settings;
    void *(*main)(void *worker);
};

/* Each worker's thread will call main(). default_size_init() must follow. */
void workers_init(struct workers *workers, const skua_config *config, unsigned cpus,
                  void *(*main)(void *worker));
void workers_destroy(struct workers *workers);

enum workers_bound {
    UP_TO_CORE,
    UP_TO_MAX
};

/* Start a worker for `job`, which bypasses the queue; for NO_JOB, an idle one.
 * SKUA_OK, SKUA_FULL if the bound is reached, SKUA_SHUTDOWN or SKUA_NO_RESOURCES. */
skua_status workers_grow(struct sched *sched, enum workers_bound bound, struct item job);

/* Start a worker if there is none. False if there still is none. The caller holds a permit. */
bool workers_ensure_one(struct sched *sched);

/* Whether there is a worker. If that depends on a start that is under way, it waits to see. */
bool workers_exist(struct sched *sched);

/* Start a thread that is no worker, with the pool's settings, and named `<pool>-<role>`. */
bool workers_start_service(struct sched *sched, pthread_t *thread, const char *role,
                           void *(*main)(void *arg), void *arg);

/* The same for one that runs the program's code, as a gang's member. */
bool workers_start_extra(struct sched *sched, pthread_t *thread, size_t least_stack,
                         void *(*main)(void *arg), void *arg);

/* Take the lock at a moment when no thread is being started. */
void workers_lock_settled(struct sched *sched);

/* --- Under the lock. Those that start a thread give it up meanwhile. --- */

/* How many workers have a job. */
size_t workers_count_active(struct sched *sched);

/* Store valid sizes. wake_after_resize() must follow, if the pool is in use. */
void workers_set_sizes(struct workers *workers, size_t core, size_t max);

/* Start a worker as workers_grow() does, whatever the bounds. False if no thread can be had. */
bool workers_start(struct sched *sched, struct item job, bool as_deputy);

/* Let the idle workers of a pool that is closing ask again whether they are needed. */
void workers_stop_lingering(struct sched *sched);

/* Start a searching worker, if one can be had. */
void workers_start_thief(struct sched *sched);

/* --- A worker's end --- */

/* When a worker that has had no work since `idle_since` should leave. It may be NEVER. */
int64_t workers_deadline(struct sched *sched, int64_t idle_since);

enum release {
    WORKER_STAYS,
    WORKER_STANDS_BY, /* see standby.h */
    WORKER_EXITS      /* and must call workers_depart(), when it has run its last hook */
};

/* As `idle_since`, for a worker whose start hook has failed: its deadline has always passed. */
#define UNFIT_FOR_WORK INT64_MIN

/* Stop counting a worker, if its deadline has passed and no job needs it. */
enum release workers_release(struct worker *worker, int64_t idle_since);

/* Its time on standby is up. Unless it has just been recalled, it is awake, and to exit. */
enum release workers_end_standby(struct worker *worker);

void workers_depart(struct sched *sched);
