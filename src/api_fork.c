/* api_fork.c: the fork/join calls that choose a pool. */
#include "parallel/group.h"
#include "pool.h"
#include "sched/fork.h"

#include <assert.h>

void skua_run(skua_pool *pool, void (*fn)(void *), void *arg)
{
    assert(fn && "skua_run: fn is NULL");
    visit_run(pool_sched(pool), fn, arg);
}

slot *skua_find_slot_(void)
{
    return fork_find_slot(pool_sched(NULL));
}

skua_status skua_group_create(skua_group **group, skua_pool *pool, void (*release)(void *arg))
{
    if (!group)
        return SKUA_INVALID;
    struct sched *sched = pool_sched(pool);
    *group = sched ? group_create(sched, release) : NULL;
    return *group ? SKUA_OK : SKUA_NO_RESOURCES;
}
