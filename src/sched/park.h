/* park.h: how any thread waits for a condition: it spins, and then sleeps in the parking lot.
 *
 * While it sleeps it is counted out of every pool that it is running in.
 */
#pragma once

#include "sync/parking_lot.h"

struct sched;

/* Whether a wait is over. It must pass `parker`, which is NULL unless the thread is about to
 * sleep, to parkers_register() before it looks. */
typedef bool (*wait_check)(void *arg, struct parker *parker);

struct timeout {
    int64_t deadline;
    int64_t spin_ns;
    bool stoppable; /* by the caller's own stop request */
};

/* Wait until check() is true: SKUA_OK, SKUA_TIMEOUT or SKUA_STOPPED. */
skua_status park_until(wait_check check, void *arg, struct timeout timeout);

/* The same, for tasks of `joined`. Spares replace a worker that sleeps here as in any join. */
skua_status park_in_join(const struct sched *joined, wait_check check, void *arg,
                         struct timeout timeout);

/* When a time-out that begins now ends. */
int64_t deadline_after(int64_t timeout_ns);
