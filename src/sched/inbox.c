#include "sched/inbox.h"

#include "os/memory.h"
#include "sched/sched.h"
#include "sched/spin.h"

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
    /* seq_cst: pairs with the store in sleep_until_room(). Either we see the producer, or its
     * next attempt sees the room. */
    if (LOAD(inbox->room_wanted, SEQ_CST) && EXCHANGE(inbox->room_wanted, false, SEQ_CST))
        doorbell_ring(&inbox->room_bell);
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

skua_status inbox_offer(struct sched *sched, struct item job)
{
    struct inbox *inbox = &sched->inbox;
    skua_status status = room_take(&inbox->room);
    if (status != SKUA_OK)
        return status;

    /* No worker leaves while we hold room, so the job is queued only when it is sure to run. */
    if (crew_ensure_worker(sched) && queue_push(&inbox->queue, job)) {
        idle_announce_job(sched);
    } else {
        status = SKUA_NO_RESOURCES;
        room_give(&inbox->room);
        inbox_wake_producers(inbox);
        crew_check_end(sched);
    }
    room_depart(&inbox->room);
    return status;
}

static skua_status sleep_until_room(struct inbox *inbox, skua_status (*attempt)(void *), void *arg,
                                    int64_t deadline)
{
    uint32_t ticket = doorbell_ticket(&inbox->room_bell);
    /* seq_cst: pairs with inbox_wake_producers(). */
    STORE(inbox->room_wanted, true, SEQ_CST);
    skua_status status = attempt(arg);
    if (status == SKUA_FULL)
        idle_sleep_aside(&inbox->room_bell, ticket, deadline);
    return status;
}

skua_status inbox_retry(struct sched *sched, skua_status (*attempt)(void *), void *arg,
                        int64_t deadline)
{
    guests_enter(sched);
    skua_status status = SKUA_FULL;
    struct spin spin = spin_begin();
    while (status == SKUA_FULL && spin.now < deadline) {
        if (spin_exceeds(&spin, sched->spin_ns)) {
            status = sleep_until_room(&sched->inbox, attempt, arg, deadline);
            spin.now = clock_now();
        } else {
            /* Try seldom: each attempt takes a cache line from the workers that make room. */
            spin.next_yield = spin.now;
            spin_turn(&spin);
            status = attempt(arg);
        }
    }
    guests_leave(sched);
    return status == SKUA_FULL ? SKUA_TIMEOUT : status;
}

bool inbox_take(struct lane *worker, struct item *job)
{
    struct inbox *inbox = &worker->sched->inbox;
    if (!queue_take(&inbox->queue, job))
        return false;
    if (worker->lending) {
        worker->lending = false;
        room_use_loan(&inbox->room);
    } else {
        room_give(&inbox->room);
        inbox_wake_producers(inbox);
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

bool inbox_recall(struct lane *worker)
{
    if (worker->lending && room_recall_loan(&worker->sched->inbox.room))
        worker->lending = false;
    return !worker->lending;
}
