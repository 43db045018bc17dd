#include "pool.h"

#include "config.h"
#include "observe/trace.h"

skua_pool *pool_build(const skua_config *config, unsigned cpus)
{
    skua_pool *pool = memory_lines(sizeof *pool);
    if (!pool || !observer_init(&pool->observer, config)) {
        free(pool);
        return NULL;
    }
    if (!executor_init(&pool->executor, pool, config, cpus)) {
        observer_destroy(&pool->observer);
        free(pool);
        return NULL;
    }
    observer_attach(&pool->observer, &pool->executor.sched);
    trace_follow_environment();
    return pool;
}

skua_status skua_pool_create(skua_pool **pool, const skua_config *config)
{
    if (!pool)
        return SKUA_INVALID;
    *pool = NULL;
    skua_config resolved;
    unsigned cpus;
    if (config_resolve(config, REFUSE_BAD_ENVIRONMENT, &resolved, &cpus))
        return SKUA_INVALID;
    *pool = pool_build(&resolved, cpus);
    return *pool ? SKUA_OK : SKUA_NO_RESOURCES;
}

skua_status skua_pool_destroy(skua_pool *pool)
{
    if (!pool || pool_is_inherited(pool))
        return SKUA_OK;
    if (guests_include_caller(&pool->executor.sched))
        return SKUA_DEADLOCK;
    executor_destroy(&pool->executor);
    trace_write_out(); /* its events point to its name */
    observer_destroy(&pool->observer);
    free(pool);
    return SKUA_OK;
}
