/* pool.h: a whole pool, and what a NULL one stands for. */
#ifndef SKUA_SRC_POOL_H
#define SKUA_SRC_POOL_H

#include "executor/executor.h"
#include "observe/observer.h"
#include "os/memory.h"
#include "os/process.h"

struct skua_pool {
    struct executor executor;
    struct observer observer;
};

/* From a config that config_resolve() has accepted. NULL if memory has run out. */
skua_pool *pool_build(const skua_config *config, unsigned cpus);

/* Created on first use. NULL if memory has run out. */
skua_pool *default_pool(void);

/* Whether the pool came from the parent of this forked process. It has no threads here, and may
 * have been copied in the middle of any operation, so nothing else in it may be touched. */
static inline bool pool_is_inherited(const skua_pool *pool)
{
    return pool->executor.sched.process_generation != process_generation;
}

/* The pool that a caller means by `pool`. NULL if memory has run out. */
static inline skua_pool *pool_resolve(skua_pool *pool)
{
    if (pool)
        return pool;
    struct lane *lane = this_thread.current;
    return lane ? CONTAINER_OF(lane->sched, skua_pool, executor.sched) : default_pool();
}

/* Where jobs for `pool` go: SKUA_OK, SKUA_SHUTDOWN if it is inherited, or SKUA_NO_RESOURCES. */
static inline skua_status pool_executor(skua_pool *pool, struct executor **executor)
{
    pool = pool_resolve(pool);
    *executor = pool && !pool_is_inherited(pool) ? &pool->executor : NULL;
    if (*executor)
        return SKUA_OK;
    return pool ? SKUA_SHUTDOWN : SKUA_NO_RESOURCES;
}

/* Where fork/join and loops on `pool` run. NULL if the caller has to work alone. */
static inline struct sched *pool_sched(skua_pool *pool)
{
    pool = pool_resolve(pool && pool_is_inherited(pool) ? NULL : pool);
    return pool ? &pool->executor.sched : NULL;
}

#endif
