/* yields.c: give the CPU away between atomic steps, at seeded random. */
#include "support/rng.h"

#include <sched.h>
#include <stdatomic.h>

void atomic_step(void);

enum {
    LONGEST_GAP_BITS = 11
};

static struct rng seeded;

__attribute__((constructor)) static void seed_yields(void)
{
    seeded = rng_seeded();
}

/* Each thread gets a different sequence. A lock here would order memory, and hide races. */
static struct rng rng_for_new_thread(void)
{
    static atomic_uint threads;
    struct rng rng = seeded;
    rng.state[1] ^= (unsigned short)atomic_fetch_add_explicit(&threads, 1, memory_order_relaxed);
    return rng_split(&rng);
}

void atomic_step(void)
{
    static _Thread_local struct rng rng;
    static _Thread_local uint64_t steps_left;
    if (steps_left == 0)
        rng = rng_for_new_thread();
    else if (--steps_left == 0)
        sched_yield();
    else
        return;
    /* Short gaps split one operation several times; long ones let a thread get far ahead. */
    steps_left = 1 + rng_below(&rng, UINT64_C(2) << rng_below(&rng, LONGEST_GAP_BITS));
}
