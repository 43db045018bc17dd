/* Loads are relaxed: a snapshot is exact only of a quiet pool, and orders nothing. */
#include "observe/stats.h"

#include "os/clock.h"
#include "os/sized.h"

static void gather_from_workers(struct sched *sched, struct snapshot *snapshot,
                                struct counters *counters)
{
    struct workers *workers = &sched->workers;
    skua_stats *stats = &snapshot->stats;
    pthread_mutex_lock(&sched->lock);
    snapshot->size = workers->chosen;
    stats->cpus = LOAD(workers->cpus, RELAXED);
    stats->core_threads = LOAD(workers->core, RELAXED);
    stats->max_threads = workers->asked_max;
    stats->thread_limit = LOAD(workers->max, RELAXED);
    stats->keep_alive_ns = LOAD(workers->keep_alive_ns, RELAXED);
    stats->core_timeout = LOAD(workers->core_timeout, RELAXED);
    stats->threads = LOAD(workers->threads, RELAXED) + workers->spares.standing_by;
    stats->peak_threads = workers->peak_threads;
    stats->blocked_threads = workers->spares.absent[WORKER_BLOCKED];
    stats->waiting_jobs = permits_waiting(&sched->injector.permits);
    stats->active_jobs = workers_count_active(sched);

    int64_t now = clock_now();
    counters_add(counters, &workers->departed, now);
    struct table_scan scan = table_scan(&sched->table, ALL_ACTIVE_BITS, 0);
    for (struct thread_context *context; (context = table_next(&scan));)
        counters_add(counters, &context->counters, now);
    pthread_mutex_unlock(&sched->lock);
}

static void gather_counts(struct executor *executor, struct snapshot *snapshot)
{
    skua_stats *stats = &snapshot->stats;
    struct outcomes *outcomes = &executor->outcomes;
    stats->cancelled = LOAD(outcomes->cancelled, RELAXED);
    stats->dropped = LOAD(outcomes->dropped, RELAXED);
    stats->handed_back = LOAD(outcomes->handed_back, RELAXED);
    stats->refused = LOAD(outcomes->refused, RELAXED);
    stats->caller_ran = LOAD(outcomes->caller_ran, RELAXED);
    stats->unread_failures = failures_count(executor->failures);

    struct counters counters = {0};
    counters_add(&counters, &outcomes->counters, 0);
    gather_from_workers(&executor->sched, snapshot, &counters);
    stats->completed = counters.completed;
    stats->done = counters.done;
    stats->failed = counters.failed;
    stats->steals = counters.steals;
    stats->joins = counters.joins;
    stats->parks = counters.parks;
    stats->wakeups = counters.wakeups;
    stats->busy_ns = counters.busy_clock;
}

void snapshot_take(struct executor *executor, struct snapshot *snapshot)
{
    struct sched *sched = &executor->sched;
    skua_stats *stats = &snapshot->stats;
    memset(snapshot, 0, sizeof *snapshot);
    snapshot->observer = sched->observer;
    stats->policy = LOAD(executor->policy, RELAXED);
    stats->start_failure = LOAD(executor->start_failure, RELAXED);
    gather_counts(executor, snapshot);

    size_t peak = LOAD(sched->injector.permits.peak, RELAXED);
    stats->peak_waiting_jobs = peak > stats->waiting_jobs ? peak : stats->waiting_jobs;
    if (!sched->observer->timing)
        return;
    observer_read(sched->observer, &snapshot->meter);
    stats->queue_time = histogram_summary(&snapshot->meter.queue_time);
    stats->run_time = histogram_summary(&snapshot->meter.run_time);
    stats->sampled = meter_usage(&snapshot->meter);
}

static skua_worker_stats describe(struct thread_context *worker, int64_t now)
{
    struct counters *counters = &worker->counters;
    return (skua_worker_stats){
        .number = worker->number,
        .completed = LOAD(counters->completed, RELAXED),
        .steals = LOAD(counters->steals, RELAXED),
        .joins = LOAD(counters->joins, RELAXED),
        .parks = LOAD(counters->parks, RELAXED),
        .wakeups = LOAD(counters->wakeups, RELAXED),
        .busy_ns = counters_busy_ns(counters, now),
    };
}

size_t stats_describe_workers(struct sched *sched, void *workers, size_t capacity, size_t size)
{
    size_t count = 0;
    pthread_mutex_lock(&sched->lock);
    int64_t now = clock_now();
    struct table_scan scan = table_scan(&sched->table, ALL_ACTIVE_BITS, 0);
    for (struct thread_context *context; (context = table_next(&scan));
         count += context->is_worker) {
        if (!context->is_worker || count >= capacity)
            continue;
        skua_worker_stats worker = describe(context, now);
        sized_copy(memset((char *)workers + count * size, 0, size), size, &worker, sizeof worker);
    }
    pthread_mutex_unlock(&sched->lock);
    return count;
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
    size_t count = stats_describe_workers(sched, snapshot->workers, capacity, size);
    snapshot->worker_count = count < capacity ? count : capacity;
    qsort(snapshot->workers, snapshot->worker_count, size, by_number);
    return true;
}
