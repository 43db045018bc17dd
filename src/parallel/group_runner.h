/* group_runner.h: one thread's stretch of running a group's tasks, plain and ordered. */
#pragma once

#include "os/thread_local.h"
#include "parallel/ordered_task.h"

struct runner {
    struct ready_nodes ready;
    struct task_group *group;
    struct runner *outer; /* on this thread's stack, of any group */
    bool is_in_ordered_task;
    uint64_t tasks;

    /* Ordered tasks that it has finished, and not yet reported */
    struct node *newest;
    struct node *oldest;
    unsigned unreported;
    int64_t work_ns;
};

extern THREAD_LOCAL struct runner *innermost_runner;

/* The participant of this thread, if it has one, or else NULL. */
static inline struct participant *runner_participant_in(struct task_group *group)
{
    if (innermost_runner && innermost_runner->group == group)
        return innermost_runner->ready.participant;
    return owned_team_is_callers(&group->set.owned) ? &group->set.owners_participant : NULL;
}

/* The team's work. */
void runner_work(struct participant *participant);

/* Call fn(runner, arg) under the group's environment, from a spawn. */
void runner_enter(struct participant *participant, void (*fn)(struct runner *, void *), void *arg);

/* Run one task, from a spawn. False if there is none to be had. */
bool runner_step(struct runner *runner);

/* Run a task that has no record, on a copy of its argument if memory allows. */
void runner_run_now(struct runner *runner, struct spawned spawned);

/* Add what it has finished to the group's `finished`. */
void runner_report(struct runner *runner);
