/* task_cancel.c: cancelling a taskgroup. seq_cst, as the specification has it flush. */
#include "openmp/region.h"
#include "openmp/taskgroup.h"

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
