#include "openmp/taskgroup.h"

#include "openmp/abi.h"
#include "openmp/explicit_task.h"
#include "openmp/region.h"

struct taskgroup *taskgroup_begin(struct member *member)
{
    struct taskgroup *group = member->tasks.unused_groups;
    if (!group)
        group = lines_or_die(1, sizeof *group);
    member->tasks.unused_groups = group->next_unused;
    group->reductions = NULL;
    group->is_for_workshare = false;
    STORE(group->is_cancelled, false, RELAXED); /* relaxed: its tasks publish it */
    tied_open_group(&member->tasks.runner, &member->task->tied, &group->tied);
    return group;
}

void taskgroup_end(struct member *member)
{
    struct taskgroup *group = taskgroup_innermost(member);
    tied_close_group(&member->tasks.runner, &member->task->tied, task_call);
    group->next_unused = member->tasks.unused_groups;
    member->tasks.unused_groups = group;
}

EXPORTED void GOMP_taskgroup_start(void)
{
    taskgroup_begin(member_current());
}

EXPORTED void GOMP_taskgroup_end(void)
{
    taskgroup_end(this_member);
}

/* --- Cancellation. seq_cst, as the specification has it flush. --- */

void tasks_cancel_group(struct member *member)
{
    struct taskgroup *group = taskgroup_innermost(member);
    while (group->is_for_workshare)
        group = taskgroup_outer(group);
    if (taskgroup_outer(group))
        STORE(group->is_cancelled, true, SEQ_CST);
}

bool tasks_are_cancelled(struct member *member)
{
    struct taskgroup *group = taskgroup_innermost(member);
    while (group && !LOAD(group->is_cancelled, SEQ_CST))
        group = taskgroup_outer(group);
    return group || region_is_cancelled(member->region);
}

void tasks_leave_groups(struct member *member)
{
    while (taskgroup_innermost(member) != &member->tasks.outermost)
        taskgroup_end(member);
}
