/* pool.h: a whole pool, what a NULL one stands for, and what becomes of one in a forked child. */
#ifndef SKUA_API_POOL_H
#define SKUA_API_POOL_H

#include "api/config.h"
#include "executor/executor.h"
#include "observe/observer.h"
#include "os/memory.h"
#include "os/process.h"

struct skua_pool {
    struct executor executor;
    struct observer observer;

    /* For a forked child, which makes a pool like this one. */
    ATOMIC(skua_pool *) replacement; /* see pool_install() */
    ATOMIC(bool) was_resized;        /* relaxed: only a child reads it */
    skua_config config;              /* as it was given, with copies of what it points to */
    unsigned cpus[];
};

/* SKUA_OK, SKUA_INVALID or SKUA_NO_RESOURCES. `config` may be NULL. */
skua_status pool_create(skua_pool **pool, const skua_config *config,
                        enum bad_environment bad_environment);

/* A pool with the settings that an inherited one had at the fork. NULL if memory has run out. */
skua_pool *pool_create_like(const skua_pool *inherited);

/* Put a new pool in `place` if that still holds `stale`, or else destroy it and return false.
 * Readers load the place with acquire. It takes no lock, so a fork cannot leave one held. */
bool pool_install(ATOMIC(skua_pool *) *place, skua_pool *stale, skua_pool *made);

/* Created on first use. NULL if memory has run out. */
skua_pool *default_pool(void);

/* Whether the pool came from the parent of this forked process. It has no threads here, and may
 * have been copied in the middle of any operation, so only its settings may be read. */
static inline bool pool_is_inherited(const skua_pool *pool)
{
    return pool->executor.sched.process_generation != process_generation;
}

static inline bool pool_is_usable(const skua_pool *pool)
{
    return pool && !pool_is_inherited(pool);
}

/* The pool that runs the loops of an inherited one here, created on first use. NULL if memory has
 * run out. */
skua_pool *pool_replacement(skua_pool *inherited);

/* The pool that has `pool`'s threads in this process: itself or its replacement. NULL if neither.
 */
skua_pool *pool_with_threads(skua_pool *pool);

/* The pool that a caller means by `pool`. NULL if memory has run out. */
static inline skua_pool *pool_resolve(skua_pool *pool)
{
    if (pool)
        return pool;
    struct thread_context *context = this_thread.current;
    return context ? CONTAINER_OF(context->sched, skua_pool, executor.sched) : default_pool();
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
    return pool ? &pool->executor.sched : NULL;
}

#endif
