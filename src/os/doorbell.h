/* doorbell.h: the one way in which a Skua thread sleeps. A Concurrency Kit event count on a futex.
 *
 * A waiter takes a ticket, checks its condition, and waits on the ticket. A ringer changes the
 * condition and rings. A ring after the ticket was taken ends the wait, so none is lost.
 *
 * A ring wakes every waiter, and touches the bell again after they may have left: the bell must
 * outlive its ringers. It carries no data; the condition's own atomics do that.
 */
#ifndef SKUA_OS_DOORBELL_H
#define SKUA_OS_DOORBELL_H

#include <ck_ec.h>
#include <stdbool.h>
#include <stdint.h>

/* Ready when zeroed. */
struct doorbell {
    struct ck_ec32 count;
};

uint32_t doorbell_ticket(const struct doorbell *bell);

/* False if the clock reached `deadline`, which may be NEVER, before a ring. */
bool doorbell_wait(struct doorbell *bell, uint32_t ticket, int64_t deadline);

void doorbell_ring(struct doorbell *bell);

#endif
