/* pool.h: which pool a call means: the one that it names, the default, or a forked child's own. */
#pragma once

#include "api/assembly.h"

/* Created on first use. NULL if memory has run out. */
skua_pool *default_pool(void);

/* Whether the pool came from the parent of this forked process. It has no threads here, and may
 * have been copied in the middle of any operation, so only its settings may be read. */
static inline bool pool_is_inherited(skua_pool *pool)
{
    return sched_is_inherited(executor_sched(&pool->executor));
}

static inline bool pool_is_usable(skua_pool *pool)
{
    return pool && !pool_is_inherited(pool);
}

/* The pool that runs the loops of an inherited one here, created on first use. NULL if memory has
 * run out. */
skua_pool *pool_replacement(skua_pool *inherited);

/* The pool that has `pool`'s threads in this process: itself, its replacement or NULL. */
skua_pool *pool_with_threads(skua_pool *pool);

/* The pool that a caller means by `pool`. NULL if memory has run out. */
static inline skua_pool *pool_resolve(skua_pool *pool)
{
    if (pool)
        return pool;
    struct sched *sched = thread_current_pool();
    return sched ? CONTAINER_OF(executor_of(sched), skua_pool, executor) : default_pool();
}

/* Where jobs for `pool` go: SKUA_OK, SKUA_SHUTDOWN if it is inherited, or SKUA_NO_RESOURCES. */
static inline skua_status pool_executor(skua_pool *pool, struct executor **executor)
{
    pool = pool_resolve(pool);
    *executor = pool_is_usable(pool) ? &pool->executor : NULL;
    if (*executor)
        return SKUA_OK;
    return pool ? SKUA_SHUTDOWN : SKUA_NO_RESOURCES;
}

/* Where fork/join and loops on `pool` run. NULL if the caller has to work alone. */
static inline struct sched *pool_sched(skua_pool *pool)
{
    pool = pool && pool_is_inherited(pool) ? pool_replacement(pool) : pool_resolve(pool);
    return pool ? executor_sched(&pool->executor) : NULL;
}
