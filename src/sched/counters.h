/* counters.h: what a worker or a visitor counts, on lines of its own. relaxed: it orders nothing.
 */
#pragma once

#include "os/atomics.h"

struct counters {
    ATOMIC(uint64_t) completed;
    ATOMIC(uint64_t) done;
    ATOMIC(uint64_t) failed;
    ATOMIC(uint64_t) tasks; /* of groups and graphs */
    ATOMIC(uint64_t) steals;
    ATOMIC(uint64_t) joins; /* of teams */
    ATOMIC(uint64_t) parks;
    ATOMIC(uint64_t) wakeups;
    /* The time spent busy. During a busy spell, that less the spell's start: a negative number, so
     * that one load tells a reader both. */
    ATOMIC(int64_t) busy_clock;
};

/* For a count that only the caller writes. */
static inline void count_up(ATOMIC(uint64_t) *count, uint64_t amount)
{
    STORE(*count, LOAD(*count, RELAXED) + amount, RELAXED);
}

static inline void counters_begin_busy(struct counters *counters, int64_t now)
{
    STORE(counters->busy_clock, LOAD(counters->busy_clock, RELAXED) - now, RELAXED);
}

static inline int64_t counters_busy_ns(struct counters *counters, int64_t now)
{
    int64_t clock = LOAD(counters->busy_clock, RELAXED);
    if (clock >= 0)
        return clock;
    return clock + now > 0 ? clock + now : 0;
}

static inline void counters_end_busy(struct counters *counters, int64_t now)
{
    STORE(counters->busy_clock, counters_busy_ns(counters, now), RELAXED);
}

/* `now` matters only if `part` is busy. */
static inline void counters_add(struct counters *sum, struct counters *part, int64_t now)
{
    count_up(&sum->completed, LOAD(part->completed, RELAXED));
    count_up(&sum->done, LOAD(part->done, RELAXED));
    count_up(&sum->failed, LOAD(part->failed, RELAXED));
    count_up(&sum->tasks, LOAD(part->tasks, RELAXED));
    count_up(&sum->steals, LOAD(part->steals, RELAXED));
    count_up(&sum->joins, LOAD(part->joins, RELAXED));
    count_up(&sum->parks, LOAD(part->parks, RELAXED));
    count_up(&sum->wakeups, LOAD(part->wakeups, RELAXED));
    STORE(sum->busy_clock, LOAD(sum->busy_clock, RELAXED) + counters_busy_ns(part, now), RELAXED);
}
