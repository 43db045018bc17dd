/* throttle.h: when an idle worker pauses, and when it does not spin. backpressure.h is the
 * producers' side. */
#pragma once

#include "sched/sched.h"
#include "sync/spin.h"

/* For a worker that has just run out of work and is counted as searching. False if it should not
 * go on to spin: jobs come singly, and it shares its CPU. A spinner would then wait out the other
 * thread's time slice with the next job queued, where a sleeper is woken ahead of that thread. */
bool throttle_pause(struct worker *worker, struct spin *spin);

/* A worker has found work after sleeping this long, or has been woken for none. */
static inline void throttle_note_sleep(struct worker *worker, int64_t slept_ns)
{
    bool is_long = slept_ns / SPINS_PER_LONG_SLEEP > worker_sched(worker)->spin_ns;
    worker->long_sleeps = is_long ? worker->long_sleeps + 1 : 0;
}

/* False while work comes singly, and far too seldom for a spin to catch it. */
static inline bool throttle_spin_pays(const struct worker *worker)
{
    return worker->long_sleeps < LONG_SLEEPS || worker_sched(worker)->spin_ns >= DELIBERATE_SPIN;
}
