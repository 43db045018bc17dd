#include "sched/inbox.h"

#include "os/cache.h"
#include "os/memory.h"
#include "sched/sched.h"

static void retire_ring(void *inbox, struct retired *ring, size_t bytes)
{
    reaper_add(&CONTAINER_OF(inbox, struct sched, inbox)->reaper, ring, bytes);
}

bool inbox_init(struct inbox *inbox, size_t capacity, bool stamped)
{
    room_init(&inbox->room, capacity);
    return levels_init(&inbox->levels, capacity, stamped, retire_ring, inbox);
}

void inbox_wake_producers(struct inbox *inbox)
{
    listeners_notify(&inbox->room_listeners);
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
    while (!room_is_deserted(&inbox->room))
        thread_yield();
    levels_destroy(&inbox->levels);
}

skua_status inbox_offer(struct sched *sched, struct item job, const struct offer *offer)
{
    struct inbox *inbox = &sched->inbox;
    skua_status status = room_take(&inbox->room, offer->limit);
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
        crew_check_end(sched);
    }
    room_depart(&inbox->room);
    return status;
}

static void note_passed(struct sched *sched)
{
    if (room_note_passed(&sched->inbox.room))
        give_room(&sched->inbox);
    listeners_notify(&sched->crew.idle_listeners); /* it may have been taken for a job */
}

/* Whether an entry just taken out is a job to be had. If so its room is the caller's to return. */
static bool claim(struct sched *sched, struct item job, bool to_run)
{
    if (job.fn)
        return job.fn != sched->client.claimed_fn || sched->client.claim(job, to_run);
    note_passed(sched);
    return false;
}

bool inbox_take(struct lane *worker, struct item *job)
{
    struct inbox *inbox = &worker->sched->inbox;
    do {
        if (LOAD(inbox->sealed, RELAXED) || !levels_take(&inbox->levels, job, &worker->bookmark))
            return false;
    } while (!claim(worker->sched, *job, true));
    const struct item *upcoming = &worker->bookmark.upcoming;
    worker->bookmark.looks_ahead = job->fn == worker->sched->client.claimed_fn;
    if (worker->bookmark.looks_ahead && upcoming->fn == job->fn &&
        upcoming->arg) { /* it may be torn */
        cache_claim(upcoming->arg);
        cache_claim((const char *)upcoming->arg + CLAIMED_BYTES - 1);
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
    if (worker->lending && room_recall_loan(&worker->sched->inbox.room))
        worker->lending = false;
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

bool inbox_erase(struct inbox *inbox, skua_priority priority, const struct place *place)
{
    bool erased = queue_erase(levels_find(&inbox->levels, priority), place);
    if (!erased || room_note_erased(&inbox->room))
        give_room(inbox);
    return erased;
}

bool inbox_remove(struct inbox *inbox, struct item job)
{
    bool erased = false;
    for (int priority = SKUA_URGENT; !erased && priority >= SKUA_LOW; priority--) {
        struct queue *queue = levels_find(&inbox->levels, (skua_priority)priority);
        erased = queue && queue_erase_first(queue, job);
    }
    if (erased && room_note_erased(&inbox->room))
        give_room(inbox);
    return erased;
}

bool inbox_purge(struct sched *sched)
{
    bool any = false;
    for (int priority = SKUA_URGENT; priority >= SKUA_LOW; priority--) {
        struct queue *queue = levels_find(&sched->inbox.levels, (skua_priority)priority);
        for (; queue && queue_drop_erased(queue); any = true)
            note_passed(sched);
    }
    return any;
}
