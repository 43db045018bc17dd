/* task.h: what the other constructs need of tasks. */
#pragma once

#include "openmp/member.h"
#include "parallel/tied/tied_task.h"

/* --- A region --- */

/* On the leader, once, for a member that is zeroed but for its region. */
void tasks_add_member(struct member *member);

/* On the member's own thread, once it has its `thread`. */
static inline void tasks_begin_implicit(struct member *member)
{
    tied_begin_call(&member->tasks.runner, member->thread, member->region->facts.level > 0);
    member->tasks.copies = NULL;
}

/* Before a member arrives at a barrier: run tasks until all that descend from its own have ended.
 */
static inline void tasks_drain(struct member *member)
{
    tied_drain(&member->tasks.runner, &member->implicit.tied);
}

/* A gang's help(), for a member that has arrived. */
static inline void tasks_help(struct member *member)
{
    tied_help(&member->tasks.runner);
}

/* A member of a cancelled region may have jumped out of its taskgroups. */
void tasks_leave_groups(struct member *member);

/* Free the copies of task reductions that are older than `kept`, once no member can need them. */
void tasks_free_copies(struct region *region, const struct shared_copies *kept);

/* On the leader, once all members have finished. */
static inline void tasks_end_region(struct region *region)
{
    if (LOAD(region->tasks.copies, RELAXED)) /* relaxed: the end of the call orders it */
        tasks_free_copies(region, NULL);
}

/* Free what they have. No region is running. */
void tasks_destroy(struct region *region);

/* --- The other constructs --- */

/* Cancel the innermost taskgroup of the task that `member` is running, if it is in one. */
void tasks_cancel_group(struct member *member);

/* Whether that task's taskgroup has been cancelled, or one around it, or else its region. */
bool tasks_are_cancelled(struct member *member);

/* Each member, as it begins a worksharing construct, with the compiler's array of task reductions.
 * It needs no shared memory and never waits. GOMP_workshare_task_reduction_unregister() ends it. */
void tasks_begin_workshare_reductions(struct member *member, uintptr_t *array);

/* Have a task call fn() on a copy of `data`, after the siblings that the compiler's array `depend`
 * names. That may be NULL. Unless it `may_defer`, the task has ended when this returns. */
void tasks_create(void (*fn)(void *), void *data, size_t size, size_t alignment, void **depend,
                  bool may_defer);
