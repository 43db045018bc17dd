#include "api/pool.h"

#include "executor/continuation.h"
#include "executor/job.h"
#include "observe/trace.h"
#include "observe/trace_env.h"
#include "os/guard.h"
#include "os/sized.h"
#include "sched/steal/fork.h"

static void keep_config(skua_pool *pool, const skua_config *given)
{
    skua_config *config = &pool->config;
    *config = (skua_config)SKUA_CONFIG_INIT;
    if (given)
        sized_copy(config, sizeof *config, given, given->size_);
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
    if (!executor_init(&pool->executor, pool, &config, cpus)) {
        observer_destroy(&pool->observer);
        free(pool);
        return SKUA_NO_RESOURCES;
    }
    keep_config(pool, given);
    observer_attach(&pool->observer, &pool->executor.sched);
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

static void take_apart(skua_pool *pool)
{
    executor_destroy(&pool->executor);
    trace_write_out(); /* its events point to its name */
    observer_destroy(&pool->observer);
    free(pool);
}

skua_status skua_pool_destroy(skua_pool *pool)
{
    pool = pool_with_threads(pool);
    if (!pool)
        return SKUA_OK;
    if (guests_include_caller(&pool->executor.sched))
        return SKUA_DEADLOCK;
    GUARDED(take_apart(pool));
    return SKUA_OK;
}

bool pool_install(ATOMIC(skua_pool *) *place, skua_pool *stale, skua_pool *made)
{
    /* release: pairs with the readers, for the pool's contents. */
    if (CAS(*place, stale, made, RELEASE))
        return true;
    made->executor.hooks.terminated = NULL; /* the program never had this pool */
    skua_pool_destroy(made);
    return false;
}

/* --- In a forked child. Loads from an inherited pool are relaxed, as nobody writes there. --- */

/* A resize that states the maximum ends the elastic spares, so it is stated only if the parent's
 * was. A fork in the middle of a resize may show the new core size with the old maximum. */
static bool resize_like(struct sched *sched, const struct workers *workers)
{
    size_t core = LOAD(workers->core, RELAXED);
    if (LOAD(workers->spares.is_elastic, RELAXED) && workers_resize(sched, core, SKUA_AUTO))
        return true;
    return workers_resize(sched, core, core > workers->asked_max ? core : workers->asked_max);
}

skua_pool *pool_create_like(const skua_pool *inherited)
{
    skua_pool *pool;
    skua_config config = inherited->config;
    if (pool_create(&pool, &config, IGNORE_BAD_ENVIRONMENT) == SKUA_INVALID) {
        config.cpus = NULL; /* the child has been moved off them */
        config.cpu_count = 0;
        pool_create(&pool, &config, IGNORE_BAD_ENVIRONMENT);
    }
    if (!pool)
        return NULL;

    const struct workers *workers = &inherited->executor.sched.workers;
    struct sched *sched = &pool->executor.sched;
    if (LOAD(inherited->was_resized, RELAXED) && resize_like(sched, workers))
        STORE(pool->was_resized, true, RELAXED);
    workers_set_keep_alive(sched, LOAD(workers->keep_alive_ns, RELAXED),
                           LOAD(workers->core_timeout, RELAXED));
    STORE(pool->executor.policy, LOAD(inherited->executor.policy, RELAXED), RELAXED);
    return pool;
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
        made->executor.hooks.terminated = NULL; /* that happens once, in the parent */
        /* A pool that was shut down starts no worker, whose hooks may have lost their argument. */
        if (LOAD(inherited->executor.sched.workers.closing, RELAXED))
            executor_shut_down(&made->executor);
        pool_install(&inherited->replacement, current, made);
    }
    return pool_with_threads(inherited);
}

/* The thread that forked is outside every pool in the child, whatever it was running. Its spawns
 * must not go to an inherited deque, nor its waits heed the parent's stop requests. */
static void leave_inherited_pools(void)
{
    this_thread = (struct thread_state){0};
    skua_port_v1_ = (skua_port_){0};
    fork_forget_visit();
    job_forget_current();
    watch_forget_backlog();
    spares_forget_pools();
}

BEFORE_THE_PROGRAM static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, leave_inherited_pools);
}
