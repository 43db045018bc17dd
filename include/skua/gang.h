/** @file skua/gang.h
 * Threads that are sure to run at once, and a call on every worker.
 *
 * The pieces of a loop may run one after another, so they must not wait for each other. The members
 * of a gang may: each has a thread of its own. That costs the balancing which a loop gives, so use
 * a gang only for code that needs it.
 */
#ifndef SKUA_GANG_H
#define SKUA_GANG_H

#include <skua/base.h>

SKUA_BEGIN_

/** One member's handle on its gang. It is valid until that member's function returns. */
typedef struct skua_gang skua_gang;

/**
 * Call fn(gang, member, arg) on @p members threads at once, and wait until all have returned.
 *
 * The caller is member 0. The others are idle workers of @p pool, and extra threads when those are
 * too few, so a gang never waits for a job or for another gang. Extra threads have the pool's
 * settings, do not call its hooks, do not count against its maximum, and exit after its keep-alive.
 * From one call to the next, a member has the same thread unless that is busy or has exited.
 *
 * Members have the caller's floating-point mode and stop request, and may make any Skua call. But
 * skua_on_each_worker() waits for the other members, so they must not wait for its caller.
 *
 * Threads: any.
 * Ordering: the caller's earlier writes are visible to the members, and theirs to it afterwards.
 *
 * @param pool NULL for the pool that the caller is in, or else the default pool.
 * @retval SKUA_OK           Every member has returned.
 * @retval SKUA_INVALID      @p fn is NULL, or @p members is 0 or above SKUA_MAX_THREADS.
 * @retval SKUA_NO_RESOURCES The threads or memory could not be had. No member has started.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_gang_run(skua_pool *pool, size_t members,
                                                   void (*fn)(skua_gang *gang, size_t member,
                                                              void *arg),
                                                   void *arg);

/**
 * Wait until every member of the gang has called this as often as the caller.
 *
 * It spins, and then sleeps. If one member returns while another waits here, the process ends with
 * a message.
 *
 * Threads: the member that was given @p gang.
 * Ordering: what any member wrote before its call is visible to all after theirs.
 */
SKUA_API void skua_gang_barrier(skua_gang *gang);

/**
 * Call fn(arg) once on every worker of @p pool, and wait until all have returned.
 *
 * It first starts the core threads that are missing. A worker makes the call as soon as it has
 * finished what it is doing, ahead of any job that waits, so the calls need not overlap. Workers
 * that start later are left out; skua_hooks.worker_start covers those. If the caller is a worker of
 * the pool, it makes its own call. It must not hold up a job, a task or a gang's member that
 * another worker is running.
 *
 * Threads: any.
 * Ordering: the caller's earlier writes are visible to @p fn, and its writes to the caller
 * afterwards.
 *
 * @param pool NULL for the pool that the caller is in, or else the default pool.
 * @retval SKUA_OK           Every call has returned.
 * @retval SKUA_INVALID      @p fn is NULL.
 * @retval SKUA_NO_RESOURCES Memory has run out. No call has been made.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_on_each_worker(skua_pool *pool, void (*fn)(void *arg),
                                                         void *arg);

SKUA_END_

#endif
