/* api_control.c: the calls that steer and stop a running pool. */
#include "config.h"
#include "pool.h"

skua_status skua_pool_resize(skua_pool *pool, size_t core_threads, size_t max_threads)
{
    struct executor *executor;
    skua_status status = pool_executor(pool, &executor);
    if (status != SKUA_OK)
        return status;
    return crew_resize(&executor->sched, core_threads, max_threads) ? SKUA_OK : SKUA_INVALID;
}

skua_status skua_pool_set_keep_alive(skua_pool *pool, int64_t keep_alive_ns, bool core_timeout)
{
    if (keep_alive_objection(keep_alive_ns, core_timeout))
        return SKUA_INVALID;
    struct executor *executor;
    skua_status status = pool_executor(pool, &executor);
    if (status == SKUA_OK)
        crew_set_keep_alive(&executor->sched, keep_alive_ns, core_timeout);
    return status;
}

skua_status skua_pool_set_policy(skua_pool *pool, skua_policy policy)
{
    struct executor *executor;
    skua_status status = pool_executor(pool, &executor);
    if (status != SKUA_OK)
        return status;
    if (policy_objection(policy, &executor->hooks))
        return SKUA_INVALID;
    STORE(executor->policy, policy, RELAXED); /* relaxed: see reject() */
    return SKUA_OK;
}

size_t skua_pool_prestart(skua_pool *pool, size_t count)
{
    struct executor *executor;
    if (pool_executor(pool, &executor) != SKUA_OK)
        return 0;
    size_t started = 0;
    while (started < count && crew_grow(&executor->sched, UP_TO_CORE, (struct item){0}) == SKUA_OK)
        started++;
    return started;
}

skua_pool_state skua_pool_get_state(skua_pool *pool)
{
    struct executor *executor;
    return pool_executor(pool, &executor) == SKUA_OK ? executor_state(executor)
                                                     : SKUA_POOL_TERMINATED;
}

/* Shutting down takes NULL for no pool at all. */
static bool can_shut_down(const skua_pool *pool)
{
    return pool && !pool_is_inherited(pool);
}

void skua_shutdown(skua_pool *pool)
{
    if (can_shut_down(pool))
        executor_shut_down(&pool->executor);
}

size_t skua_shutdown_drain(skua_pool *pool, void (*receive)(const skua_job *job, void *arg),
                           void *arg)
{
    return can_shut_down(pool) ? executor_drain(&pool->executor, receive, arg) : 0;
}

size_t skua_shutdown_now(skua_pool *pool)
{
    return can_shut_down(pool) ? executor_shut_down_now(&pool->executor) : 0;
}

static skua_status await(skua_pool *pool, skua_status (*wait)(struct executor *, int64_t),
                         int64_t timeout_ns)
{
    struct executor *executor;
    skua_status status = pool_executor(pool, &executor);
    if (status == SKUA_OK)
        return wait(executor, timeout_ns);
    return status == SKUA_SHUTDOWN ? SKUA_OK : status; /* an inherited pool has nothing left */
}

skua_status skua_await_termination(skua_pool *pool, int64_t timeout_ns)
{
    return await(pool, executor_await_termination, timeout_ns);
}

skua_status skua_await_idle(skua_pool *pool, int64_t timeout_ns)
{
    return await(pool, executor_await_idle, timeout_ns);
}
