#include "api/pool.h"

#include "executor/job.h"
#include "os/guard.h"
#include "sched/steal/fork.h"

/* The default pool. A forked child makes one of its own, like its parent's unless it configures
 * another first. */
static ATOMIC(skua_pool *) installed;

/* Put a new pool in `place` if that still holds `stale`, or else destroy it and return false. It
 * takes no lock, so a fork cannot leave one held. */
static bool install(ATOMIC(skua_pool *) *place, skua_pool *stale, skua_pool *made)
{
    /* release: pairs with each acquire in this file, for the pool's contents. */
    if (CAS(*place, stale, made, RELEASE))
        return true;
    executor_drop_terminated_hook(&made->executor); /* the program never had this pool */
    GUARDED(pool_destroy(made));
    return false;
}

skua_pool *default_pool(void)
{
    skua_pool *pool = LOAD(installed, ACQUIRE);
    if (pool_is_usable(pool))
        return pool;
    skua_pool *made;
    if (pool)
        made = pool_create_like(pool);
    else
        pool_create(&made, NULL, IGNORE_BAD_ENVIRONMENT);
    if (made)
        install(&installed, pool, made);
    pool = LOAD(installed, ACQUIRE);
    return pool_is_usable(pool) ? pool : NULL;
}

skua_status skua_default_pool_configure(const skua_config *config)
{
    skua_pool *current = LOAD(installed, ACQUIRE);
    if (pool_is_usable(current))
        return SKUA_INVALID;
    skua_pool *made;
    skua_status status = pool_create(&made, config, IGNORE_BAD_ENVIRONMENT);
    return status == SKUA_OK && !install(&installed, current, made) ? SKUA_INVALID : status;
}

skua_status skua_pool_destroy(skua_pool *pool)
{
    pool = pool_with_threads(pool);
    if (!pool)
        return SKUA_OK;
    if (termination_needs_caller(&pool->executor))
        return SKUA_DEADLOCK;
    GUARDED(pool_destroy(pool));
    return SKUA_OK;
}

skua_pool *pool_with_threads(skua_pool *pool)
{
    if (pool && pool_is_inherited(pool))
        pool = LOAD(pool->replacement, ACQUIRE);
    return pool_is_usable(pool) ? pool : NULL;
}

skua_pool *pool_replacement(skua_pool *inherited)
{
    skua_pool *current = LOAD(inherited->replacement, ACQUIRE);
    if (pool_is_usable(current))
        return current;
    skua_pool *made = pool_create_like(inherited);
    if (made) {
        executor_drop_terminated_hook(&made->executor); /* that happens once, in the parent */
        /* A pool that was shut down starts no worker, whose hooks may have lost their argument. */
        if (executor_state(&inherited->executor) != SKUA_POOL_RUNNING)
            executor_shut_down(&made->executor);
        install(&inherited->replacement, current, made);
    }
    return pool_with_threads(inherited);
}

/* The thread that forked is outside every pool in the child, whatever it was running. */
static void leave_inherited_pools(void)
{
    fork_leave_inherited_pools();
    job_leave_inherited();
}
IN_FORKED_CHILD(leave_inherited_pools)
