/* crew.h: how many workers a pool has. Starting them, and letting them go.
 *
 * Everything is written under the scheduler's lock. Reads without it are relaxed hints, to be
 * checked under it, except where a comment names their partner.
 */
#ifndef SKUA_SCHED_CREW_H
#define SKUA_SCHED_CREW_H

#include "os/thread_settings.h"
#include "sched/default_size.h"
#include "sched/lane.h"
#include "sched/numbers.h"
#include "sched/spares.h"
#include "sched/wait_queue.h"

#include <skua/config.h>

struct crew {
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

    /* For crew_is_idle(), and not under the lock */
    CACHE_ALIGNED struct wait_queue idle_waiters;
    ATOMIC(uint64_t) room_doubters; /* listeners that saw room taken, but no job */

    size_t asked_max;
    size_t chosen;  /* by self-sizing, within the core size and the asked maximum; or 0 */
    size_t leaving; /* no longer among the threads, but not yet departed */
    size_t peak_threads;
    struct numbers numbers;
    int64_t next_thief_start; /* after a failure, spawns do not retry before this time */
    struct tally departed;    /* what lanes that have left had counted */

    /* Constant */
    struct thread_settings settings;
};

void crew_init(struct crew *crew, const skua_config *config, unsigned cpus);
void crew_destroy(struct crew *crew);

/* Set the core and maximum sizes; SKUA_AUTO keeps one. False if they would be invalid. */
bool crew_resize(struct sched *sched, size_t core, size_t max);

/* The two halves of a resize: store valid sizes under the lock, then act on them and unlock. */
void crew_set_sizes(struct crew *crew, size_t core, size_t max);
void crew_unlock_resized(struct sched *sched, size_t old_core);

/* Use `size` threads, as far as the core size and the asked maximum allow. For a worker to call. */
void crew_choose_size(struct sched *sched, size_t size);

void crew_set_keep_alive(struct sched *sched, int64_t keep_alive_ns, bool core_timeout);

/* How many running threads fork/join may use. */
static inline size_t crew_width(struct crew *crew)
{
    /* seq_cst: pairs with crew_resize(), which looks for work afterwards. */
    return LOAD(crew->width, SEQ_CST);
}

static inline bool crew_can_grow(struct crew *crew)
{
    /* seq_cst: pairs with crew_release() and crew_resize(), which then look for work and for
     * waiting producers. */
    return LOAD(crew->threads, SEQ_CST) < LOAD(crew->max, SEQ_CST) && !LOAD(crew->ended, RELAXED);
}

static inline bool crew_is_below_core(struct crew *crew)
{
    return LOAD(crew->threads, RELAXED) < LOAD(crew->core, RELAXED);
}

static inline bool crew_is_above_max(struct crew *crew)
{
    return LOAD(crew->threads, RELAXED) > LOAD(crew->max, RELAXED);
}

enum crew_bound {
    UP_TO_CORE,
    UP_TO_MAX
};

/* Start a worker for `job`, which bypasses the queue; without a function, an idle one.
 * SKUA_OK, SKUA_FULL if the bound is reached, SKUA_SHUTDOWN or SKUA_NO_RESOURCES. */
skua_status crew_grow(struct sched *sched, enum crew_bound bound, struct item job);

/* Start a worker if there is none. False if there still is none. The caller holds room. */
bool crew_ensure_worker(struct sched *sched);

/* --- Under the lock --- */

void crew_update_max(struct crew *crew);

/* For `job`, or without a function an idle one. False if no thread can be had. */
bool crew_start_worker(struct sched *sched, struct item job, bool as_deputy);

/* Forget a worker that has been released. */
void crew_retire(struct lane *worker);

/* Start a searching worker, if one can be had. */
void crew_start_thief(struct sched *sched);

/* --- A worker's end, and the pool's --- */

/* When a worker that has had no work since `idle_since` should leave. It may be NEVER. */
int64_t crew_deadline(struct crew *crew, int64_t idle_since);

enum release {
    WORKER_STAYS,
    WORKER_STANDS_BY, /* see spares.h */
    WORKER_EXITS      /* and must call crew_depart(), when it has run its last hook */
};

/* Stop counting a worker, if its deadline has passed and no job needs it. */
enum release crew_release(struct lane *worker, int64_t idle_since);
void crew_depart(struct sched *sched);

/* Tell the client if the pool has just ended. */
void crew_check_end(struct sched *sched);

/* How many workers have a job. Under the lock. */
size_t crew_count_active(struct sched *sched);

/* Whether no job is waiting or running. If not, `listener` or the first of `idle_waiters` is woken
 * when it may be so. */
bool crew_is_idle(struct sched *sched, struct listener *listener);

#endif
