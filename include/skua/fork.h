/** @file skua/fork.h
 * Fork/join: spawn a task, do other work, sync.
 *
 * These calls take a function and a pointer. For the smallest tasks, SKUA_TASK() in skua/typed.h is
 * faster. For hundreds of tasks from one spawner, a loop or a group is.
 */
#ifndef SKUA_FORK_H
#define SKUA_FORK_H

#include <skua/base.h>
#include <skua/port.h>

SKUA_BEGIN_

extern SKUA_API SKUA_THREAD_LOCAL_ skua_port_ skua_port_v1_;

/* The slow paths. A task is named by the address just after its slot. Being cold is hint enough for
 * the branches to them, and keeps a task small enough for GCC to inline it into itself. */
SKUA_API SKUA_COLD_ __attribute__((returns_nonnull)) skua_slot_ *skua_find_slot_(void);
SKUA_API SKUA_COLD_ skua_slot_ *skua_finish_spawn_(skua_slot_ *after);
SKUA_API SKUA_COLD_ const void *skua_finish_sync_(skua_slot_ *after);

/* Clang sets up a task's frame before its base case if an argument must survive one of those calls.
 * So it makes them through functions that keep every register. Before version 17, such a function
 * could lose its result. */
#if defined(__x86_64__) && defined(__clang__) && __clang_major__ >= 17
#define SKUA_SLOW_ static __attribute__((preserve_most, noinline, unused)) SKUA_COLD_
#else
#define SKUA_SLOW_ SKUA_INLINE_
#endif

SKUA_SLOW_ skua_slot_ *skua_slow_slot_(void)
{
    return skua_find_slot_();
}

/* The result is only `after` again, and compilers do better when they can see that this does not
 * change. */
SKUA_SLOW_ void skua_slow_push_(skua_slot_ *after)
{
    skua_finish_spawn_(after);
}

SKUA_SLOW_ const void *skua_slow_pop_(skua_slot_ *after)
{
    return skua_finish_sync_(after);
}

/* The slot whose payload the caller fills in before skua_push_(). */
SKUA_INLINE_ skua_slot_ *skua_next_slot_(void)
{
    skua_slot_ *place = skua_port_v1_.cursor;
    if (!place)
        place = skua_slow_slot_();
    return place;
}

SKUA_INLINE_ skua_slot_ *skua_push_(skua_slot_ *place, void (*run)(void *))
{
    skua_slot_ *after = place + 1;
    place->run = run;
    if (!skua_port_push_(&skua_port_v1_, after))
        skua_slow_push_(after);
    return after;
}

/* NULL if the caller is to run the task, or else the result that a thief left. */
SKUA_INLINE_ const void *skua_pop_(skua_slot_ *after)
{
    if (!skua_port_pop_(&skua_port_v1_, after))
        return skua_slow_pop_(after);
    return NULL;
}

typedef struct skua_call_ {
    void (*fn)(void *);
    void *arg;
} skua_call_;

SKUA_API void skua_run_call_(void *call);

/** A spawned task. It needs no set-up, and can be used again after its sync. */
typedef struct skua_task {
    skua_slot_ *after_;
    skua_call_ call_;
} skua_task;

/**
 * Call fn(arg) on this thread, at once. What it spawns goes to @p pool.
 *
 * Never refused: after shutdown, or without resources, the caller does the work alone. @p fn must
 * not be NULL.
 *
 * Threads: any, any number at once. Calls nest, on the same pool or on others.
 */
SKUA_API void skua_run(skua_pool *pool, void (*fn)(void *), void *arg);

/**
 * Let fn(arg) run in parallel with the caller, some time before skua_sync() of @p task returns.
 *
 * The task goes to the innermost pool that this thread is running in, or else to the default pool.
 * The function that spawns a task must sync it, exactly once. It may not start until then, so the
 * caller must not wait for it in any other way.
 *
 * Threads: any. Not async-signal-safe.
 * Ordering: the caller's earlier writes are visible to @p fn.
 */
SKUA_INLINE_ void skua_spawn(skua_task *task, void (*fn)(void *), void *arg)
{
    skua_slot_ *place = skua_next_slot_();
    __builtin_memcpy(place->payload + offsetof(skua_call_, fn), &fn, sizeof fn);
    __builtin_memcpy(place->payload + offsetof(skua_call_, arg), &arg, sizeof arg);
    task->after_ = skua_push_(place, skua_run_call_);
    task->call_.fn = fn;
    task->call_.arg = arg;
}

/**
 * Finish @p task: run it here if nobody has taken it, or else wait and help with its own subtasks.
 *
 * Tasks may be synced in any order. Newest first is the fastest.
 *
 * Threads: the one that spawned @p task.
 * Ordering: the task's writes are visible afterwards.
 */
SKUA_INLINE_ void skua_sync(skua_task *task)
{
    if (!skua_pop_(task->after_))
        task->call_.fn(task->call_.arg);
}

/**
 * Call a(a_arg) and b(b_arg), in parallel if a worker is free, and wait for both.
 *
 * @p a runs on this thread. Threads and ordering are those of skua_spawn() and skua_sync().
 */
SKUA_INLINE_ void skua_join(void (*a)(void *), void *a_arg, void (*b)(void *), void *b_arg)
{
    skua_task task;
    skua_spawn(&task, b, b_arg);
    a(a_arg);
    skua_sync(&task);
}

SKUA_END_

#endif
