/* throttle.h: keeping producers and workers off each other's heels.
 *
 * With the queue just empty or just full, each job takes cache lines from the other side and
 * perhaps wakes it. So whoever has caught up lets a batch form. Nothing here decides whether a
 * thread is woken, only how soon it next looks.
 */
#ifndef SKUA_SCHED_THROTTLE_H
#define SKUA_SCHED_THROTTLE_H

#include "sched/lane.h"
#include "sched/spin.h"

/* Run a job that had to be fought for. If it turns out shorter than the fight, leave the queue to
 * the other workers for a while: one alone gets through such jobs faster than two. */
void throttle_run_contended(struct lane *worker, struct item job);

/* For a worker that has just run out of work and is counted as searching. False if it should not
 * go on to spin: jobs come singly, and it shares its CPU. A spinner would then wait out the other
 * thread's time slice with the next job queued, where a sleeper is woken ahead of that thread. */
bool throttle_pause(struct lane *worker, struct spin *spin);

/* For a producer that has found the queue full: wait until it is worth trying again. False if the
 * queue is not moving, the deadline has passed or the caller is to stop.
 *
 * With `may_nap` it sleeps, for up to a millisecond, if the jobs ahead will keep the workers busy
 * or another producer is watching to refill the queue. A worker that parks ends the nap. */
bool throttle_wait(struct sched *sched, int64_t deadline, bool may_nap);

#endif
