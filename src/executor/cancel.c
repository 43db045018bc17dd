/* cancel.c: what cancelling means for each kind of future. */
#include "executor/composite.h"
#include "executor/job.h"
#include "executor/promise.h"

bool skua_future_remove(skua_future *future)
{
    if (!future)
        return false;
    if (future_has_job(future))
        return job_cancel_if_waiting(future);
    if (future->kind == JOB_PROMISE)
        return promise_cancel(future);
    return future->kind == JOB_WHEN_ANY && !future_is_orphaned(future) && composite_cancel(future);
}

/* A when-all never settles ahead of its inputs (P9), so all that it can do is to pass this on. */
static bool cancel_inputs(skua_future *outermost)
{
    skua_future *stack = NULL;
    if (future_is_orphaned(outermost) || future_is_claimed(outermost) ||
        !composite_push_once(&stack, outermost))
        return false;
    for (skua_future *all; (all = composite_pop(&stack)); skua_future_release(all)) {
        uint32_t next = 0;
        for (skua_future *input; (input = composite_next_pending(all, &next));) {
            if (input->kind == JOB_WHEN_ALL)
                composite_push_once(&stack, input);
            else
                skua_future_cancel(input);
            skua_future_release(input);
        }
    }
    return skua_future_state(outermost) == SKUA_JOB_CANCELLED;
}

bool skua_future_cancel(skua_future *future)
{
    if (!future)
        return false;
    stop_raise(&future->stop); /* first: a periodic job that is running looks before it repeats */
    return future->kind == JOB_WHEN_ALL ? cancel_inputs(future) : skua_future_remove(future);
}
