/* fork.c: the fork/join calls that choose a pool. */
#include "sched/steal/fork.h"

#include "api/pool.h"
#include "os/guard.h"
#include "parallel/graph_run.h"
#include "parallel/group.h"

#include <assert.h>

void skua_run(skua_pool *pool, void (*fn)(void *), void *arg)
{
    assert(fn && "skua_run: fn is NULL");
    GUARDED(visit_run(pool_sched(pool), fn, arg));
}

slot *skua_find_slot_(void)
{
    slot *place;
    GUARDED(place = fork_find_slot(pool_sched(NULL)));
    return place;
}

static skua_group *create_group(struct sched *sched, void (*release)(void *arg))
{
    if (!sched)
        return NULL;
    struct failure_sink sink = {failures_report_group, executor_failures(executor_of(sched))};
    return group_create(sched, release, sink);
}

skua_status skua_group_create(skua_group **group, skua_pool *pool, void (*release)(void *arg))
{
    if (!group)
        return SKUA_INVALID;
    GUARDED(*group = create_group(pool_sched(pool), release));
    return *group ? SKUA_OK : SKUA_NO_RESOURCES;
}

static skua_status run_graph(skua_graph *graph, struct sched *sched, int *code)
{
    return sched ? graph_run(graph, sched, code) : SKUA_NO_RESOURCES;
}

skua_status skua_graph_run(skua_graph *graph, skua_pool *pool, int *code)
{
    if (code)
        *code = 0;
    skua_status status = SKUA_INVALID;
    if (graph)
        GUARDED(status = run_graph(graph, pool_sched(pool), code));
    return status;
}
