/* event_count.h: the one way in which a Skua thread sleeps. A Concurrency Kit event count on a
 * futex.
 *
 * A waiter takes an epoch, checks its condition, and waits on the epoch. A notifier changes
 * the condition and notifies. That ends any wait on an earlier epoch, so no wake-up is lost.
 *
 * A notification wakes every waiter, and touches the event count again after they may have left, so
 * it must outlive its notifiers. It carries no data; the condition's own atomics do that.
 */
#pragma once

#include <ck_ec.h>
#include <stdbool.h>
#include <stdint.h>

/* Ready when zeroed. */
struct event_count {
    struct ck_ec32 count;
};

uint32_t event_count_epoch(const struct event_count *event_count);

/* False if the clock reached `deadline`, which may be NEVER, before a notification. */
bool event_count_wait(struct event_count *event_count, uint32_t epoch, int64_t deadline);

void event_count_notify(struct event_count *event_count);
