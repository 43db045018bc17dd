#include "sched/workers/injector.h"

#include "os/backoff.h"
#include "os/cache.h"
#include "os/memory.h"
#include "sched/sched.h"

static void retire_ring(void *injector, struct retired *ring, size_t bytes)
{
    reaper_add(&CONTAINER_OF(injector, struct sched, injector)->reaper, ring, bytes);
}

bool injector_init(struct injector *injector, size_t capacity, bool stamped,
                   struct place *(*place_of)(struct item job))
{
    permits_init(&injector->permits, capacity);
    wait_queue_init(&injector->producers);
    struct queue_client client = {retire_ring, injector, place_of};
    return priorities_init(&injector->priorities, capacity, stamped, client);
}

void injector_wake_producers(struct injector *injector)
{
    wait_queue_notify(&injector->producers);
}

static void give_room(struct injector *injector)
{
    permits_give(&injector->permits);
    injector_wake_producers(injector);
}

void injector_close(struct injector *injector)
{
    permits_close(&injector->permits);
    parkers_notify(&injector->nappers);
    injector_wake_producers(injector);
}

void injector_destroy(struct injector *injector)
{
    /* A producer is a few instructions or one wake-up from its return: not worth an event count,
     * which every submit would have to check. */
    struct backoff backoff = {0};
    while (!permits_are_unused(&injector->permits))
        backoff_wait(&backoff);
    wait_queue_destroy(&injector->producers);
    priorities_destroy(&injector->priorities);
}

skua_status injector_offer(struct sched *sched, struct item job, const struct offer *offer)
{
    struct injector *injector = &sched->injector;
    skua_status status = offer->reserved > 0
                             ? permits_take_surplus(&injector->permits, offer->reserved)
                             : permits_take(&injector->permits, offer->limit);
    if (status != SKUA_OK)
        return status;

    struct queue *queue = priorities_provide(&injector->priorities, offer->priority);
    /* No worker leaves while we hold room, so the job is queued only when it is sure to run. */
    if (queue && workers_ensure_worker(sched) && queue_push(queue, job, offer->place)) {
        idle_announce_job(sched);
        if (offer->limit == PERMIT_OVERDRAWN)
            permits_note_peak(&injector->permits);
        else
            permits_watch_peak(&injector->permits);
    } else {
        status = SKUA_NO_RESOURCES;
        give_room(injector);
        parkers_notify(&sched->workers.permits_doubters);
        workers_check_end(sched);
    }
    permits_depart(&injector->permits);
    return status;
}

/* Whether an entry just taken out is a job to be had. If so its room is the caller's to return. */
static bool claim(struct sched *sched, struct item job, bool to_run)
{
    return !item_is_record(job) || sched->client.claim(job, to_run);
}

bool injector_take(struct thread_context *worker, struct item *job)
{
    struct injector *injector = &worker->sched->injector;
    do {
        if (LOAD(injector->sealed, RELAXED) ||
            !priorities_take(&injector->priorities, job, &worker->take_cursor))
            return false;
    } while (!claim(worker->sched, *job, true));
    const struct item *upcoming = &worker->take_cursor.upcoming;
    worker->take_cursor.looks_ahead = item_is_record(*job);
    if (worker->take_cursor.looks_ahead && item_is_record(*upcoming)) { /* it may be torn */
        cache_claim(upcoming->arg);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): a guess, which is never dereferenced */
        cache_claim((const void *)((uintptr_t)upcoming->arg + CLAIMED_BYTES - 1));
    }
    /* relaxed: workers_is_idle() reads it after the permits, whose change below publishes it. */
    STORE(worker->has_job, true, RELAXED);
    if (worker->has_idle_permit) {
        worker->has_idle_permit = false;
        permits_use_idle(&injector->permits);
    } else {
        give_room(injector);
    }
    return true;
}

void injector_add_idle_permit(struct thread_context *worker)
{
    if (worker->has_idle_permit)
        return;
    worker->has_idle_permit = true;
    permits_add_idle(&worker->sched->injector.permits);
    injector_wake_producers(&worker->sched->injector);
}

void injector_add_idle_permit_early(struct thread_context *worker)
{
    if (!worker->has_idle_permit && !priorities_have_items(&worker->sched->injector.priorities))
        injector_add_idle_permit(worker);
}

bool injector_recall_idle_permit(struct thread_context *worker)
{
    if (worker->has_idle_permit && permits_recall_idle(&worker->sched->injector.permits)) {
        worker->has_idle_permit = false;
        parkers_notify(&worker->sched->workers.permits_doubters); /* it took room for a moment */
    }
    return !worker->has_idle_permit;
}

bool injector_evict(struct sched *sched, skua_priority priority, struct item *job)
{
    struct queue *queue = priorities_find(&sched->injector.priorities, priority);
    do {
        if (!queue || !queue_take(queue, job, NULL))
            return false;
    } while (!claim(sched, *job, false));
    give_room(&sched->injector);
    return true;
}

static void tidy(struct injector *injector, struct queue *queue)
{
    queue_tidy(queue, permits_waiting(&injector->permits));
}

bool injector_erase(struct sched *sched, skua_priority priority, const struct place *place)
{
    struct queue *queue = priorities_find(&sched->injector.priorities, priority);
    bool erased = queue_erase(queue, place);
    give_room(&sched->injector);
    tidy(&sched->injector, queue);
    return erased;
}

bool injector_extract(struct sched *sched, skua_priority priority, struct item *job,
                      struct erase_cursor *cursor)
{
    struct queue *queue = priorities_find(&sched->injector.priorities, priority);
    if (!queue_erase_first(queue, job, cursor))
        return false;
    bool is_ours = claim(sched, *job, true);
    if (is_ours)
        give_room(&sched->injector);
    tidy(&sched->injector, queue);
    return is_ours;
}
