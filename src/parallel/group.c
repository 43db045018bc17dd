#include "parallel/group.h"

#include "os/guard.h"
#include "os/inlining.h"
#include "parallel/dataflow.h"

#include <assert.h>

struct skua_group {
    struct dataflow flow;
};

static struct task_set *set_of(skua_group *group)
{
    return &group->flow.group.set;
}

static struct owned_team *owned_of(skua_group *group)
{
    return &set_of(group)->owned;
}

skua_group *group_create(struct sched *sched, void (*release)(void *arg), struct failure_sink sink)
{
    skua_group *group = memory_lines(sizeof *group);
    if (!group || !task_set_open(set_of(group), sched, "group", runner_work, sink)) {
        free(group);
        return NULL;
    }
    task_set_inherit(set_of(group));
    group->flow.group.release = release;
    group->flow.group.created_under = innermost_runner;
    dataflow_init(&group->flow);
    return group;
}

/* In a forked child, a task of the parent's group is only released. */
static bool releases_only(skua_group *group, void *arg)
{
    bool is_inherited = owned_team_is_inherited(owned_of(group));
    if (is_inherited && group->flow.group.release)
        GUARDED(group->flow.group.release(arg));
    return is_inherited;
}

NOT_INLINED static void run_here(struct participant *participant, void *task)
{
    struct task_group *group = CONTAINER_OF(task_set_of(participant), struct task_group, set);
    runner_enter(participant, runner_caller_may_wait(group), runner_run_now, task);
}

/* If memory has run out, the task runs here. */
static inline void push_task(struct participant *participant, void *task)
{
    slot *free_slot = participant_next_slot(participant);
    if (free_slot && task_fill_slot(free_slot, *(struct spawned *)task))
        participant_push(participant, free_slot);
    else
        run_here(participant, task);
}

void skua_group_spawn(skua_group *group, int (*fn)(void *arg), void *arg, size_t size)
{
    assert(group && fn && "skua_group_spawn: group or fn is NULL");
    if (releases_only(group, arg))
        return;
    struct spawned task = {fn, arg, size};
    struct participant *participant = runner_participant_in(&group->flow.group);
    if (participant)
        push_task(participant, &task);
    else
        task_set_borrow(set_of(group), push_task, &task);
}

void skua_group_spawn_ordered(skua_group *group, int (*fn)(void *arg), void *arg, size_t size,
                              const skua_access *accesses, size_t count)
{
    assert(group && fn && (accesses || count == 0) &&
           "skua_group_spawn_ordered: group, fn or accesses is NULL");
    if (!releases_only(group, arg))
        dataflow_spawn(&group->flow, &(struct ordered_spawn){{fn, arg, size}, accesses, count});
}

void skua_group_cancel(skua_group *group)
{
    if (group && !owned_team_is_inherited(owned_of(group)))
        owned_team_end(owned_of(group), SKUA_CANCELLED, 0);
}

/* Run and await the tasks that are left. SKUA_OK, or why the caller may not. */
static skua_status finish(skua_group *group)
{
    skua_status status = owned_team_begin_call(owned_of(group));
    if (status == SKUA_OK) {
        GUARDED(task_set_finish(set_of(group)));
        dataflow_rest(&group->flow);
        owned_of(group)->is_in_call = false;
    }
    return status;
}

skua_status skua_group_wait(skua_group *group, int *code)
{
    if (code)
        *code = 0;
    skua_status status = group ? finish(group) : SKUA_INVALID;
    return status == SKUA_OK ? owned_team_read_outcome(owned_of(group), code) : status;
}

static void destroy(skua_group *group)
{
    skua_status status = finish(group);
    assert(status == SKUA_OK &&
           "skua_group_destroy: only the creator may, and not from inside the group");
    (void)status;
    task_set_bequeath(set_of(group));
    owned_team_close(owned_of(group), &group->flow.group.failed_task);
    task_set_destroy(set_of(group));
    dataflow_destroy(&group->flow);
    free(group);
}

void skua_group_destroy(skua_group *group)
{
    if (group && !owned_team_is_inherited(owned_of(group)))
        GUARDED(destroy(group));
}
