/* observer.h: what a pool keeps only so that it can be seen: its name, and its workers' meters. */
#pragma once

#include "observe/governor.h"
#include "observe/meter.h"

struct observer {
    char *name;
    bool timing;
    bool self_sizing;
    struct meters meters;

    /* Workers review the size as they finish jobs, so an idle pool needs no timer for it. */
    ATOMIC(int64_t) next_review; /* NEVER while one of them does, which guards the governor */
    struct governor governor;
};

/* Set up a zeroed observer. False if memory has run out. */
bool observer_init(struct observer *observer, const skua_config *config);

/* What the pool's scheduler is to call. Without timing that is the executor itself, so such a pool
 * does not so much as test for it. */
struct sched_client observer_client(struct observer *observer);

/* Once the pool has no thread. */
void observer_destroy(struct observer *observer);
