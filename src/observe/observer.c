#include "observe/observer.h"

#include "observe/stats.h"
#include "os/clock.h"
#include "os/memory.h"

#include <string.h>

/* A meter that passes from worker to worker with its counts, and lasts as long as the pool. */
struct meter_slot {
    struct meter_slot *next;
    struct meter_slot *next_vacant;
    struct meter meter;
};

/* A worker serves one pool for life. */
static THREAD_LOCAL struct meter_slot *own_meter_slot;

static struct meter_slot *first_meter_slot(struct observer *observer)
{
    return LOAD(observer->meter_slots, ACQUIRE); /* acquire: pairs with add_meter_slot() */
}

/* NULL if memory has run out. */
static struct meter_slot *add_meter_slot(struct observer *observer)
{
    struct meter_slot *made = memory_lines(sizeof *made);
    if (!made)
        return NULL;
    struct meter_slot *first = first_meter_slot(observer);
    do
        made->next = first;
    while (!CAS(observer->meter_slots, first, made, RELEASE)); /* pairs with first_meter_slot() */
    return made;
}

static struct meter_slot *take_meter_slot(struct sched *sched)
{
    struct observer *observer = sched->observer;
    pthread_mutex_lock(&sched->lock);
    struct meter_slot *vacant = observer->vacant;
    if (vacant)
        observer->vacant = vacant->next_vacant;
    pthread_mutex_unlock(&sched->lock);
    return vacant ? vacant : add_meter_slot(observer);
}

static void vacate_meter_slot(struct sched *sched, struct meter_slot *meter_slot)
{
    pthread_mutex_lock(&sched->lock);
    meter_slot->next_vacant = sched->observer->vacant;
    sched->observer->vacant = meter_slot;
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
    snapshot.stats.waiting_jobs += wait_queue_length(&sched->injector.producers);
    size_t size = governor_review(&observer->governor, &snapshot.stats, snapshot.size, now);
    if (size != snapshot.size)
        workers_choose_size(sched, size);
    STORE(observer->next_review, now + GOVERNOR_INTERVAL, RELEASE);
}

static void run_job(struct thread_context *worker, struct item job)
{
    struct observer *observer = worker->sched->observer;
    if (!own_meter_slot)
        own_meter_slot = take_meter_slot(worker->sched);
    if (!own_meter_slot) {
        observer->inner.run_job(worker, job);
        return;
    }
    int64_t now = meter_run(&own_meter_slot->meter, observer->inner.run_job, worker, job);
    if (observer->self_sizing)
        review_size(worker->sched, now);
}

static void stop_worker(struct thread_context *worker)
{
    struct observer *observer = worker->sched->observer;
    if (own_meter_slot)
        vacate_meter_slot(worker->sched, own_meter_slot);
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
    for (struct meter_slot *meter_slot = first_meter_slot(observer), *next; meter_slot;
         meter_slot = next) {
        next = meter_slot->next;
        free(meter_slot);
    }
    free(observer->name);
}

void observer_read(struct observer *observer, struct meter *sum)
{
    for (struct meter_slot *meter_slot = first_meter_slot(observer); meter_slot;
         meter_slot = meter_slot->next)
        meter_add(sum, &meter_slot->meter);
}
