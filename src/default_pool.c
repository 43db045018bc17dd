/* default_pool.c: the pool of callers that name none. It takes no lock, so a fork cannot leave one
 * held; a forked child makes a pool of its own. */
#include "config.h"
#include "pool.h"

/* acquire and acq_rel: pair with each other, for the pool's contents. */
static ATOMIC(skua_pool *) installed;

static bool is_usable(const skua_pool *pool)
{
    return pool && !pool_is_inherited(pool);
}

static skua_status install(const skua_config *config)
{
    skua_config resolved;
    unsigned cpus;
    skua_pool *current = LOAD(installed, ACQUIRE);
    if (is_usable(current) || config_resolve(config, IGNORE_BAD_ENVIRONMENT, &resolved, &cpus))
        return SKUA_INVALID;
    skua_pool *pool = pool_build(&resolved, cpus);
    if (!pool)
        return SKUA_NO_RESOURCES;
    if (CAS(installed, current, pool, ACQ_REL))
        return SKUA_OK;
    skua_pool_destroy(pool);
    return SKUA_INVALID;
}

skua_pool *default_pool(void)
{
    skua_pool *pool = LOAD(installed, ACQUIRE);
    if (is_usable(pool))
        return pool;
    install(NULL);
    pool = LOAD(installed, ACQUIRE);
    return is_usable(pool) ? pool : NULL;
}

skua_status skua_default_pool_configure(const skua_config *config)
{
    return install(config);
}
