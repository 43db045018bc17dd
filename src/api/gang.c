#include "api/gang.h"

#include "api/pool.h"
#include "os/guard.h"
#include "parallel/each_worker.h"
#include "parallel/gangs/gang_run.h"

#include <skua/gang.h>

static skua_pool *usable_pool(skua_pool *pool)
{
    return pool && pool_is_inherited(pool) ? pool_replacement(pool) : pool_resolve(pool);
}

skua_status skua_gang_run(skua_pool *pool, size_t members,
                          void (*fn)(skua_gang *gang, size_t member, void *arg), void *arg)
{
    if (!fn || members == 0 || members > SKUA_MAX_THREADS)
        return SKUA_INVALID;
    bool has_run;
    GUARDED(pool = usable_pool(pool), has_run = pool && gang_run(&pool->gangs, members, fn, arg));
    return has_run ? SKUA_OK : SKUA_NO_RESOURCES;
}

skua_status skua_on_each_worker(skua_pool *pool, void (*fn)(void *arg), void *arg)
{
    if (!fn)
        return SKUA_INVALID;
    struct sched *sched;
    bool has_run;
    GUARDED(sched = pool_sched(pool), has_run = sched && each_worker_run(sched, fn, arg));
    return has_run ? SKUA_OK : SKUA_NO_RESOURCES;
}

struct gang *default_pool_take_gang(const struct gang_options *options)
{
    skua_pool *pool = default_pool();
    return pool ? gang_take(&pool->gangs, options) : NULL;
}

size_t default_pool_width(void)
{
    skua_pool *pool = default_pool();
    return pool ? sched_width(executor_sched(&pool->executor)) : 1;
}

bool caller_is_worker(void)
{
    return thread_worker_context() != NULL;
}
