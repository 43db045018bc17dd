/* throttle.h: keeping workers off the heels of producers and of each other. backpressure.h is the
 * producers' side. */
#pragma once

#include "sched/workers/worker.h"
#include "sync/spin.h"

/* After a job that had to be fought for, and began at `start`. If it was shorter than the fight,
 * leave the queue to the others for a while: one worker gets through such jobs faster than two. */
void throttle_after_contended_job(struct worker *worker, int64_t start);

/* For a worker that has just run out of work and is counted as searching. False if it should not
 * go on to spin: jobs come singly, and it shares its CPU. A spinner would then wait out the other
 * thread's time slice with the next job queued, where a sleeper is woken ahead of that thread. */
bool throttle_pause(struct worker *worker, struct spin *spin);
