#include "sched/workers/idle.h"

#include "os/thread.h"
#include "sched/this_thread.h"

uint64_t idle_park(struct idle *idle, struct worker *worker)
{
    /* relaxed: the lock orders this before idle_unpark(). */
    STORE(worker->unparked, false, RELAXED);
    uint64_t counts = IDLE_AWAKE + IDLE_SEARCHING - (idle->sleepers ? 0 : IDLE_SLEEPERS);
    worker->previous_sleeper = NULL;
    worker->next_sleeper = idle->sleepers;
    if (idle->sleepers)
        idle->sleepers->previous_sleeper = worker;
    idle->sleepers = worker;
    return FETCH_SUB(idle->word, counts, SEQ_CST) - counts;
}

void idle_unpark(struct idle *idle, struct worker *worker)
{
    if (worker->next_sleeper)
        worker->next_sleeper->previous_sleeper = worker->previous_sleeper;
    if (worker->previous_sleeper)
        worker->previous_sleeper->next_sleeper = worker->next_sleeper;
    else
        idle->sleepers = worker->next_sleeper;
    idle_add(idle, IDLE_AWAKE + IDLE_SEARCHING - (idle->sleepers ? 0 : IDLE_SLEEPERS));
    /* relaxed: a hint. */
    STORE(worker->waker_cpu, &worker->context == this_thread.current ? -1 : thread_cpu(), RELAXED);
    /* release: pairs with the sleeper's load, so that its own changes to the word come later. */
    STORE(worker->unparked, true, RELEASE);
}

void idle_uncount(struct idle *idle, uint64_t counts)
{
    uint64_t word = FETCH_SUB(idle->word, counts, SEQ_CST) - counts;
    /* Others may have left their work to it. A sleeper's search makes up for that. */
    struct worker *sleeper = idle->sleepers;
    if (sleeper && idle_searchers(word) == 0) {
        idle_unpark(idle, sleeper);
        worker_notify(sleeper);
    }
}

void idle_set_blocking(struct idle *idle, bool blocking)
{
    if (blocking)
        FETCH_OR(idle->word, IDLE_BLOCKING, SEQ_CST);
    else
        FETCH_AND(idle->word, ~IDLE_BLOCKING, SEQ_CST);
}

void idle_notify_sleepers(struct idle *idle)
{
    for (struct worker *worker = idle->sleepers; worker; worker = worker->next_sleeper)
        worker_notify(worker);
}
