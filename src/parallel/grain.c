#include "parallel/grain.h"

#include "os/atomics.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/thread.h"
#include "sync/age.h"

#define BRIEF_LOOP_PIECES 4
#define LOOPS_PER_TIMING 8

/* Sharing a loop moves its data between caches, and can make a brief one look this much longer. So
 * one in every few of those is tried as brief. */
#define DOUBTFUL_LOOP_NS (4 * WORTH_SHARING_NS)
#define LOOPS_PER_TRIAL 64

/* Pieces aim to be at least this long on average, which keeps their cost near one percent, */
#define CHEAP_PIECE_NS (3 * MICROSECOND)
/* and no piece longer than this, which bounds the imbalance and a job's wait for a helper. */
#define LONG_PIECE_NS (16 * MICROSECOND)

#define PIECES_PER_PARTICIPANT 256
#define GROWTH 8

#define MEMORY_BITS 8

/* Costs are in 256ths of a nanosecond, up to 16 ms. Floats would raise flags in the caller. */
#define TICKS_PER_NS 256

/* Each entry holds a body's hash and its cost per unit. Bodies that collide forget each other.
 * relaxed throughout: any value is a valid guess. */
static ATOMIC(uint64_t) memory[1 << MEMORY_BITS];

static uint32_t hash(uintptr_t body)
{
    return (uint32_t)(hash_address(body) >> 32);
}

static size_t place(uintptr_t body)
{
    return hash(body) >> (32 - MEMORY_BITS);
}

/* 0 if nothing is known. */
static uint64_t recall(uintptr_t body)
{
    uint64_t entry = LOAD(memory[place(body)], RELAXED);
    return entry >> 32 == hash(body) ? (uint32_t)entry : 0;
}

static uint32_t at_least_one(uint64_t size)
{
    return size > 0 ? (uint32_t)size : 1;
}

/* True one time in `period`, in no pattern that a program's loops could fall in step with. */
static bool is_sampled(uint32_t period)
{
    static THREAD_LOCAL uint32_t state;
    state = state * 1664525 + 1013904223;
    return state < UINT32_MAX / period;
}

struct auto_grain grain_for(uintptr_t body, uint32_t units, size_t participants)
{
    uint64_t cost = recall(body);
    uint32_t quarter = at_least_one(((uint64_t)units + BRIEF_LOOP_PIECES - 1) / BRIEF_LOOP_PIECES);
    uint64_t expected_ns = cost * units / TICKS_PER_NS;
    if (cost > 0 && expected_ns < DOUBTFUL_LOOP_NS) {
        bool timed =
            is_sampled(expected_ns < WORTH_SHARING_NS ? LOOPS_PER_TIMING : LOOPS_PER_TRIAL);
        if (timed || expected_ns < WORTH_SHARING_NS)
            return (struct auto_grain){quarter, quarter, true, timed, 2 * WORTH_SHARING_NS};
    }

    uint64_t longest = units / (participants * PIECES_PER_PARTICIPANT);
    uint64_t cheap = cost > 0 ? CHEAP_PIECE_NS * TICKS_PER_NS / cost : 0;
    if (cheap > longest)
        longest = cheap < quarter ? cheap : quarter;
    return (struct auto_grain){at_least_one(longest), at_least_one(cheap), .timed = true,
                               .delay_ns = cost > 0 ? 0 : HAND_OVER_NS};
}

uint32_t grain_next(const struct auto_grain *auto_grain, uint32_t size, int64_t elapsed_ns)
{
    uint64_t next = (uint64_t)size * GROWTH;
    if (elapsed_ns > LONG_PIECE_NS / GROWTH)
        next = (uint64_t)size * LONG_PIECE_NS / (uint64_t)elapsed_ns;
    return next < auto_grain->longest ? at_least_one(next) : auto_grain->longest;
}

void grain_learn(const struct auto_grain *auto_grain, uintptr_t body, uint32_t units,
                 int64_t busy_ns)
{
    uint64_t cost = (uint64_t)busy_ns * TICKS_PER_NS / units + 1;
    if (cost > UINT32_MAX)
        cost = UINT32_MAX;
    uint64_t known = recall(body);
    if (cost * 4 > known * 3 && cost * 2 < known * 3)
        return; /* close enough: leave the cache line shared */
    if (!auto_grain->brief && cost < known / 2)
        cost = known / 2; /* one body may stand for brief and long loops alike */
    else if (auto_grain->brief && cost > known * 3 / 2 && busy_ns < DOUBTFUL_LOOP_NS)
        cost = known * 3 / 2 + 1; /* it may have been an interrupt */
    STORE(memory[place(body)], (uint64_t)hash(body) << 32 | cost, RELAXED);
}
