/* timers.h: jobs that have been accepted but are not due yet: timers and follow-ups.
 *
 * They wait in a heap, a follow-up with no due time, and move to the queue when they are due. Their
 * futures are claimed as any other's (F1), so a cancel races with the rest in the usual way.
 *
 * A1  A job moves into the heap, and from there into the queue, only under the timers' lock. So a
 *     claimer that has passed through the lock knows where the job is.
 * A2  From its acceptance to its end a job counts as deferred, which keeps its pool from ending and
 *     keeps a place for it in the heap.
 * A3  Until its first run, or a claimer that will end it, a job is in the heap or the queue
 *     whenever the lock is free. So a drain that finds both empty has missed none.
 */
#pragma once

#include "executor/continuation.h"
#include "executor/heap.h"
#include "os/event_count.h"
#include "os/memory.h"
#include "os/thread.h"

#include <skua/later.h>

struct deferred_job {
    skua_future future; /* first, so that freeing it frees all */
    skua_timer timer;
    skua_priority priority; /* as given: an eviction raises that of the job */
    int64_t due;
    size_t position;
    struct continuation continuation; /* of a follow-up's leader */
    skua_future *leader;              /* that continuation's handle, from when it is due */
    bool runs_always;                 /* however its leader ends */
    ATOMIC(bool) is_watched;          /* for a cut: see dependency.h */
    struct deferred_job *next_claimed;
    ATOMIC(uint64_t) search; /* the last to pass it. relaxed: it only saves some steps */
};

static inline struct deferred_job *deferred_job_of(skua_future *future)
{
    return CONTAINER_OF(future, struct deferred_job, future);
}

struct timers {
    pthread_mutex_t lock; /* guards all but the event count. Taken before the scheduler's. */
    struct heap heap;
    bool has_thread;
    bool finished;
    pthread_t thread;
    struct event_count event_count;
};

void timers_init(struct timers *timers);

/* After the pool has terminated. */
void timers_destroy(struct timers *timers);

/* Put a new job in the heap: SKUA_OK, SKUA_SHUTDOWN or SKUA_NO_RESOURCES. The caller has a job
 * reference. */
skua_status timers_add(struct deferred_job *deferred);

/* --- For the claimer of a deferred job --- */

/* Take it out of the heap. False if it has moved to the queue. */
bool timers_take_out(skua_future *future);

/* It is due: give it up to the queue. Returns SKUA_JOB_WAITING, or else the job is still the
 * caller's, to end in the state that is returned. */
skua_job_state timers_queue(skua_future *future);

/* The same after a periodic job has returned 0: give it up, to wait for its next run. */
skua_job_state timers_repeat(skua_future *future);

/* It is ending. The caller is a worker or has a job reference. */
void timers_forget(skua_future *future);

/* --- With a job reference, after the shutdown --- */

/* Claim every job in the heap, or only those that a shutdown cancels, in the order in which they
 * were due. Returns the first, or NULL. */
skua_future *timers_claim(struct executor *executor, bool all);

/* The one after it, which must be asked for before it is ended. */
skua_future *timers_next_claimed(skua_future *future);

bool timers_are_empty(struct timers *timers);
