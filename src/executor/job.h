/* job.h: running a claimed job, and the one path by which every job ends. */
#ifndef SKUA_EXECUTOR_JOB_H
#define SKUA_EXECUTOR_JOB_H

#include "executor/executor.h"
#include "executor/future.h"

/* future_create(), for a job of this pool. */
skua_future *job_record(struct executor *executor, const skua_job *job, size_t size,
                        bool with_handle);

void job_run_on_worker(struct lane *worker, struct item item);

enum runner {
    RUN_BY_WAITER, /* in the pool's stead, with the hooks */
    RUN_BY_CALLER  /* under SKUA_CALLER_RUNS, without them */
};

/* Run it on this thread, in the pool, under its own stop request. In an errand, like the rest. */
void job_run_here(struct executor *executor, struct item item, enum runner runner);

/* End it without running it: count it, release it and settle it. */
void job_end(struct executor *executor, struct item item, skua_job_state outcome, int code);

/* The same, as cancelled, but with receive() in the place of its release callback. */
void job_hand_back(struct executor *executor, struct item item,
                   void (*receive)(const skua_job *job, void *arg), void *arg);

/* Cancel the oldest waiting job that is just this function and argument. */
bool job_remove(struct executor *executor, struct item item);

/* Whether the job of `future` is waiting in a pool that this thread is running in, and the caller
 * has not been asked to stop. */
bool job_can_run_here(skua_future *future);

/* Run it now, if so. */
bool job_run_if_waiting(skua_future *future);

#endif
