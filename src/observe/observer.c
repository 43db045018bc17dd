#include "observe/observer.h"

#include "observe/stats.h"
#include "os/clock.h"
#include "os/memory.h"

#include <string.h>

/* A meter that passes from worker to worker with its counts, and lasts as long as the pool. */
struct station {
    struct station *next;
    struct station *next_vacant;
    struct meter meter;
};

/* A worker serves one pool for life. */
static THREAD_LOCAL struct station *own_station;

static struct station *first_station(struct observer *observer)
{
    return LOAD(observer->stations, ACQUIRE); /* acquire: pairs with add_station() */
}

/* NULL if memory has run out. */
static struct station *add_station(struct observer *observer)
{
    struct station *made = memory_lines(sizeof *made);
    if (!made)
        return NULL;
    struct station *first = first_station(observer);
    do
        made->next = first;
    while (!CAS(observer->stations, first, made, RELEASE)); /* pairs with first_station() */
    return made;
}

static struct station *take_station(struct sched *sched)
{
    struct observer *observer = sched->observer;
    pthread_mutex_lock(&sched->lock);
    struct station *vacant = observer->vacant;
    if (vacant)
        observer->vacant = vacant->next_vacant;
    pthread_mutex_unlock(&sched->lock);
    return vacant ? vacant : add_station(observer);
}

static void vacate_station(struct sched *sched, struct station *station)
{
    pthread_mutex_lock(&sched->lock);
    station->next_vacant = sched->observer->vacant;
    sched->observer->vacant = station;
    pthread_mutex_unlock(&sched->lock);
}

static void review_size(struct sched *sched, int64_t now)
{
    struct observer *observer = sched->observer;
    int64_t due = LOAD(observer->next_review, RELAXED);
    /* acquire and release: pair with each other, for the governor. */
    if (now < due || !CAS(observer->next_review, due, NEVER, ACQUIRE))
        return;
    struct snapshot snapshot;
    snapshot_take(executor_of(sched), &snapshot);
    /* A job that a submitter holds for lack of room waits too. */
    snapshot.stats.waiting_jobs += wait_queue_length(&sched->inbox.producers);
    size_t size = governor_review(&observer->governor, &snapshot.stats, snapshot.size, now);
    if (size != snapshot.size)
        crew_choose_size(sched, size);
    STORE(observer->next_review, now + GOVERNOR_INTERVAL, RELEASE);
}

static void run_job(struct lane *worker, struct item job)
{
    struct observer *observer = worker->sched->observer;
    if (!own_station)
        own_station = take_station(worker->sched);
    if (!own_station) {
        observer->inner.run_job(worker, job);
        return;
    }
    int64_t now = meter_run(&own_station->meter, observer->inner.run_job, worker, job);
    if (observer->self_sizing)
        review_size(worker->sched, now);
}

static void stop_worker(struct lane *worker)
{
    struct observer *observer = worker->sched->observer;
    if (own_station)
        vacate_station(worker->sched, own_station);
    if (observer->inner.stop_worker)
        observer->inner.stop_worker(worker);
}

bool observer_init(struct observer *observer, const skua_config *config)
{
    observer->timing = config->timing;
    observer->self_sizing = config->self_sizing;
    observer->name = strdup(config->name);
    return observer->name != NULL;
}

void observer_attach(struct observer *observer, struct sched *sched)
{
    sched->observer = observer;
    if (!observer->timing)
        return;
    observer->inner = sched->client;
    sched->client.run_job = run_job;
    sched->client.stop_worker = stop_worker;
}

void observer_destroy(struct observer *observer)
{
    for (struct station *station = first_station(observer), *next; station; station = next) {
        next = station->next;
        free(station);
    }
    free(observer->name);
}

void observer_read(struct observer *observer, struct meter *sum)
{
    for (struct station *station = first_station(observer); station; station = station->next)
        meter_add(sum, &station->meter);
}
