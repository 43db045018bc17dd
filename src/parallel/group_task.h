/* group_task.h: a group's task, which is a function and a copy of its argument. */
#pragma once

#include "parallel/report.h"
#include "parallel/task_set.h"

#include <stdalign.h>

#define COPIED_BYTES 32

struct argument {
    union {
        alignas(max_align_t) unsigned char bytes[COPIED_BYTES];
        void *pointer;
    };
};

enum argument_place {
    IN_BYTES,
    BORROWED,
    ALLOCATED
};

/* What a spawn was given. */
struct spawned {
    job_fn fn;
    void *arg;
    size_t size;
};

/* A group, as its tasks see it. */
struct task_group {
    struct task_set set;
    void (*release)(void *arg);
    const struct runner *created_under; /* its owner's innermost at the time, or NULL */
    skua_job failed_task;               /* written by whoever makes the outcome SKUA_FAILED */
    struct finished_tasks finished[REPORT_STRIPES];
};

static inline enum argument_place argument_place_for(size_t size)
{
    return size == 0 ? BORROWED : size <= COPIED_BYTES ? IN_BYTES : ALLOCATED;
}

/* False if memory has run out. */
static inline bool argument_copy(struct argument *copy, void *arg, size_t size)
{
    enum argument_place place = argument_place_for(size);
    copy->pointer = place == ALLOCATED ? malloc(size) : arg;
    if (size > 0 && !copy->pointer)
        return false;
    if (size > 0)
        memcpy(place == IN_BYTES ? copy->bytes : copy->pointer, arg, size);
    return true;
}

/* Run a task, unless the group has ended, and release it. */
static inline void task_run_on(struct task_group *group, job_fn fn, void *arg, bool is_copy)
{
    if (owned_team_try(&group->set.owned, fn, arg))
        group->failed_task = (skua_job){.fn = fn, .arg = is_copy ? NULL : arg};
    if (group->release)
        group->release(arg);
}

static inline void task_run(struct task_group *group, job_fn fn, struct argument *argument,
                            enum argument_place place)
{
    task_run_on(group, fn, place == IN_BYTES ? argument->bytes : argument->pointer,
                place != BORROWED);
    if (place == ALLOCATED)
        free(argument->pointer);
}

/* --- In a slot. The function takes the place of its `run`, and the place follows the bytes. --- */

_Static_assert(sizeof(struct argument) < SKUA_PAYLOAD_BYTES_, "an argument must fit in a slot");

static inline bool task_fill_slot(slot *task, struct spawned spawned)
{
    task->run = (void (*)(void *))(void (*)(void))spawned.fn;
    task->payload[sizeof(struct argument)] = (unsigned char)argument_place_for(spawned.size);
    return argument_copy((struct argument *)(void *)task->payload, spawned.arg, spawned.size);
}

static inline job_fn task_fn_in(const slot *task)
{
    return (job_fn)(void (*)(void))task->run;
}

static inline void task_run_slot(struct task_group *group, slot *task)
{
    task_run(group, task_fn_in(task), (struct argument *)(void *)task->payload,
             (enum argument_place)task->payload[sizeof(struct argument)]);
}
