/* control.c: the calls that steer and stop a running pool. */
#include "api/pool.h"
#include "os/guard.h"
#include "sched/workers/resize.h"

skua_status skua_pool_resize(skua_pool *pool, size_t core_threads, size_t max_threads)
{
    struct executor *executor;
    skua_status status = pool_executor(pool, &executor);
    if (status != SKUA_OK)
        return status;
    return resize_pool(executor_sched(executor), core_threads, max_threads) ? SKUA_OK
                                                                            : SKUA_INVALID;
}

skua_status skua_pool_set_keep_alive(skua_pool *pool, int64_t keep_alive_ns, bool core_timeout)
{
    if (keep_alive_objection(keep_alive_ns, core_timeout))
        return SKUA_INVALID;
    struct executor *executor;
    skua_status status = pool_executor(pool, &executor);
    if (status == SKUA_OK)
        resize_keep_alive(executor_sched(executor), keep_alive_ns, core_timeout);
    return status;
}

skua_status skua_pool_set_policy(skua_pool *pool, skua_policy policy)
{
    struct executor *executor;
    skua_status status = pool_executor(pool, &executor);
    if (status != SKUA_OK)
        return status;
    if (policy_objection(policy, &CONTAINER_OF(executor, skua_pool, executor)->config.hooks))
        return SKUA_INVALID;
    executor_set_policy(executor, policy);
    return SKUA_OK;
}

size_t skua_pool_prestart(skua_pool *pool, size_t count)
{
    struct executor *executor;
    if (pool_executor(pool, &executor) != SKUA_OK)
        return 0;
    size_t started = 0;
    while (started < count && workers_grow(executor_sched(executor), UP_TO_CORE, NO_JOB) == SKUA_OK)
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
void skua_shutdown(skua_pool *pool)
{
    pool = pool_with_threads(pool);
    if (pool)
        GUARDED(executor_shut_down(&pool->executor));
}

size_t skua_shutdown_drain(skua_pool *pool, void (*receive)(const skua_job *job, void *arg),
                           void *arg)
{
    size_t count = 0;
    pool = pool_with_threads(pool);
    if (pool)
        GUARDED(count = executor_drain(&pool->executor, receive, arg));
    return count;
}

size_t skua_shutdown_now(skua_pool *pool)
{
    size_t count = 0;
    pool = pool_with_threads(pool);
    if (pool)
        GUARDED(count = executor_shut_down_now(&pool->executor));
    return count;
}

static skua_status await(skua_pool *pool, skua_status (*wait)(struct executor *, int64_t),
                         int64_t timeout_ns)
{
    pool = pool_resolve(pool);
    skua_status status = pool ? SKUA_OK : SKUA_NO_RESOURCES;
    pool = pool_with_threads(pool);
    if (pool)
        GUARDED(status = wait(&pool->executor, timeout_ns));
    return status;
}

skua_status skua_await_termination(skua_pool *pool, int64_t timeout_ns)
{
    if (pool && pool_is_inherited(pool))
        skua_shutdown(pool); /* it counts as shut down, but its replacement may not be yet */
    return await(pool, executor_await_termination, timeout_ns);
}

skua_status skua_await_idle(skua_pool *pool, int64_t timeout_ns)
{
    return await(pool, executor_await_idle, timeout_ns);
}
