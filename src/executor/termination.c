#include "executor/termination.h"

#include "os/guard.h"
#include "os/inlining.h"
#include "sched/workers/census.h"

#define TERMINATED UINT64_C(1)

static THREAD_LOCAL struct job_reference *innermost;

void job_reference_take(struct job_reference *reference, struct executor *executor)
{
    *reference = (struct job_reference){executor, innermost};
    innermost = reference;
    references_add(&executor->sched);
    references_add_job(&executor->sched, JOB_IN_HAND);
}

void job_reference_drop(struct job_reference *reference)
{
    struct sched *sched = &reference->executor->sched;
    innermost = reference->outer;
    if (references_drop_job(sched, JOB_IN_HAND) == 0) {
        wait_queue_notify(census_idle_waiters(sched));
        termination_check(reference->executor);
    }
    references_drop(sched);
}

NOT_INLINED void termination_check(struct executor *executor)
{
    if (!sched_try_end(&executor->sched))
        return;
    if (executor->hooks.terminated) {
        struct job_reference reference; /* so that the hook cannot wait for its own pool */
        job_reference_take(&reference, executor);
        GUARDED(executor->hooks.terminated(executor->hooks.arg));
        job_reference_drop(&reference);
    }
    /* seq_cst: pairs with termination_has_come(). */
    parkers_unpark(&executor->termination, EXCHANGE(executor->termination, TERMINATED, SEQ_CST));
}

bool termination_has_come(void *executor, struct parker *parker)
{
    return parkers_register(&((struct executor *)executor)->termination, parker) & TERMINATED;
}

bool termination_needs_caller(const struct executor *executor)
{
    const struct job_reference *reference = innermost;
    while (reference && reference->executor != executor)
        reference = reference->outer;
    return reference || thread_is_inside(&executor->sched);
}
