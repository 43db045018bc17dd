/* throttle.h: keeping workers off the heels of producers. backpressure.h is the other side. */
#pragma once

#include "sched/workers/worker.h"
#include "sync/spin.h"

/* For a worker that has just run out of work and is counted as searching. False if it should not
 * go on to spin: jobs come singly, and it shares its CPU. A spinner would then wait out the other
 * thread's time slice with the next job queued, where a sleeper is woken ahead of that thread. */
bool throttle_pause(struct worker *worker, struct spin *spin);
