/* assembly.h: putting a whole pool together, and taking it apart. */
#pragma once

#include "api/config.h"
#include "executor/executor.h"
#include "observe/observer.h"
#include "parallel/gangs/gang.h"

struct skua_pool {
    struct executor executor;
    struct observer observer;
    struct gangs gangs;

    /* For a forked child, which makes a pool like this one. */
    ATOMIC(skua_pool *) replacement; /* see install() */
    skua_config config;              /* as it was given, with copies of what it points to */
    unsigned cpus[];
};

/* SKUA_OK, SKUA_INVALID or SKUA_NO_RESOURCES. `config` may be NULL. */
skua_status pool_create(skua_pool **pool, const skua_config *config,
                        enum bad_environment bad_environment);

/* A pool with the settings that an inherited one had at the fork. NULL if memory has run out. */
skua_pool *pool_create_like(skua_pool *inherited);

void pool_destroy(skua_pool *pool);
