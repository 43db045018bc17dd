/* spares.h: threads beyond a pool's size, for as long as others cannot work.
 *
 * A stand-in takes the place of a worker that is blocked, and does whatever a worker does. A deputy
 * runs one job for a thread that waits for it. Each raises the maximum size by one while it is
 * needed. The worker that is then one too many goes on standby (standby.h).
 *
 * A worker that sleeps in a join has a stand-in too, if the tasks that it joins may be waiting for
 * jobs: when they are another pool's, or while any thread in this pool is blocked.
 *
 * A pool is saturated while it has no idle worker and may start no spare. Its queued jobs may then
 * never start, unless those who wait for them see to it. Whoever makes it so calls spares_notify().
 */
#pragma once

#include "sync/parking_lot.h"

#include <skua/config.h>

struct sched;
struct workers;

/* Why a thread in the pool is not running. */
enum absence {
    WORKER_BLOCKED, /* in a blocking region */
    WORKER_JOINING,
    WORKER_JOINING_ELSEWHERE,
    VISITOR_BLOCKED, /* asleep, and not in a join of this pool */
    ABSENCES
};

/* Written under the scheduler's lock. What is read without it is seq_cst, and pairs with
 * `parkers` as parking_lot.h asks. */
struct spares {
    CACHE_ALIGNED ATOMIC(uint64_t) parkers; /* for saturation */
    ATOMIC(size_t) most_threads;            /* with every spare that a wait may have; or 0 */
    ATOMIC(bool) is_elastic;                /* the program has set no limit to its threads */
    ATOMIC(bool) start_has_failed;

    size_t failed_starts;
    size_t cap;
    size_t absent[ABSENCES];
    size_t deputies;
    size_t reserved;
    size_t overdue; /* waits whose stand-ins do not count against the cap */
    bool serves_waits;
    bool is_exhausted; /* elastic, and has had to refuse a spare since none was last needed */
    bool were_needed;  /* since the last resize */
};

/* `config` has SKUA_AUTO spares if it stated neither those nor a maximum. */
void spares_init(struct spares *spares, const skua_config *config);

/* --- Any thread --- */

/* An absence begins or ends. A thread that was running must then step out, and so look for work. */
void spares_count_absent(struct sched *sched, enum absence absence, bool begins);

/* Whether a worker that waits for a job may have a stand-in. */
bool spares_serve_waits(struct sched *sched);

/* Whether the pool has queued jobs and no idle worker, but may start a spare. If `has_waited`, an
 * idle worker that has a backlog to see to does not count. */
bool spares_could_deputise(struct sched *sched, bool has_waited);

bool spares_are_elastic(struct sched *sched);

/* `parker`, which may be NULL, is woken when either of these may have become true. */
bool spares_is_saturated(struct sched *sched, struct parker *parker);

/* False only if the pools that this thread is in are elastic. */
bool spares_may_be_limited(void);

/* False only if the pools that this thread is in are elastic, and no elastic pool is saturated. */
bool spares_may_run_out(struct parker *parker);

void spares_notify(struct sched *sched);

/* --- Under the lock --- */

/* Set the maximum in force: the pool's own size, and the spares that are due. */
void spares_update_max(struct workers *workers);

/* The count of stand-ins or of deputies has changed. */
void spares_apply_counts(struct sched *sched);

/* The program has resized the pool, and perhaps stated a maximum. */
void spares_note_resize(struct spares *spares, bool states_max);

/* The sizes have changed. */
void spares_reconsider(struct sched *sched);

/* A worker could not be started. */
void spares_note_failed_start(struct sched *sched);

/* One has been, by a start that began at that count of `failed_starts`. It makes up for no later
 * failure: that may have been the new worker's own call for a stand-in, which nobody repeats. */
void spares_note_start(struct sched *sched, size_t failed_before);

/* In a forked child, where an inherited pool would count as exhausted for ever. */
void spares_forget_pools(void);
