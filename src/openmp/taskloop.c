/* taskloop.c: the taskloop construct, whose tasks the encountering thread makes in order. */
#include "openmp/abi.h"
#include "openmp/explicit_task.h"
#include "openmp/iterations.h"
#include "openmp/task_reduction.h"
#include "openmp/taskgroup.h"

/* Each task has `size` iterations, or as many as are left, and the first `longer` have one more. */
struct division {
    uint64_t size;
    uint64_t longer;
};

/* `clause` is the value of grainsize or num_tasks, or 0. */
static struct division divide(uint64_t count, unsigned flags, uint64_t clause, uint64_t members)
{
    uint64_t tasks = clause > 0 ? clause : members;
    if ((flags & TASKLOOP_GRAINSIZE) && clause > 0) {
        if (flags & TASKLOOP_STRICT)
            return (struct division){clause, 0};
        tasks = count > clause ? count / clause : 1;
    }
    return (struct division){count / tasks, count % tasks};
}

/* A task's data begin with them. */
static void set_bounds(void *data, bool is_ull, uint64_t start, uint64_t end)
{
    if (is_ull)
        memcpy(data, (unsigned long long[]){start, end}, 2 * sizeof(unsigned long long));
    else
        memcpy(data, (unsigned long[]){(unsigned long)start, (unsigned long)end}, 2 * sizeof(long));
}

/* The array's address follows the bounds. */
static struct reductions *reductions_in(void *data, bool is_ull)
{
    size_t offset = 2 * (is_ull ? sizeof(long long) : sizeof(long));
    return *(struct reductions **)(void *)((char *)data + offset);
}

static void make_tasks(struct member *member, const struct task_code *code, unsigned flags,
                       struct iterations loop, struct division division, bool is_ull)
{
    uint64_t start = loop.start;
    for (uint64_t made = 0, left = loop.count; left > 0 && !task_is_discarded(member); made++) {
        uint64_t size = division.size + (made < division.longer);
        size = size < left ? size : left;
        left -= size;
        uint64_t end = left > 0 ? start + size * loop.step : loop.end;
        struct task *task = task_make(member, code, flags);
        task_copy_argument(task, code);
        set_bounds(task->tied.arg, is_ull, start, end);
        task_launch(member, task, task_should_defer(member, flags & TASKLOOP_IF));
        start = end;
    }
}

static void run_taskloop(const struct task_code *code, unsigned flags, uint64_t clause,
                         struct iterations loop, bool is_ull)
{
    struct member *member = member_current();
    if (!(flags & TASKLOOP_NOGROUP))
        taskgroup_begin(member);
    if ((flags & TASKLOOP_REDUCTION) && loop.count > 0)
        reductions_register(member, reductions_in(code->data, is_ull));
    else if (flags & TASKLOOP_REDUCTION)
        reductions_in(code->data, is_ull)->copies = NULL;
    make_tasks(member, code, flags, loop, divide(loop.count, flags, clause, member->size), is_ull);
    if (!(flags & TASKLOOP_NOGROUP))
        taskgroup_end(member);
}

EXPORTED void GOMP_taskloop(void (*fn)(void *), void *data, void (*copy)(void *, void *), long size,
                            long alignment, unsigned flags, unsigned long clause, int priority,
                            long start, long end, long step)
{
    (void)priority;
    run_taskloop(&(struct task_code){fn, data, copy, (size_t)size, (size_t)alignment}, flags,
                 clause, signed_iterations(start, end, step), false);
}

EXPORTED void GOMP_taskloop_ull(void (*fn)(void *), void *data, void (*copy)(void *, void *),
                                long size, long alignment, unsigned flags, unsigned long clause,
                                int priority, uint64_t start, uint64_t end, uint64_t step)
{
    (void)priority;
    run_taskloop(&(struct task_code){fn, data, copy, (size_t)size, (size_t)alignment}, flags,
                 clause, unsigned_iterations(flags & TASKLOOP_UP, start, end, step), true);
}
