/* meter.h: timing the jobs of one worker.
 *
 * Only that worker writes a meter, and any thread may read it, with relaxed loads. A meter passes
 * from worker to worker with its counts, and lasts as long as the pool.
 */
#pragma once

#include "executor/job.h"
#include "observe/histogram.h"
#include "os/usage.h"

/* Ready when zeroed. */
struct meter {
    struct histogram queue_time;
    struct histogram run_time;
    ATOMIC(uint64_t) sampled_jobs;
    ATOMIC(uint64_t) compute_ns;
    ATOMIC(uint64_t) cpu_wait_ns;
    ATOMIC(uint64_t) blocked_ns;
    int64_t next_sample;
    ATOMIC(bool) is_vacant;
    struct meter *next;
};

/* Those of one pool. Empty when zeroed. */
struct meters {
    ATOMIC(struct meter *) first;
};

/* A vacant meter or a new one. NULL if memory has run out. */
struct meter *meters_take(struct meters *meters);
void meters_give_back(struct meter *meter);

/* Add what all workers, past and present, have measured. */
void meters_add(struct meter *sum, struct meters *meters);

void meters_destroy(struct meters *meters);

/* job_run_on_worker(), which returns the time at which it ended. */
int64_t meter_run(struct meter *meter, struct worker *worker, struct item job);

skua_usage meter_usage(struct meter *meter);

/* Where one job's time went. It counts no job if the readings cannot tell. */
skua_usage meter_split(struct usage before, struct usage after);
