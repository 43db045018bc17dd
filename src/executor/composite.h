/* composite.h: a when-all or a when-any, which is a continuation of each of its inputs.
 *
 * F5  It is claimed once (F1): by the last input of a when-all to arrive, the first of a when-any,
 *     a cancel, or the release of its last handle. The claimer leaves the inputs that have not
 *     arrived, releases all of them, and settles it.
 * F6  Each input is counted once: by its continuation, as that one's last touch, or by the claimer
 *     that has removed it. Whoever completes the count gives up the record's entry (F3).
 * F7  Its creator has the claim until every continuation is in place, and then sees to what has
 *     arrived meanwhile.
 * F8  Others read the inputs only while it is unclaimed, under a hazard that the claimer waits out.
 *
 * Whatever may set off another composite is called as a continuation, so the stack stays bounded.
 */
#pragma once

#include "executor/future.h"

static inline bool future_is_composite(const skua_future *future)
{
    return future->kind == JOB_WHEN_ALL || future->kind == JOB_WHEN_ANY;
}

/* A handle of the first pending input from `*next` on, which is moved past it. NULL if there is
 * none, or the composite is on its way to settling. */
skua_future *composite_next_pending(skua_future *future, uint32_t *next);

/* Settle it as cancelled, unless it has been claimed. */
bool composite_cancel(skua_future *future);

/* Mark a when-all as cancelled. True for the first cancel, which alone may put it on a stack. */
bool composite_note_cancel(skua_future *future);

/* A stack of handles that needs no memory, and starts as NULL. */
void composite_push(skua_future **stack, skua_future *future);
skua_future *composite_pop(skua_future **stack);
