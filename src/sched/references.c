#include "sched/references.h"

#include "sched/sched.h"

/* Shared by all pools, because the last holder may touch nothing of its own pool afterwards. */
static ATOMIC(uint64_t) destroyers;

#define AWAITED UINT64_C(1)
#define REFERENCE UINT64_C(2)

void references_add(struct sched *sched)
{
    /* relaxed: the caller already keeps the pool alive, or is ordered before its destruction. */
    FETCH_ADD(sched->references.count, REFERENCE, RELAXED);
}

void references_drop(struct sched *sched)
{
    /* seq_cst: pairs with references_are_gone(), after which the pool is freed. */
    if (FETCH_SUB(sched->references.count, REFERENCE, SEQ_CST) == REFERENCE + AWAITED)
        parkers_notify(&destroyers);
}

bool references_are_gone(void *sched, struct parker *parker)
{
    struct references *references = &((struct sched *)sched)->references;
    parkers_register(&destroyers, parker);
    return FETCH_OR(references->count, AWAITED, SEQ_CST) < REFERENCE;
}

static uint64_t count_of(uint64_t outstanding, uint64_t kind)
{
    return kind == JOB_IN_HAND ? outstanding % JOB_DEFERRED : outstanding / JOB_DEFERRED;
}

/* seq_cst, all three: pair with each other and with the shutdown. Either a new job sees that, or
 * sched_try_end() sees the job. */

void references_add_job(struct sched *sched, uint64_t kind)
{
    FETCH_ADD(sched->references.outstanding, kind, SEQ_CST);
}

uint64_t references_drop_job(struct sched *sched, uint64_t kind)
{
    return count_of(FETCH_SUB(sched->references.outstanding, kind, SEQ_CST) - kind, kind);
}

uint64_t references_count_jobs(struct sched *sched, uint64_t kind)
{
    return count_of(LOAD(sched->references.outstanding, SEQ_CST), kind);
}
