/* group_runner.h: one thread's stretch of running a group's tasks, plain and ordered. */
#pragma once

#include "os/thread_local.h"
#include "parallel/ordered_task.h"

struct runner {
    struct ready_nodes ready;
    struct task_group *group;
    struct runner *outer; /* on this thread's stack, of any group */
    const void *seal;     /* of the frame that its tasks begin in */
    bool may_wait;        /* for ordered tasks, as none is waiting for what it runs now */
    uint64_t tasks;
    struct report report;
};

extern THREAD_LOCAL struct runner *innermost_runner;

/* The participant of this thread, if it has one, or else NULL. */
static inline struct participant *runner_participant_in(struct task_group *group)
{
    if (innermost_runner && innermost_runner->group == group)
        return innermost_runner->ready.participant;
    return owned_team_is_callers(&group->set.owned) ? &group->set.circle.first : NULL;
}

/* Whether no ordered task of `group` can be waiting for the caller, as far as Skua can see. */
bool runner_caller_may_wait(struct task_group *group);

/* The team's work. */
void runner_work(struct participant *participant);

/* Call fn(runner, arg) under the group's environment, from a spawn. */
void runner_enter(struct participant *participant, bool may_wait,
                  void (*fn)(struct runner *, void *), void *arg);

/* Run one task, from a spawn. False if there is none to be had. */
bool runner_step(struct runner *runner);

/* Run a `struct spawned` that has no record, on a copy of its argument if memory allows. */
void runner_run_now(struct runner *runner, void *task);

/* Add what it has finished to the group's `finished`. */
void runner_report(struct runner *runner);
