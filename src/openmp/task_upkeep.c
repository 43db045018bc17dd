/* task_upkeep.c: setting up and clearing away what a region and its members keep for tasks. */
#include "openmp/task_reduction.h"
#include "openmp/taskgroup.h"

void tasks_leave_groups(struct member *member)
{
    while (taskgroup_innermost(member) != &member->tasks.outermost)
        taskgroup_end(member);
}

/* relaxed: a barrier has ordered the links. */
void tasks_free_copies(struct region *region, const struct shared_copies *kept)
{
    ATOMIC(struct shared_copies *) *link = &region->tasks.copies;
    for (struct shared_copies *copies; (copies = LOAD(*link, RELAXED)) != kept;) {
        if (kept && !copies->has_ended) {
            link = &copies->next;
            continue;
        }
        STORE(*link, LOAD(copies->next, RELAXED), RELAXED);
        free(copies);
    }
}

static void call_task(struct tied_runner *runner, struct tied_task *task)
{
    task_call(runner, task);
}

void tasks_add_member(struct member *member)
{
    struct member_tasks *tasks = &member->tasks;
    tied_join(&tasks->runner, &member->region->tasks.circle, call_task,
              ARGUMENT_OFFSET + ARGUMENT_ROOM);
    tied_init_root(&tasks->runner, &member->implicit.tied, &tasks->outermost.tied);
}

void tasks_destroy(struct region *region)
{
    tasks_end_region(region);
    for (size_t i = 0; i < region->capacity; i++) {
        struct member_tasks *tasks = &region->members[i]->tasks;
        for (struct taskgroup *group = tasks->unused_groups, *next; group; group = next) {
            next = group->next_unused;
            free(group);
        }
        for (struct task *task = tasks->with_annex; task; task = task->next_with_annex)
            free(task->annex);
        tied_destroy(&tasks->runner);
    }
}
