/* default_pool.c: the pool of callers that name none. A forked child makes one of its own, like its
 * parent's unless it configures another first. */
#include "api/pool.h"

/* acquire: pairs with pool_install(). */
static ATOMIC(skua_pool *) installed;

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
        pool_install(&installed, pool, made);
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
    return status == SKUA_OK && !pool_install(&installed, current, made) ? SKUA_INVALID : status;
}
