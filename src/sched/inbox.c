#include "sched/inbox.h"

#include "os/backoff.h"
#include "os/cache.h"
#include "os/memory.h"
#include "sched/sched.h"

static void retire_ring(void *inbox, struct retired *ring, size_t bytes)
{
    reaper_add(&CONTAINER_OF(inbox, struct sched, inbox)->reaper, ring, bytes);
}

bool inbox_init(struct inbox *inbox, size_t capacity, bool stamped,
                struct place *(*place_of)(struct item job))
{
    room_init(&inbox->room, capacity);
    wait_queue_init(&inbox->producers);
    struct queue_client client = {retire_ring, inbox, place_of};
    return levels_init(&inbox->levels, capacity, stamped, client);
}

void inbox_wake_producers(struct inbox *inbox)
{
    wait_queue_notify(&inbox->producers);
}

static void give_room(struct inbox *inbox)
{
    room_give(&inbox->room);
    inbox_wake_producers(inbox);
}

void inbox_close(struct inbox *inbox)
{
    room_close(&inbox->room);
    listeners_notify(&inbox->nappers);
    inbox_wake_producers(inbox);
}

void inbox_destroy(struct inbox *inbox)
{
    /* A producer is a few instructions or one wake-up from its return: not worth a doorbell,
     * which every submit would have to check. */
    struct backoff backoff = {0};
    while (!room_is_deserted(&inbox->room))
        backoff_wait(&backoff);
    wait_queue_destroy(&inbox->producers);
    levels_destroy(&inbox->levels);
}

skua_status inbox_offer(struct sched *sched, struct item job, const struct offer *offer)
{
    struct inbox *inbox = &sched->inbox;
    skua_status status = offer->reserved > 0 ? room_take_surplus(&inbox->room, offer->reserved)
                                             : room_take(&inbox->room, offer->limit);
    if (status != SKUA_OK)
        return status;

    struct queue *queue = levels_provide(&inbox->levels, offer->priority);
    /* No worker leaves while we hold room, so the job is queued only when it is sure to run. */
    if (queue && crew_ensure_worker(sched) && queue_push(queue, job, offer->place)) {
        idle_announce_job(sched);
        if (offer->limit == ROOM_OVERDRAWN)
            room_note_peak(&inbox->room);
        else
            room_watch_peak(&inbox->room);
    } else {
        status = SKUA_NO_RESOURCES;
        give_room(inbox);
        listeners_notify(&sched->crew.room_doubters);
        crew_check_end(sched);
    }
    room_depart(&inbox->room);
    return status;
}

/* Whether an entry just taken out is a job to be had. If so its room is the caller's to return. */
static bool claim(struct sched *sched, struct item job, bool to_run)
{
    return !item_is_record(job) || sched->client.claim(job, to_run);
}

bool inbox_take(struct lane *worker, struct item *job)
{
    struct inbox *inbox = &worker->sched->inbox;
    do {
        if (LOAD(inbox->sealed, RELAXED) || !levels_take(&inbox->levels, job, &worker->bookmark))
            return false;
    } while (!claim(worker->sched, *job, true));
    const struct item *upcoming = &worker->bookmark.upcoming;
    worker->bookmark.looks_ahead = item_is_record(*job);
    if (worker->bookmark.looks_ahead && item_is_record(*upcoming)) { /* it may be torn */
        cache_claim(upcoming->arg);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): a guess, which is never dereferenced */
        cache_claim((const void *)((uintptr_t)upcoming->arg + CLAIMED_BYTES - 1));
    }
    /* relaxed: crew_is_idle() reads it after the room, whose change below publishes it. */
    STORE(worker->has_job, true, RELAXED);
    if (worker->lending) {
        worker->lending = false;
        room_use_loan(&inbox->room);
    } else {
        give_room(inbox);
    }
    return true;
}

void inbox_lend(struct lane *worker)
{
    if (worker->lending)
        return;
    worker->lending = true;
    room_lend(&worker->sched->inbox.room);
    inbox_wake_producers(&worker->sched->inbox);
}

void inbox_lend_early(struct lane *worker)
{
    if (!worker->lending && !levels_have_items(&worker->sched->inbox.levels))
        inbox_lend(worker);
}

bool inbox_recall(struct lane *worker)
{
    if (worker->lending && room_recall_loan(&worker->sched->inbox.room)) {
        worker->lending = false;
        listeners_notify(&worker->sched->crew.room_doubters); /* it took room for a moment */
    }
    return !worker->lending;
}

bool inbox_evict(struct sched *sched, skua_priority priority, struct item *job)
{
    struct queue *queue = levels_find(&sched->inbox.levels, priority);
    do {
        if (!queue || !queue_take(queue, job, NULL))
            return false;
    } while (!claim(sched, *job, false));
    give_room(&sched->inbox);
    return true;
}

static void tidy(struct inbox *inbox, struct queue *queue)
{
    queue_tidy(queue, room_waiting(&inbox->room));
}

bool inbox_erase(struct sched *sched, skua_priority priority, const struct place *place)
{
    struct queue *queue = levels_find(&sched->inbox.levels, priority);
    bool erased = queue_erase(queue, place);
    give_room(&sched->inbox);
    tidy(&sched->inbox, queue);
    return erased;
}

bool inbox_extract(struct sched *sched, skua_priority priority, struct item *job,
                   struct erase_cursor *cursor)
{
    struct queue *queue = levels_find(&sched->inbox.levels, priority);
    if (!queue_erase_first(queue, job, cursor))
        return false;
    bool is_ours = claim(sched, *job, true);
    if (is_ours)
        give_room(&sched->inbox);
    tidy(&sched->inbox, queue);
    return is_ours;
}
