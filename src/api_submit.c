/* api_submit.c: the submit calls, which choose a pool and hand over to executor/. */
#include "pool.h"

#include <skua/submit.h>

skua_status skua_execute(skua_pool *pool, int (*fn)(void *), void *arg)
{
    if (!fn)
        return SKUA_INVALID;
    pool = pool_resolve(pool);
    if (!pool)
        return SKUA_NO_RESOURCES;
    if (pool_is_inherited(pool))
        return SKUA_SHUTDOWN;
    return executor_execute(&pool->executor, (struct item){fn, arg});
}
