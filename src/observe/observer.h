/* observer.h: what a pool keeps only so that it can be seen: its name, and its workers' meters.
 *
 * With timing on, the observer puts itself between the scheduler and the submit layer. So a pool
 * without timing does not so much as test for it.
 */
#ifndef SKUA_OBSERVE_OBSERVER_H
#define SKUA_OBSERVE_OBSERVER_H

#include "observe/governor.h"
#include "observe/meter.h"

struct meter_slot;

struct observer {
    char *name;
    bool timing;
    bool self_sizing;
    struct sched_client inner; /* the calls that it has wrapped */
    ATOMIC(struct meter_slot *) meter_slots;
    struct meter_slot *vacant; /* under the scheduler's lock */

    /* Workers review the size as they finish jobs, so an idle pool needs no timer for it. */
    ATOMIC(int64_t) next_review; /* NEVER while one of them does, which guards the governor */
    struct governor governor;
};

/* Set up a zeroed observer. False if memory has run out. */
bool observer_init(struct observer *observer, const skua_config *config);

/* Before the scheduler has any thread. */
void observer_attach(struct observer *observer, struct sched *sched);

/* After it has none again. */
void observer_destroy(struct observer *observer);

/* Add up what all workers, past and present, have measured. */
void observer_read(struct observer *observer, struct meter *sum);

#endif
