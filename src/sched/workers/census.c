/* The loads for statistics are relaxed: they are exact only of a quiet pool, and order nothing. */
#include "sched/workers/census.h"

#include <string.h>

bool census_is_idle(struct sched *sched, struct parker *parker)
{
    struct injector *injector = sched->injector;
    for (bool has_doubted = false;; has_doubted = true) {
        /* In the order in which a job moves on, so that it cannot slip between two looks. */
        pthread_mutex_lock(&sched->lock);
        uint64_t epoch = injector_epoch(injector, has_doubted ? parker : NULL);
        bool waiting = injector_waiting(injector) > 0;
        bool running =
            workers_count_active(sched) > 0 || references_count_jobs(sched, JOB_IN_HAND) > 0;
        bool steady = injector_epoch(injector, NULL) == epoch;
        pthread_mutex_unlock(&sched->lock);
        /* A permit may be for no job, and be given back without one having ended. So look twice. */
        if (running || (waiting && has_doubted))
            return false;
        if (!waiting && steady)
            return true;
    }
}

size_t census_take(struct sched *sched, skua_stats *stats, struct counters *counters)
{
    struct workers *workers = &sched->workers;
    workers_lock_settled(sched);
    size_t chosen = workers->chosen;
    stats->cpus = LOAD(workers->cpus, RELAXED);
    stats->core_threads = LOAD(workers->core, RELAXED);
    stats->max_threads = workers->asked_max;
    stats->thread_limit = LOAD(workers->max, RELAXED);
    stats->keep_alive_ns = LOAD(workers->keep_alive_ns, RELAXED);
    stats->core_timeout = LOAD(workers->core_timeout, RELAXED);
    stats->threads = sched_threads(sched) + workers->standby.count;
    stats->peak_threads = workers->peak_threads;
    stats->blocked_threads = workers->spares.absent[WORKER_BLOCKED];
    stats->waiting_jobs = injector_waiting(sched->injector);
    stats->active_jobs = workers_count_active(sched);

    int64_t now = clock_now();
    struct counters callers = {0};
    counters_add(counters, &workers->departed, now);
    counters_add(&callers, &sched->visitors.departed, now);
    struct table_scan scan = table_scan(&sched->table, ALL_ACTIVE_BITS, 0);
    for (struct victim *victim; (victim = table_next(&scan));) {
        struct thread_context *context = context_of(victim);
        counters_add(context->is_worker ? counters : &callers, &context->counters, now);
    }
    pthread_mutex_unlock(&sched->lock);

    stats->caller_tasks = LOAD(callers.tasks, RELAXED);
    stats->caller_steals = LOAD(callers.steals, RELAXED);
    stats->caller_joins = LOAD(callers.joins, RELAXED);
    stats->caller_busy_ns = EXCHANGE(callers.busy_clock, 0, RELAXED); /* busy_ns is the workers' */
    counters_add(counters, &callers, now);

    size_t peak = injector_peak(sched->injector);
    stats->peak_waiting_jobs = peak > stats->waiting_jobs ? peak : stats->waiting_jobs;
    return chosen;
}

static skua_worker_stats describe(struct worker *worker, int64_t now)
{
    struct counters *counters = worker_counters(worker);
    return (skua_worker_stats){
        .number = worker->number,
        .completed = LOAD(counters->completed, RELAXED),
        .tasks = LOAD(counters->tasks, RELAXED),
        .steals = LOAD(counters->steals, RELAXED),
        .joins = LOAD(counters->joins, RELAXED),
        .parks = LOAD(counters->parks, RELAXED),
        .wakeups = LOAD(counters->wakeups, RELAXED),
        .busy_ns = counters_busy_ns(counters, now),
    };
}

size_t census_list_workers(struct sched *sched, void *workers, size_t capacity, size_t size)
{
    size_t count = 0;
    workers_lock_settled(sched);
    int64_t now = clock_now();
    struct roster_scan scan = {.block = &sched->idle.roster};
    for (struct worker *worker; (worker = roster_next(&scan)); count++) {
        if (count >= capacity)
            continue;
        skua_worker_stats stats = describe(worker, now);
        void *place = memset((char *)workers + count * size, 0, size);
        memcpy(place, &stats, size < sizeof stats ? size : sizeof stats);
    }
    pthread_mutex_unlock(&sched->lock);
    return count;
}
