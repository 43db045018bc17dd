#include "observe/observer.h"

#include "observe/stats.h"
#include "sched/workers/resize.h"

#include <string.h>

/* A worker serves one pool for life. */
static THREAD_LOCAL struct meter *own_meter;

static void review_size(struct observer *observer, struct sched *sched, int64_t now)
{
    int64_t due = LOAD(observer->next_review, RELAXED);
    /* acquire and release: pair with each other, for the governor. */
    if (now < due || !CAS(observer->next_review, due, NEVER, ACQUIRE))
        return;
    struct snapshot snapshot;
    snapshot_take(executor_of(sched), &snapshot);
    /* A job that a submitter holds while the queue is full waits too. */
    snapshot.stats.waiting_jobs += executor_count_blocked(executor_of(sched));
    size_t size = governor_review(&observer->governor, &snapshot.stats, snapshot.size, now);
    if (size != snapshot.size)
        resize_within_bounds(sched, size);
    STORE(observer->next_review, now + GOVERNOR_INTERVAL, RELEASE);
}

static void run_timed_job(struct worker *worker, struct item job)
{
    struct observer *observer = sched_client_arg(worker_sched(worker));
    if (!own_meter)
        own_meter = meters_take(&observer->meters);
    if (!own_meter) {
        job_run_on_worker(worker, job);
        return;
    }
    int64_t now = meter_run(own_meter, worker, job);
    if (observer->self_sizing)
        review_size(observer, worker_sched(worker), now);
}

static void stop_timed_worker(struct sched *sched)
{
    if (own_meter)
        meters_give_back(own_meter);
    executor_client.stop_worker(sched);
}

bool observer_init(struct observer *observer, const skua_config *config)
{
    observer->timing = config->timing;
    observer->self_sizing = config->self_sizing;
    observer->name = strdup(config->name);
    return observer->name != NULL;
}

struct sched_client observer_client(struct observer *observer)
{
    struct sched_client client = executor_client;
    client.arg = observer;
    if (observer->timing) {
        client.run_job = run_timed_job;
        client.stop_worker = stop_timed_worker;
    }
    return client;
}

void observer_destroy(struct observer *observer)
{
    meters_destroy(&observer->meters);
    free(observer->name);
}
