/* skua_pool.h: the pool on which each of Skua's forms runs. */
#ifndef BENCH_SKUA_POOL_H
#define BENCH_SKUA_POOL_H

#include "harness/contestant.h"
#include "harness/support.h"

#include <skua.h>

static skua_pool *pool;

static void require(const char *call, skua_status status)
{
    if (status != SKUA_OK)
        fail("%s: %s", call, skua_strerror(status));
}

/* One size serves both roles: a visiting caller takes the place of one worker. */
static void start(const struct trial *trial)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = trial->threads;
    if (!trial->caller_works)
        config.policy = SKUA_BLOCK;
    require("skua_pool_create", skua_pool_create(&pool, &config));
}

static void enter(task_fn *root, void *arg)
{
    skua_run(pool, root, arg);
}

#endif
