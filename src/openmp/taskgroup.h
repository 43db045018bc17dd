/* taskgroup.h: the taskgroups of the task that a member is running. */
#pragma once

#include "openmp/explicit_task.h"
#include "openmp/task.h"

static inline struct taskgroup *taskgroup_of(struct tied_group *tied)
{
    return (struct taskgroup *)(void *)tied; /* which comes first, and may be NULL */
}

static inline struct taskgroup *taskgroup_innermost(const struct member *member)
{
    return taskgroup_of(tied_group_of(&member->task->tied));
}

static inline struct taskgroup *taskgroup_outer(const struct taskgroup *group)
{
    return taskgroup_of(tied_outer_group(&group->tied));
}

struct taskgroup *taskgroup_begin(struct member *member);

static inline void taskgroup_end(struct member *member)
{
    struct taskgroup *group = taskgroup_innermost(member);
    tied_close_group(&member->tasks.runner, &member->task->tied, task_call);
    group->next_unused = member->tasks.unused_groups;
    member->tasks.unused_groups = group;
}
