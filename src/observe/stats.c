/* Loads are relaxed: a snapshot is exact only of a quiet pool, and orders nothing. */
#include "observe/stats.h"

#include "os/clock.h"
#include "os/sized.h"

static void gather_from_crew(struct sched *sched, struct snapshot *snapshot, struct tally *tally)
{
    struct crew *crew = &sched->crew;
    skua_stats *stats = &snapshot->stats;
    pthread_mutex_lock(&sched->lock);
    snapshot->size = crew->chosen;
    stats->cpus = LOAD(crew->cpus, RELAXED);
    stats->core_threads = LOAD(crew->core, RELAXED);
    stats->max_threads = crew->asked_max;
    stats->thread_limit = LOAD(crew->max, RELAXED);
    stats->keep_alive_ns = LOAD(crew->keep_alive_ns, RELAXED);
    stats->core_timeout = LOAD(crew->core_timeout, RELAXED);
    stats->threads = LOAD(crew->threads, RELAXED) + crew->spares.standing_by;
    stats->peak_threads = crew->peak_threads;
    stats->blocked_threads = crew->spares.absent[WORKER_BLOCKED];
    stats->waiting_jobs = room_waiting(&sched->inbox.room);
    stats->active_jobs = crew_count_active(sched);

    int64_t now = clock_now();
    tally_add(tally, &crew->departed, now);
    struct table_scan scan = table_scan(&sched->table, ALL_MARKS, 0);
    for (struct lane *lane; (lane = table_next(&scan));)
        tally_add(tally, &lane->tally, now);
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

    struct tally tally = {0};
    tally_add(&tally, &outcomes->tally, 0);
    gather_from_crew(&executor->sched, snapshot, &tally);
    stats->completed = tally.completed;
    stats->done = tally.done;
    stats->failed = tally.failed;
    stats->steals = tally.steals;
    stats->joins = tally.joins;
    stats->parks = tally.parks;
    stats->wakeups = tally.wakeups;
    stats->busy_ns = tally.busy_clock;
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

    size_t peak = LOAD(sched->inbox.room.peak, RELAXED);
    stats->peak_waiting_jobs = peak > stats->waiting_jobs ? peak : stats->waiting_jobs;
    if (!sched->observer->timing)
        return;
    observer_read(sched->observer, &snapshot->meter);
    stats->queue_time = histogram_summary(&snapshot->meter.queue_time);
    stats->run_time = histogram_summary(&snapshot->meter.run_time);
    stats->sampled = meter_usage(&snapshot->meter);
}

static skua_worker_stats describe(struct lane *worker, int64_t now)
{
    struct tally *tally = &worker->tally;
    return (skua_worker_stats){
        .number = worker->number,
        .completed = LOAD(tally->completed, RELAXED),
        .steals = LOAD(tally->steals, RELAXED),
        .joins = LOAD(tally->joins, RELAXED),
        .parks = LOAD(tally->parks, RELAXED),
        .wakeups = LOAD(tally->wakeups, RELAXED),
        .busy_ns = tally_busy_ns(tally, now),
    };
}

size_t stats_describe_workers(struct sched *sched, void *workers, size_t capacity, size_t size)
{
    size_t count = 0;
    pthread_mutex_lock(&sched->lock);
    int64_t now = clock_now();
    struct table_scan scan = table_scan(&sched->table, ALL_MARKS, 0);
    for (struct lane *lane; (lane = table_next(&scan)); count += lane->is_worker) {
        if (!lane->is_worker || count >= capacity)
            continue;
        skua_worker_stats worker = describe(lane, now);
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
