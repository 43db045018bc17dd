/** @file skua/group.h
 * Groups: any number of tasks, spawned from anywhere, with one wait for them all.
 *
 * An ordered task also says which data it uses, and runs after the earlier ones that conflict.
 */
#ifndef SKUA_GROUP_H
#define SKUA_GROUP_H

#include <skua/base.h>

SKUA_BEGIN_

/** A set of tasks that are waited for, and cancelled, together. */
typedef struct skua_group skua_group;

/**
 * Create a group whose tasks run in @p pool, and store it in @p group.
 *
 * If @p release is not NULL, it is called once with the argument of every task, after the task or
 * instead of it. The caller counts as running in the pool until it destroys the group, which it
 * must do before the task, body or job that it is in returns, or its thread ends.
 *
 * Threads: any.
 *
 * @retval SKUA_OK           The group is ready.
 * @retval SKUA_INVALID      @p group is NULL.
 * @retval SKUA_NO_RESOURCES There is not enough memory. NULL is stored.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_group_create(skua_group **group, skua_pool *pool,
                                                       void (*release)(void *arg));

/**
 * Add a task to @p group. Nobody syncs it, and it may outlive the task that spawned it.
 *
 * @p fn is given a copy of the @p size bytes at @p arg, aligned for any standard type and valid
 * until it and the release callback have returned. Up to 32 bytes need no allocation. If @p size is
 * 0 it is given @p arg itself. It returns 0, or a failure code, which cancels the group. If memory
 * has run out, it runs here and now, on @p arg itself. @p group and @p fn must not be NULL.
 *
 * Threads: work inside the group, at any time; any other thread, if it returns before a wait
 * begins.
 * Ordering: the caller's earlier writes are visible to @p fn.
 */
SKUA_API void skua_group_spawn(skua_group *group, int (*fn)(void *arg), void *arg, size_t size);

/** What a task does with the data that a key stands for. */
typedef enum skua_access_mode {
    SKUA_READS,  /**< It may run beside others that read. */
    SKUA_WRITES, /**< It may read too. It runs alone, after all earlier ones. */
    SKUA_UPDATES /**< It runs alone, but in any order with the updates spawned next to it. */
} skua_access_mode;

/** A key is compared and never read, so any address can stand for any data. */
typedef struct skua_access {
    const void *key;
    skua_access_mode mode;
} skua_access;

/**
 * Add a task to @p group that runs after the earlier ones whose accesses conflict with its own.
 *
 * It is skua_group_spawn(), with the result of running such tasks in the order of their spawns. Two
 * accesses conflict if they have the same key, unless both read or both update. A task that lists
 * a key with two modes writes it. The @p count accesses are copied.
 *
 * The call may run tasks of the group, this one included: it does so when it is thousands of tasks
 * ahead, and while they have been too brief to hand over. So the caller must hold no lock that a
 * task takes, and no task may wait for the caller.
 *
 * If memory has run out, it waits for the earlier tasks and then runs this one. Inside an ordered
 * task, or work that a task of the group has forked, it may be unable to wait. It then ends the
 * group with SKUA_NO_RESOURCES instead.
 *
 * Threads: as skua_group_spawn(). Spawns that overlap in time take effect in either order.
 * Ordering: the writes of the caller and of the tasks that it follows are visible to @p fn.
 */
SKUA_API void skua_group_spawn_ordered(skua_group *group, int (*fn)(void *arg), void *arg,
                                       size_t size, const skua_access *accesses, size_t count);

/**
 * Call skua_group_spawn_ordered() on a copy of @p value, with the accesses that follow it.
 *
 *     SKUA_SPAWN_ORDERED(group, add, pair, {pair.from, SKUA_READS}, {pair.to, SKUA_WRITES});
 *
 * @p value is a variable, or in C a compound literal in parentheses.
 */
#define SKUA_SPAWN_ORDERED(group, fn, value, ...)                                    \
    do {                                                                             \
        const skua_access skua_accesses_[] = {__VA_ARGS__};                          \
        skua_group_spawn_ordered(group, fn, &(value), sizeof(value), skua_accesses_, \
                                 sizeof skua_accesses_ / sizeof *skua_accesses_);    \
    } while (0)

/**
 * Skip every task of @p group that has not started, now or later, and make skua_stop_requested()
 * true in those that are running. Does nothing if it is NULL.
 *
 * Threads: any, until the group is destroyed.
 */
SKUA_API void skua_group_cancel(skua_group *group);

/**
 * Help with the tasks of @p group until none is left. More may be spawned afterwards.
 *
 * Threads: the group's creator, and not from inside the group.
 * Ordering: the writes of every task are visible afterwards.
 *
 * @param code If not NULL, receives the failure code, or 0.
 *
 * @retval SKUA_OK        Every task ran and returned 0.
 * @retval SKUA_FAILED    A task failed, before any other did and before any cancel.
 * @retval SKUA_CANCELLED skua_group_cancel() came first.
 * @retval SKUA_NO_RESOURCES An ordered spawn had no memory, and could not wait.
 * @retval SKUA_SHUTDOWN  The group belongs to the parent of this forked process. Here a spawn only
 *                        releases its argument, and a cancel or a destroy does nothing.
 * @retval SKUA_INVALID   @p group is NULL, or another thread created it.
 * @retval SKUA_DEADLOCK  The caller is inside the group.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_group_wait(skua_group *group, int *code);

/**
 * Wait for the tasks of @p group, if any are left, and free it. Does nothing if it is NULL.
 *
 * A failure that no wait has reported goes to the pool's `on_failure` hook, as a job with the
 * task's function, and its argument unless that was copied.
 *
 * Threads: as skua_group_wait().
 */
SKUA_API void skua_group_destroy(skua_group *group);

SKUA_END_

#endif
