/* meter.h: timing the jobs of one worker.
 *
 * Only that worker writes a meter, and any thread may read it. relaxed throughout.
 */
#ifndef SKUA_OBSERVE_METER_H
#define SKUA_OBSERVE_METER_H

#include "observe/histogram.h"
#include "os/usage.h"
#include "sched/sched.h"

/* Ready when zeroed. */
struct meter {
    struct histogram queue_time;
    struct histogram run_time;
    ATOMIC(uint64_t) sampled_jobs;
    ATOMIC(uint64_t) compute_ns;
    ATOMIC(uint64_t) cpu_wait_ns;
    ATOMIC(uint64_t) blocked_ns;
    int64_t next_sample;
};

/* Call run(worker, job), and return the time at which it ended. */
int64_t meter_run(struct meter *meter, void (*run)(struct thread_context *, struct item),
                  struct thread_context *worker, struct item job);

void meter_add(struct meter *sum, struct meter *part);

skua_usage meter_usage(struct meter *meter);

/* Where one job's time went. It counts no job if the readings cannot tell. */
skua_usage meter_split(struct usage before, struct usage after);

#endif
