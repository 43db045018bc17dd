/* references.h: how long a pool lasts.
 *
 * L1  A pool is freed only once nobody has a reference to it. Each worker and visitor has one, and
 *     so has a caller that might still be here when another thread sees that the pool is done
 *     with. Dropping it must be the holder's last touch. A producer's permit serves as one.
 * L2  A pool ends, which is earlier, once it is shut down and has neither a worker nor a job left.
 *     A job that is in no queue and on no worker is counted here, as outstanding.
 */
#pragma once

#include "sync/parking_lot.h"

struct sched;

/* Ready when zeroed. */
struct references {
    CACHE_ALIGNED ATOMIC(uint64_t) count;
    ATOMIC(uint64_t) outstanding; /* a sum of the following */
};

/* A job that a caller is running or cancelling. The pool is not idle meanwhile. */
#define JOB_IN_HAND UINT64_C(1)

/* A job that may come due later. */
#define JOB_DEFERRED (UINT64_C(1) << 28)

void references_add(struct sched *sched);
void references_drop(struct sched *sched);

/* Whether none is left, as a wait_check. */
bool references_are_gone(void *sched, struct parker *parker);

/* `kind` is JOB_IN_HAND or JOB_DEFERRED. The second returns how many of that kind are left, and
 * sched_try_end() must follow it. */
void references_add_job(struct sched *sched, uint64_t kind);
uint64_t references_drop_job(struct sched *sched, uint64_t kind);
uint64_t references_count_jobs(struct sched *sched, uint64_t kind);
