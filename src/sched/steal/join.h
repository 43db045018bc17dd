/* join.h: waiting for a stolen task or a team, and helping with nothing else meanwhile. */
#pragma once

#include "sched/thread_context.h"

/* Until a task that was spawned in `scope`, and has been stolen, is done. */
void join_task(struct thread_context *context, slot *task, const struct scope *scope);

/* Until the team is finished, and then true; or until it wants help again or `deadline` comes. */
bool join_team(struct team *team, int64_t deadline);

/* Until is_over(arg), or `deadline`. It must load with seq_cst, and whoever makes
 * it true must store with seq_cst and then call join_wake_owner(). */
void join_team_until(struct team *team, bool (*is_over)(void *), void *arg, int64_t deadline);

static inline void join_wake_owner(struct team *team)
{
    victim_wake(team->scope.waiter, team);
}
