#include "observe/stats.h"

#include "sched/workers/census.h"

#include <string.h>

void snapshot_take(struct executor *executor, struct snapshot *snapshot)
{
    struct observer *observer = sched_client_arg(executor_sched(executor));
    skua_stats *stats = &snapshot->stats;
    memset(snapshot, 0, sizeof *snapshot);
    snapshot->observer = observer;
    snapshot->size = executor_read_stats(executor, stats);
    if (!observer->timing)
        return;
    meters_add(&snapshot->meter, &observer->meters);
    stats->queue_time = histogram_summary(&snapshot->meter.queue_time);
    stats->run_time = histogram_summary(&snapshot->meter.run_time);
    stats->sampled = meter_usage(&snapshot->meter);
}

static int by_number(const void *a, const void *b)
{
    size_t first = ((const skua_worker_stats *)a)->number;
    size_t second = ((const skua_worker_stats *)b)->number;
    return (first > second) - (first < second);
}

bool snapshot_list_workers(struct sched *sched, struct snapshot *snapshot)
{
    size_t capacity = snapshot->stats.threads;
    size_t size = sizeof *snapshot->workers;
    snapshot->workers = calloc(capacity + 1, size);
    if (!snapshot->workers)
        return false;
    size_t count = census_list_workers(sched, snapshot->workers, capacity, size);
    snapshot->worker_count = count < capacity ? count : capacity;
    qsort(snapshot->workers, snapshot->worker_count, size, by_number);
    return true;
}
