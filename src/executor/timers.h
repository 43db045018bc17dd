/* timers.h: jobs that have been accepted but are not due yet: timers and follow-ups.
 *
 * They wait in a heap, a follow-up with no due time, and move to the queue when they are due. Their
 * futures are claimed as any other's (F1), so a cancel races with the rest in the usual way.
 *
 * A1  A job moves into the heap, and from there into the queue, only under the timers' lock. So a
 *     claimer that has passed through the lock knows where the job is.
 * A2  From its acceptance to its end a job is booked, which keeps its pool from ending and keeps a
 *     place for it in the heap.
 * A3  Until its first run, or a claimer that will end it, a job is in the heap or the queue
 * whenever the lock is free. So a drain that finds both empty has missed none.
 */
#ifndef SKUA_EXECUTOR_TIMERS_H
#define SKUA_EXECUTOR_TIMERS_H

#include "executor/continuation.h"
#include "executor/heap.h"
#include "os/event_count.h"
#include "os/thread.h"

#include <skua/later.h>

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

/* Accept a timer, or if `timer` is NULL a job that follows `leader`. */
skua_status timers_add(struct executor *executor, const skua_job *job, const skua_timer *timer,
                       skua_future *leader, skua_future **future);

/* Leave `mark` on a booked job. False if that was its mark already. */
bool timers_note_search(skua_future *future, uint64_t mark);

/* --- For the claimer of a booked job --- */

/* Take it out of the heap. False if it has moved to the queue. */
bool timers_take_out(skua_future *future);

/* After a periodic job has returned 0: give it up, to wait for its next run. */
void timers_repeat(skua_future *future);

/* It was due, and has been evicted to make room. Queue it again, where it is out of the way. */
void timers_spare(skua_future *future);

/* It is ending. The caller is a worker or on an errand. */
void timers_unbook(skua_future *future);

/* --- On an errand, after the shutdown --- */

/* Claim every job in the heap, or only those that a shutdown cancels, in the order in which they
 * were due. Returns the first, or NULL. */
skua_future *timers_claim(struct executor *executor, bool all);

/* The one after it, which must be asked for before it is ended. */
skua_future *timers_next_claimed(skua_future *future);

bool timers_are_empty(struct timers *timers);

#endif
