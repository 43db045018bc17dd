#include "sched/inbox.h"

#include "os/memory.h"
#include "sched/sched.h"

static void retire_ring(struct queue *queue, struct retired *ring, size_t bytes)
{
    reaper_add(&CONTAINER_OF(queue, struct sched, inbox.queue)->reaper, ring, bytes);
}

bool inbox_init(struct inbox *inbox, size_t capacity)
{
    room_init(&inbox->room, capacity);
    return queue_init(&inbox->queue, capacity, retire_ring);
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
    inbox_wake_producers(inbox);
}

void inbox_destroy(struct inbox *inbox)
{
    /* A producer is a few instructions or one wake-up from its return: not worth a doorbell,
     * which every submit would have to check. */
    while (!room_is_deserted(&inbox->room))
        thread_yield();
    queue_destroy(&inbox->queue);
}

skua_status inbox_offer(struct sched *sched, struct item job, enum room_limit limit,
                        struct place *place)
{
    struct inbox *inbox = &sched->inbox;
    skua_status status = room_take(&inbox->room, limit);
    if (status != SKUA_OK)
        return status;

    /* No worker leaves while we hold room, so the job is queued only when it is sure to run. */
    if (crew_ensure_worker(sched) && queue_push(&inbox->queue, job, place)) {
        idle_announce_job(sched);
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

/* The oldest job that is still to be had. Its room is the caller's to give back. */
static bool claim_oldest(struct sched *sched, struct item *job, bool to_run)
{
    while (queue_take(&sched->inbox.queue, job)) {
        if (!job->fn)
            note_passed(sched);
        else if (job->fn != sched->client.claimed_fn || sched->client.claim(*job, to_run))
            return true;
    }
    return false;
}

bool inbox_take(struct lane *worker, struct item *job)
{
    struct inbox *inbox = &worker->sched->inbox;
    if (LOAD(inbox->sealed, RELAXED) || !claim_oldest(worker->sched, job, true))
        return false;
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
    if (!worker->lending && !queue_has_items(&worker->sched->inbox.queue))
        inbox_lend(worker);
}

bool inbox_recall(struct lane *worker)
{
    if (worker->lending && room_recall_loan(&worker->sched->inbox.room))
        worker->lending = false;
    return !worker->lending;
}

bool inbox_evict(struct sched *sched, struct item *job)
{
    if (!claim_oldest(sched, job, false))
        return false;
    give_room(&sched->inbox);
    return true;
}

bool inbox_erase(struct inbox *inbox, const struct place *place)
{
    bool erased = queue_erase(&inbox->queue, place);
    if (!erased || room_note_erased(&inbox->room))
        give_room(inbox);
    return erased;
}

bool inbox_remove(struct inbox *inbox, struct item job)
{
    bool erased = queue_erase_first(&inbox->queue, job);
    if (erased && room_note_erased(&inbox->room))
        give_room(inbox);
    return erased;
}

bool inbox_purge(struct sched *sched)
{
    bool any = false;
    for (; queue_drop_erased(&sched->inbox.queue); any = true)
        note_passed(sched);
    return any;
}
