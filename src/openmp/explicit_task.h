/* explicit_task.h: making and calling an explicit task, which is a tied one whatever it asks for.
 */
#pragma once

#include "openmp/fatal.h"
#include "openmp/task.h"

/* The compiler's flags. Those for untied, mergeable and priority only allow or hint. */
enum {
    TASK_FINAL = 2,
    TASK_DEPEND = 8,
    TASKLOOP_UP = 256,
    TASKLOOP_GRAINSIZE = 512,
    TASKLOOP_IF = 1024,
    TASKLOOP_NOGROUP = 2048,
    TASKLOOP_REDUCTION = 4096,
    TASK_DETACH = 8192,
    TASKLOOP_STRICT = 16384
};

#define ARGUMENT_OFFSET ((sizeof(struct task) + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE)
#define ARGUMENT_ROOM ((size_t)2 * CACHE_LINE)

/* A task's body, and its data as they lie in the frame of its maker. */
struct task_code {
    void (*fn)(void *);
    void *data;
    void (*copy)(void *to, void *from); /* NULL if the bytes will do */
    size_t size;
    size_t alignment;
};

static inline struct task *task_of(struct tied_task *tied)
{
    return CONTAINER_OF(tied, struct task, tied);
}

/* Its argument is the maker's own, which will do only if it runs at once. */
static inline struct task *task_make(struct member *member, const struct task_code *code,
                                     unsigned flags)
{
    struct task *parent = member->task;
    struct tied_task *tied = tied_make(&member->tasks.runner, &parent->tied, code->fn);
    if (!tied)
        fatal("out of memory, for a task");
    struct task *task = task_of(tied);
    tied->arg = code->data;
    task->is_final = parent->is_final | ((flags & TASK_FINAL) != 0);
    task->must_run = task->owns_argument = false;
    task->icvs = parent->icvs;
    return task;
}

void task_copy_argument_slowly(struct task *task, const struct task_code *code);

/* Whether a few whole words are all that there is to copy, which is quicker than a call. */
static inline bool task_code_is_words(const struct task_code *code)
{
    return !code->copy && code->size <= ARGUMENT_ROOM && code->alignment <= CACHE_LINE &&
           code->size % sizeof(uint32_t) == 0;
}

static inline void task_copy_words(struct task *task, const struct task_code *code)
{
    char *room = (char *)task + ARGUMENT_OFFSET;
    const char *data = code->data;
    task->tied.arg = room;
    size_t offset = 0;
    for (uint64_t word; offset + sizeof word <= code->size; offset += sizeof word) {
        memcpy(&word, data + offset, sizeof word);
        __asm__("" : "+r"(word)); /* or the compiler makes the loop a call again */
        memcpy(room + offset, &word, sizeof word);
    }
    if (offset < code->size)
        memcpy(room + offset, data + offset, sizeof(uint32_t));
}

static inline void task_copy_argument(struct task *task, const struct task_code *code)
{
    if (task_code_is_words(code))
        task_copy_words(task, code);
    else
        task_copy_argument_slowly(task, code);
}

/* The runner's tied_call_fn. */
static ALWAYS_INLINED void task_call(struct tied_runner *runner, struct tied_task *tied)
{
    struct member *member = CONTAINER_OF(runner, struct member, tasks.runner);
    struct task *task = task_of(tied);
    struct task *outer = member->task;
    member->task = task;
    if (__builtin_expect(!settings.has_cancellation, 1) || task->must_run ||
        !tasks_are_cancelled(member))
        tied->fn(tied->arg);
    member->task = outer;
    if (__builtin_expect(task->owns_argument, 0))
        free(tied->arg);
}

/* Whether a task that waits for no sibling is to be deferred. */
static inline bool task_should_defer(struct member *member, bool may_defer)
{
    struct task *parent = member->task;
    return may_defer && !parent->is_final &&
           tied_should_defer(&member->tasks.runner, &parent->tied);
}

static ALWAYS_INLINED void task_launch(struct member *member, struct task *task, bool is_deferred)
{
    if (is_deferred)
        tied_defer(&member->tasks.runner, &member->task->tied, &task->tied);
    else
        tied_run_at_once(&member->tasks.runner, &member->task->tied, &task->tied, task_call);
}

/* Whether it need not be made at all. */
static inline bool task_is_discarded(struct member *member)
{
    return settings.has_cancellation && tasks_are_cancelled(member);
}
