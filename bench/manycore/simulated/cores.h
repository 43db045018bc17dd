/* cores.h: virtual time.
 *
 * Each thread has a core and a clock to itself. One runs at a time, and before it does anything
 * that another could notice, it gives way to any whose clock is earlier. Nothing here depends on
 * real time or on where the kernel puts memory, so a run repeats exactly.
 */
#ifndef MANYCORE_CORES_H
#define MANYCORE_CORES_H

#include "costs.h"
#include "manycore/machine.h"

#include <math.h>
#include <stdbool.h>

enum {
    MAX_CORES = 512
};

#define FOR_EVER ((double)INFINITY)

struct core {
    double now;   /* while it sleeps, its deadline */
    double slept; /* in all */
    unsigned number;
    unsigned socket;

    const void *awaited; /* NULL unless it sleeps */
    double asleep_since;
    unsigned place_in_queue;
};

extern struct machine machine;
extern struct core *this_core;

/* The earliest clock but this core's. */
extern double next_turn;

/* Map memory at an address that follows from `base` and the machine's layout alone. */
char *map_repeatably(uintptr_t base, size_t size);

/* Leave the real thread's stack for good, and run `entry` on core 0. */
void cores_boot(void (*entry)(void));

/* Have a core that is new, or has halted, run `entry` after `delay`. Returns its pthread_self(). */
uintptr_t core_start(unsigned number, double delay, void (*entry)(void));
void core_halt(void);

void core_give_way(void);

static inline void core_await_turn(void)
{
    if (this_core->now > next_turn + LEAD_NS)
        core_give_way();
}

static inline void core_spend(double ns)
{
    this_core->now += ns;
    core_await_turn();
}

/* False if the deadline came before a core_wake() of `key`. */
bool core_sleep(const void *key, double deadline);

/* Wake the core that has slept longest on `key`, if there is one, at the waker's cost. */
bool core_wake(const void *key);

/* Delay every other core that is awake, and count them. */
unsigned cores_interrupt(double ns);

#endif
