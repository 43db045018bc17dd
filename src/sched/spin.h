/* spin.h: waiting without sleeping, measured in time. */
#ifndef SKUA_SCHED_SPIN_H
#define SKUA_SCHED_SPIN_H

#include "os/clock.h"
#include "os/thread.h"

/* With more threads than CPUs, whoever we wait for may be waiting for our CPU. */
#define YIELD_INTERVAL (2 * MICROSECOND)

struct spin {
    int64_t now;
    int64_t since;
    int64_t next_yield;
};

static inline struct spin spin_begin(void)
{
    int64_t now = clock_now();
    return (struct spin){now, now, now + YIELD_INTERVAL};
}

static inline bool spin_exceeds(const struct spin *spin, int64_t span)
{
    return spin->now - spin->since >= span;
}

static inline void spin_turn(struct spin *spin)
{
    bool yields = spin->now >= spin->next_yield;
    if (yields)
        thread_yield();
    else
        thread_pause();
    spin->now = clock_now();
    if (yields)
        spin->next_yield = spin->now + YIELD_INTERVAL;
}

#endif
