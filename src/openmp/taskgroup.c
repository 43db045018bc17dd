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

EXPORTED void GOMP_taskgroup_start(void)
{
    taskgroup_begin(member_current());
}

EXPORTED void GOMP_taskgroup_end(void)
{
    taskgroup_end(this_member);
}
