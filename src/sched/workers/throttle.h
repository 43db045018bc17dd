/* throttle.h: keeping producers and workers off each other's heels.
 *
 * With the queue just empty or just full, each job takes cache lines from the other side and
 * perhaps wakes it. So whoever has caught up lets a batch form. Nothing here decides whether a
 * thread is woken, only how soon it next looks.
 */
#ifndef SKUA_SCHED_WORKERS_THROTTLE_H
#define SKUA_SCHED_WORKERS_THROTTLE_H

#include "sched/thread_context.h"
#include "sync/spin.h"

/* Run a job that had to be fought for. If it turns out shorter than the fight, leave the queue to
 * the other workers for a while: one alone gets through such jobs faster than two. */
void throttle_run_contended(struct thread_context *worker, struct item job);

/* For a worker that has just run out of work and is counted as searching. False if it should not
 * go on to spin: jobs come singly, and it shares its CPU. A spinner would then wait out the other
 * thread's time slice with the next job queued, where a sleeper is woken ahead of that thread. */
bool throttle_pause(struct thread_context *worker, struct spin *spin);

/* For a producer that has found the queue full: spin until room has come, or for up to the pool's
 * spin time, but only for one batch behind other producers. Returns 0 if it is worth trying again,
 * a negative number if the queue is not moving, or else how long to nap: the jobs ahead will keep
 * the workers busy, or another producer is watching to refill the queue. */
int64_t throttle_watch(struct sched *sched, struct spin *spin, int64_t deadline);

/* Sleep, but not past `deadline` or a stop request. A worker that parks ends the nap. */
void throttle_nap(struct sched *sched, int64_t span, int64_t deadline);

#endif
