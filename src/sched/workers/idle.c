#include "sched/workers/idle.h"

#include "os/backoff.h"
#include "os/thread.h"
#include "sync/spin.h"

void idle_park(struct idle *idle, struct worker *worker)
{
    STORE(worker->unparked, false, RELAXED); /* relaxed: its bit publishes it */
    roster_set_asleep(worker);
    idle_add(idle, IDLE_ASLEEP - IDLE_AWAKE - (worker->is_counted ? IDLE_SEARCHING : 0));
    worker->is_counted = true; /* by its waker */
}

bool idle_unpark(struct idle *idle, uint64_t word, struct worker *preferred)
{
    word %= IDLE_VISITED;
    if (!CAS(idle->word, word, word - IDLE_ASLEEP + IDLE_AWAKE + IDLE_SEARCHING, SEQ_CST))
        return false;
    if (preferred && roster_claim(preferred)) {
        STORE(preferred->waker_cpu, -1, RELAXED); /* relaxed: its own, as is the next */
        STORE(preferred->unparked, true, RELAXED);
        return true;
    }

    rcu_enter(); /* once it is unparked, it could leave before we have notified it */
    struct worker *worker;
    while (!(worker = roster_claim_first(&idle->roster)))
        continue; /* another waker has taken the bit ahead of us, and left one behind us */
    STORE(worker->waker_cpu, thread_cpu(), RELAXED); /* relaxed: a hint */
    /* release: pairs with the sleeper's load, so that its own changes to the word come later. */
    STORE(worker->unparked, true, RELEASE);
    worker_notify(worker);
    rcu_leave();
    return true;
}

void idle_unpark_self(struct idle *idle, struct worker *worker)
{
    struct backoff backoff = {0};
    struct losses losses = {0};
    while (!LOAD(worker->unparked, ACQUIRE)) { /* acquire: pairs with idle_unpark() */
        uint64_t word = idle_word(idle);
        if (idle_sleepers(word) == 0 || !roster_is_asleep(worker))
            backoff_wait(&backoff); /* a waker is on its way to us */
        else if (!idle_unpark(idle, word, worker))
            spin_after_loss(&losses, FAN_OUT); /* a gang wakes many at once */
    }
}

void idle_uncount(struct idle *idle, uint64_t counts)
{
    uint64_t word = FETCH_SUB(idle->word, counts, SEQ_CST) - counts;
    /* Others may have left their work to it. A sleeper's search makes up for that. */
    while (idle_sleepers(word) > 0 && idle_searchers(word) == 0 && !idle_unpark(idle, word, NULL))
        word = idle_word(idle);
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
    struct roster_scan scan = {&idle->roster, .only_asleep = true};
    for (struct worker *worker; (worker = roster_next(&scan));)
        worker_notify(worker);
}
