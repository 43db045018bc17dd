/* backpressure.h: how a producer that has found the queue full bides its time.
 *
 * With the queue just empty or just full, each job takes cache lines from the other side and
 * perhaps wakes it. So whoever has caught up lets a batch form. Nothing here decides whether a
 * thread is woken, only how soon it next looks.
 */
#pragma once

#include "inject/injector.h"
#include "sync/spin.h"
#include "sync/stop.h"

/* How long to let a batch form, in a pool whose threads spin for `spin_ns`. */
int64_t backpressure_batch_ns(const struct injector *injector, int64_t spin_ns);

/* Spin until a permit has come back, or for up to `spin_ns`, but only for one batch behind other
 * producers. Returns 0 if it is worth trying again, a negative number if the queue is not moving,
 * or else how long to nap: the jobs ahead will keep the workers busy, or another producer is
 * watching to refill the queue. */
int64_t backpressure_watch(struct injector *injector, struct spin *spin, int64_t spin_ns,
                           int64_t deadline, struct stop *stop);

/* Whether a nap is over early. If not, `parker` is woken when it may be. */
bool backpressure_ends_nap(void *injector, struct parker *parker);

/* For a consumer that is about to sleep. */
void backpressure_wake_nappers(struct injector *injector);
