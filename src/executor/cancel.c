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

/* Call cancel() for each pending input but the when-alls, of which the new ones go on `stack`. */
static void pass_on(skua_future *all, bool (*cancel)(skua_future *), skua_future **stack)
{
    uint32_t next = 0;
    for (skua_future *input; (input = composite_next_pending(all, &next));) {
        if (input->kind != JOB_WHEN_ALL)
            cancel(input);
        else if (composite_note_cancel(input))
            composite_push(stack, future_retain(input));
        skua_future_release(input);
    }
}

/* A when-all never settles ahead of its inputs (P9), so all that it can do is to pass this on. The
 * waiting jobs go first, or a running one that stops would free its worker for them. */
static bool cancel_inputs(skua_future *outermost)
{
    if (future_is_orphaned(outermost) || future_is_claimed(outermost) ||
        !composite_note_cancel(outermost))
        return false;
    skua_future *to_remove = NULL;
    skua_future *to_stop = NULL;
    composite_push(&to_remove, future_retain(outermost));
    for (skua_future *all; (all = composite_pop(&to_remove)); composite_push(&to_stop, all))
        pass_on(all, skua_future_remove, &to_remove);
    for (skua_future *all; (all = composite_pop(&to_stop)); skua_future_release(all))
        pass_on(all, skua_future_cancel, &to_stop);
    return skua_future_state(outermost) == SKUA_JOB_CANCELLED;
}

bool skua_future_cancel(skua_future *future)
{
    if (!future)
        return false;
    stop_raise(&future->stop); /* first: a periodic job that is running looks before it repeats */
    return future->kind == JOB_WHEN_ALL ? cancel_inputs(future) : skua_future_remove(future);
}
