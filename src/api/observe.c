/* observe.c: the calls that inspect a running pool. */
#include "api/pool.h"
#include "observe/prometheus.h"
#include "observe/readout.h"
#include "observe/text.h"
#include "os/guard.h"
#include "sched/workers/census.h"

#include <skua/bindings.h>

skua_stats skua_pool_stats(skua_pool *pool)
{
    struct executor *executor;
    if (pool_executor(pool, &executor) != SKUA_OK)
        return (skua_stats){0};
    struct snapshot snapshot;
    GUARDED(snapshot_take(executor, &snapshot));
    return snapshot.stats;
}

skua_status skua_pool_advise(skua_pool *pool, double utilisation, size_t ceiling,
                             skua_advice *advice)
{
    skua_stats now = skua_pool_stats(pool);
    return skua_advise(&now, NULL, utilisation, ceiling, advice);
}

size_t skua_pool_workers(skua_pool *pool, skua_worker_stats *workers, size_t capacity)
{
    return skua_pool_workers_sized(pool, workers, capacity, sizeof *workers);
}

size_t skua_pool_workers_sized(skua_pool *pool, skua_worker_stats *workers, size_t capacity,
                               size_t size)
{
    struct executor *executor;
    if (pool_executor(pool, &executor) != SKUA_OK)
        return 0;
    return census_list_workers(executor_sched(executor), workers, workers ? capacity : 0, size);
}

/* After SKUA_OK, the snapshot's workers are the caller's to free. */
static skua_status take_with_workers(skua_pool *pool, struct snapshot *snapshot)
{
    struct executor *executor;
    skua_status status = pool_executor(pool, &executor);
    if (status != SKUA_OK)
        return status;
    snapshot_take(executor, snapshot);
    return snapshot_list_workers(executor_sched(executor), snapshot) ? SKUA_OK : SKUA_NO_RESOURCES;
}

static skua_status write_table(skua_pool *pool, FILE *out)
{
    struct snapshot snapshot;
    skua_status status = out ? take_with_workers(pool, &snapshot) : SKUA_INVALID;
    if (status != SKUA_OK)
        return status;
    readout_write(&snapshot, out);
    free(snapshot.workers);
    return text_finish(out);
}

skua_status skua_write_table(skua_pool *pool, FILE *out)
{
    skua_status status;
    GUARDED(status = write_table(pool, out));
    return status;
}

static skua_status write_prometheus(skua_pool *const *pools, size_t count, FILE *out)
{
    if (!pools || !out || count > PTRDIFF_MAX / sizeof(skua_pool *))
        return SKUA_INVALID;
    struct snapshot *snapshots = calloc(count > 0 ? count : 1, sizeof *snapshots);
    if (!snapshots)
        return SKUA_NO_RESOURCES;
    skua_status status = SKUA_OK;
    for (size_t i = 0; i < count && status == SKUA_OK; i++)
        status = take_with_workers(pools[i], &snapshots[i]);
    if (status == SKUA_OK)
        status = prometheus_write(snapshots, count, out);
    for (size_t i = 0; i < count; i++)
        free(snapshots[i].workers);
    free(snapshots);
    return status;
}

skua_status skua_write_prometheus(skua_pool *const *pools, size_t count, FILE *out)
{
    skua_status status;
    GUARDED(status = write_prometheus(pools, count, out));
    return status;
}
