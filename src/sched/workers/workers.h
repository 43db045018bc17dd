/* workers.h: how many workers a pool has. Starting them, and letting them go.
 *
 * Everything is written under the scheduler's lock. Reads without it are relaxed hints, to be
 * checked under it, except where a comment names their partner.
 */
#ifndef SKUA_SCHED_WORKERS_WORKERS_H
#define SKUA_SCHED_WORKERS_WORKERS_H

#include "os/thread_settings.h"
#include "sched/thread_context.h"
#include "sched/workers/default_size.h"
#include "sched/workers/numbers.h"
#include "sched/workers/spares.h"
#include "sync/wait_queue.h"

#include <skua/config.h>

struct workers {
    CACHE_ALIGNED ATOMIC(size_t) threads;
    ATOMIC(size_t) core;
    ATOMIC(size_t) max; /* in force: the chosen size or the asked maximum, and the spares */
    ATOMIC(size_t) width;
    ATOMIC(int64_t) keep_alive_ns;
    ATOMIC(bool) core_timeout;
    ATOMIC(bool) closing;
    ATOMIC(bool) ended;
    ATOMIC(size_t) cpus;
    struct default_size default_size;
    struct spares spares;

    /* For workers_is_idle(), and not under the lock */
    CACHE_ALIGNED struct wait_queue idle_waiters;
    ATOMIC(uint64_t) permits_doubters; /* parkers that saw room taken, but no job */

    size_t asked_max;
    size_t chosen;  /* by self-sizing, within the core size and the asked maximum; or 0 */
    size_t leaving; /* no longer among the threads, but not yet departed */
    size_t peak_threads;
    struct numbers numbers;
    int64_t next_thief_start; /* after a failure, spawns do not retry before this time */
    struct counters departed; /* what contexts that have left had counted */

    /* Constant */
    struct thread_settings settings;
};

void workers_init(struct workers *workers, const skua_config *config, unsigned cpus);
void workers_destroy(struct workers *workers);

/* Set the core and maximum sizes; SKUA_AUTO keeps one. False if they would be invalid. */
bool workers_resize(struct sched *sched, size_t core, size_t max);

/* The two halves of a resize: store valid sizes under the lock, then act on them and unlock. */
void workers_set_sizes(struct workers *workers, size_t core, size_t max);
void workers_unlock_resized(struct sched *sched, size_t old_core);

/* Use `size` threads, as far as the core size and the asked maximum allow. For a worker to call. */
void workers_choose_size(struct sched *sched, size_t size);

void workers_set_keep_alive(struct sched *sched, int64_t keep_alive_ns, bool core_timeout);

/* How many running threads fork/join may use. */
static inline size_t workers_width(struct workers *workers)
{
    /* seq_cst: pairs with workers_resize(), which looks for work afterwards. */
    return LOAD(workers->width, SEQ_CST);
}

static inline bool workers_can_grow(struct workers *workers)
{
    /* seq_cst: pairs with workers_release() and workers_resize(), which then look for work and for
     * waiting producers. */
    return LOAD(workers->threads, SEQ_CST) < LOAD(workers->max, SEQ_CST) &&
           !LOAD(workers->ended, RELAXED);
}

static inline bool workers_is_below_core(struct workers *workers)
{
    return LOAD(workers->threads, RELAXED) < LOAD(workers->core, RELAXED);
}

static inline bool workers_is_above_max(struct workers *workers)
{
    return LOAD(workers->threads, RELAXED) > LOAD(workers->max, RELAXED);
}

enum workers_bound {
    UP_TO_CORE,
    UP_TO_MAX
};

/* Start a worker for `job`, which bypasses the queue; without a function, an idle one.
 * SKUA_OK, SKUA_FULL if the bound is reached, SKUA_SHUTDOWN or SKUA_NO_RESOURCES. */
skua_status workers_grow(struct sched *sched, enum workers_bound bound, struct item job);

/* Start a worker if there is none. False if there still is none. The caller holds room. */
bool workers_ensure_worker(struct sched *sched);

/* --- Under the lock --- */

void workers_update_max(struct workers *workers);

/* For `job`, or without a function an idle one. False if no thread can be had. */
bool workers_start_worker(struct sched *sched, struct item job, bool as_deputy);

/* Forget a worker that has been released. */
void workers_retire(struct thread_context *worker);

/* Start a searching worker, if one can be had. */
void workers_start_thief(struct sched *sched);

/* --- A worker's end, and the pool's --- */

/* When a worker that has had no work since `idle_since` should leave. It may be NEVER. */
int64_t workers_deadline(struct workers *workers, int64_t idle_since);

enum release {
    WORKER_STAYS,
    WORKER_STANDS_BY, /* see spares.h */
    WORKER_EXITS      /* and must call workers_depart(), when it has run its last hook */
};

/* Stop counting a worker, if its deadline has passed and no job needs it. */
enum release workers_release(struct thread_context *worker, int64_t idle_since);
void workers_depart(struct sched *sched);

/* Tell the client if the pool has just ended. */
void workers_check_end(struct sched *sched);

/* How many workers have a job. Under the lock. */
size_t workers_count_active(struct sched *sched);

/* Whether no job is waiting or running. If not, `parker` or the first of `idle_waiters` is woken
 * when it may be so. */
bool workers_is_idle(struct sched *sched, struct parker *parker);

#endif
