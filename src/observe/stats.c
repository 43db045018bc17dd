/* Loads are relaxed: a snapshot is exact only of a quiet pool, and orders nothing. */
#include "observe/stats.h"

static void gather_from_crew(struct sched *sched, skua_stats *stats, struct tally *tally)
{
    struct crew *crew = &sched->crew;
    pthread_mutex_lock(&sched->lock);
    stats->core_threads = LOAD(crew->core, RELAXED);
    stats->max_threads = LOAD(crew->max, RELAXED);
    stats->keep_alive_ns = LOAD(crew->keep_alive_ns, RELAXED);
    stats->core_timeout = LOAD(crew->core_timeout, RELAXED);
    stats->threads = LOAD(crew->threads, RELAXED);
    stats->peak_threads = crew->peak_threads;
    stats->waiting_jobs = room_live(&sched->inbox.room);
    stats->active_jobs = crew_count_active(sched);

    tally_add(tally, &crew->departed, 0);
    struct table_scan scan = table_scan(&sched->table, 0);
    for (struct lane *lane; (lane = table_next(&scan));)
        tally_add(tally, &lane->tally, 0);
    pthread_mutex_unlock(&sched->lock);
}

skua_stats stats_gather(struct executor *executor)
{
    struct outcomes *outcomes = &executor->outcomes;
    skua_stats stats = {
        .policy = LOAD(executor->policy, RELAXED),
        .start_failure = LOAD(executor->start_failure, RELAXED),
        .cancelled = LOAD(outcomes->cancelled, RELAXED),
        .dropped = LOAD(outcomes->dropped, RELAXED),
        .handed_back = LOAD(outcomes->handed_back, RELAXED),
        .refused = LOAD(outcomes->refused, RELAXED),
        .caller_ran = LOAD(outcomes->caller_ran, RELAXED),
        .unread_failures = failures_count(executor->failures),
    };
    struct tally tally = {0};
    tally_add(&tally, &outcomes->tally, 0);
    gather_from_crew(&executor->sched, &stats, &tally);
    stats.completed = tally.completed;
    stats.done = tally.done;
    stats.failed = tally.failed;
    return stats;
}
