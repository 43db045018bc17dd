#include "api/assembly.h"

#include "api/structs.h"
#include "observe/trace.h"
#include "observe/trace_env.h"
#include "os/guard.h"

static void keep_config(skua_pool *pool, const skua_config *given)
{
    skua_config *config = &pool->config;
    *config = (skua_config)SKUA_CONFIG_INIT;
    (void)READ_OVER(config, given); /* which has been checked */
    config->size_ = sizeof *config;
    config->name = pool->observer.name;
    if (config->cpus)
        config->cpus = memcpy(pool->cpus, config->cpus, config->cpu_count * sizeof *pool->cpus);
}

static skua_status build(skua_pool **made, const skua_config *given,
                         enum bad_environment bad_environment)
{
    skua_config config;
    unsigned cpus;
    if (config_resolve(given, bad_environment, &config, &cpus))
        return SKUA_INVALID;
    skua_pool *pool = memory_lines(sizeof *pool + config.cpu_count * sizeof *pool->cpus);
    if (!pool || !observer_init(&pool->observer, &config)) {
        free(pool);
        return SKUA_NO_RESOURCES;
    }
    if (!executor_init(&pool->executor, pool, &config, cpus, observer_client(&pool->observer))) {
        observer_destroy(&pool->observer);
        free(pool);
        return SKUA_NO_RESOURCES;
    }
    pool->gangs.sched = executor_sched(&pool->executor);
    keep_config(pool, given);
    trace_follow_environment();
    *made = pool;
    return SKUA_OK;
}

skua_status pool_create(skua_pool **pool, const skua_config *config,
                        enum bad_environment bad_environment)
{
    skua_status status;
    *pool = NULL;
    GUARDED(status = build(pool, config, bad_environment));
    return status;
}

skua_status skua_pool_create(skua_pool **pool, const skua_config *config)
{
    return pool ? pool_create(pool, config, REFUSE_BAD_ENVIRONMENT) : SKUA_INVALID;
}

void pool_destroy(skua_pool *pool)
{
    executor_end(&pool->executor);
    gangs_destroy(&pool->gangs);
    executor_destroy(&pool->executor);
    trace_write_out(); /* its events point to its name */
    observer_destroy(&pool->observer);
    free(pool);
}

skua_pool *pool_create_like(skua_pool *inherited)
{
    skua_pool *pool;
    skua_config config = inherited->config;
    if (pool_create(&pool, &config, IGNORE_BAD_ENVIRONMENT) == SKUA_INVALID) {
        config.cpus = NULL; /* the child has been moved off them */
        config.cpu_count = 0;
        pool_create(&pool, &config, IGNORE_BAD_ENVIRONMENT);
    }
    if (pool)
        executor_change_like(&pool->executor, &inherited->executor);
    return pool;
}
