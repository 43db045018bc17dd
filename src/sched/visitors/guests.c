#include "sched/visitors/guests.h"

#include "os/clock.h"
#include "sched/sched.h"

/* Shared by all pools, because the last guest may touch nothing of its own pool afterwards. */
static ATOMIC(uint64_t) last_guest_parkers;

#define AWAITED UINT64_C(1)
#define GUEST UINT64_C(2)

static THREAD_LOCAL struct errand *innermost_errand;

void guests_enter(struct sched *sched)
{
    /* relaxed: the caller already keeps the pool alive, or is ordered before its destruction. */
    FETCH_ADD(sched->guests.word, GUEST, RELAXED);
}

void guests_leave(struct sched *sched)
{
    /* seq_cst: pairs with are_gone(), after which the pool is freed. */
    if (FETCH_SUB(sched->guests.word, GUEST, SEQ_CST) == GUEST + AWAITED)
        parkers_notify(&last_guest_parkers);
}

static bool are_gone(void *arg, struct parker *parker)
{
    struct guests *guests = arg;
    parkers_register(&last_guest_parkers, parker);
    return FETCH_OR(guests->word, AWAITED, SEQ_CST) < GUEST;
}

void guests_await(struct sched *sched)
{
    park_until(are_gone, &sched->guests, (struct timeout){.deadline = NEVER});
}

void errand_begin(struct errand *errand, struct sched *sched)
{
    *errand = (struct errand){sched, innermost_errand};
    innermost_errand = errand;
    guests_enter(sched);
    /* seq_cst, here and below: pairs with workers_check_end() and workers_is_idle(). */
    FETCH_ADD(sched->guests.errands, 1, SEQ_CST);
}

void errand_end(struct errand *errand)
{
    struct sched *sched = errand->sched;
    innermost_errand = errand->outer;
    if (FETCH_SUB(sched->guests.errands, 1, SEQ_CST) == 1) {
        wait_queue_notify(&sched->workers.idle_waiters);
        workers_check_end(sched);
    }
    guests_leave(sched);
}

bool guests_include_caller(const struct sched *sched)
{
    const struct errand *errand = innermost_errand;
    while (errand && errand->sched != sched)
        errand = errand->outer;
    return errand || thread_is_inside(sched);
}
