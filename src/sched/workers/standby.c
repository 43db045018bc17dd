#include "sched/workers/standby.h"

#include "sched/sched.h"

/* Against a thread's start and exit, which take about 100 microseconds. */
#define LONGEST_STANDBY (100 * MILLISECOND)

void standby_add(struct standby *standby, struct worker *worker)
{
    STORE(worker->unparked, false, RELAXED); /* relaxed: the lock orders it before a recall */
    worker->next_on_standby = standby->newest;
    standby->newest = worker;
    standby->count++;
}

void standby_remove(struct standby *standby, struct worker *worker)
{
    struct worker **link = &standby->newest;
    while (*link != worker)
        link = &(*link)->next_on_standby;
    *link = worker->next_on_standby;
    standby->count--;
}

void standby_recall(struct worker *worker)
{
    STORE(worker->unparked, true, RELEASE); /* release: pairs with standby_await() */
    worker_notify(worker);
}

void standby_notify(struct standby *standby)
{
    for (struct worker *worker = standby->newest; worker; worker = worker->next_on_standby)
        worker_notify(worker);
}

bool standby_await(struct worker *worker)
{
    struct workers *workers = &worker_sched(worker)->workers;
    struct event_count *event_count = &worker->context.victim.event_count;
    int64_t keep_alive_ns = LOAD(workers->keep_alive_ns, RELAXED);
    int64_t deadline =
        clock_now() + (keep_alive_ns < LONGEST_STANDBY ? keep_alive_ns : LONGEST_STANDBY);
    for (;;) {
        uint32_t epoch = event_count_epoch(event_count);
        if (LOAD(worker->unparked, ACQUIRE))
            return true;
        /* relaxed: the epoch orders it after a notification. */
        if (LOAD(workers->closing, RELAXED) || recruitment_is_asked(&worker->recruitment) ||
            !event_count_wait(event_count, epoch, deadline))
            return false;
    }
}
