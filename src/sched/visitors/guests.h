/* guests.h: the threads that a pool must wait for.
 *
 * A guest is a worker, a visitor, or a caller that might still be here when another thread sees
 * that the pool is done with. The pool is not freed under it, and leaving must be its last touch.
 *
 * An errand is a guest that has a job in hand outside the queue and the workers, to run or to
 * cancel it. The pool is not idle, and does not end, before the errand does.
 */
#ifndef SKUA_SCHED_VISITORS_GUESTS_H
#define SKUA_SCHED_VISITORS_GUESTS_H

#include "sched/thread_context.h"

/* Ready when zeroed. */
struct guests {
    CACHE_ALIGNED ATOMIC(uint64_t) word;
    ATOMIC(size_t) errands;
    ATOMIC(size_t) bookings; /* accepted jobs that may come due later. They keep it from ending. */
};

void guests_enter(struct sched *sched);
void guests_leave(struct sched *sched);
void guests_await(struct sched *sched);

/* On the stack of the thread that runs it. */
struct errand {
    struct sched *sched;
    struct errand *outer;
};

void errand_begin(struct errand *errand, struct sched *sched);
void errand_end(struct errand *errand);

/* Whether the pool would wait for this very thread. */
bool guests_include_caller(const struct sched *sched);

#endif
