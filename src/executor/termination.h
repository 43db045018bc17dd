/* termination.h: the end of a pool, and what a caller that has a job in hand does to put it off. */
#pragma once

#include "executor/executor.h"

/* A reference to a pool (L1), held by a thread that runs or cancels one of its jobs outside the
 * queue and the workers. The pool is not idle, and does not end, until it is dropped. */
struct job_reference {
    struct executor *executor;
    struct job_reference *outer; /* on the same stack */
};

void job_reference_take(struct job_reference *reference, struct executor *executor);
void job_reference_drop(struct job_reference *reference);

/* Terminate the pool if it has just ended (L2). */
void termination_check(struct executor *executor);

/* Whether it has terminated, as a wait_check. */
bool termination_has_come(void *executor, struct parker *parker);

/* Whether the pool would wait for this very thread. */
bool termination_needs_caller(const struct executor *executor);
