/* grain.h: what a loop is likely to cost, and how much of it to take at a time.
 *
 * A piece cannot be shared once its body has been called, so pieces should be short. Each costs
 * some tens of nanoseconds, so they should be long. Two things settle it: how long the last piece
 * took, and how long the same body took when it last ran over a range of about this length. The
 * second is only a guess. Every piece is timed, so a wrong one is put right when a piece returns.
 */
#pragma once

#include "os/atomics.h"
#include "os/memory.h"
#include "sync/tuning.h"

/* A range's length, as `mantissa` / 256 * 2^`exponent`. */
struct magnitude {
    uint32_t exponent;
    uint32_t mantissa;
};

static inline struct magnitude magnitude_of(size_t length)
{
    unsigned zeros = (unsigned)__builtin_clzll(length);
    return (struct magnitude){63 - zeros, (uint32_t)(length << zeros >> 55)};
}

struct estimate {
    uint32_t key;
    struct magnitude length;
    int64_t work_ns; /* summed over all participants; 0 if nothing is known */
    bool is_clumped; /* a piece took many times as long as it was meant to */
};

/* Each entry holds a key, and the work of a loop whose length is the key's power of two. The lowest
 * bit of that is `is_clumped`. Keys that collide forget each other. relaxed throughout: any value
 * is a valid guess. */
#define GRAIN_MEMORY_BITS 10
extern ATOMIC(uint64_t) grain_memory[1 << GRAIN_MEMORY_BITS];
#define GRAIN_ENTRY(key) grain_memory[(key) >> (32 - GRAIN_MEMORY_BITS)]

static inline struct estimate grain_estimate(uintptr_t body, size_t length)
{
    struct magnitude magnitude = magnitude_of(length);
    uint32_t key = (uint32_t)(hash_address(body * 64 + magnitude.exponent) >> 32);
    uint64_t entry = LOAD(GRAIN_ENTRY(key), RELAXED);
    uint64_t cost = entry >> 32 == key ? (uint32_t)entry : 0;
    return (struct estimate){key, magnitude, (int64_t)(cost * magnitude.mantissa / 256), cost & 1};
}

void grain_correct(const struct estimate *estimate, int64_t work_ns, bool is_clumped);

/* All threads read an entry, so it is left alone while it is near enough. Among loops that would
 * not be shared at twice the cost, any figure is. */
static inline void grain_learn(const struct estimate *estimate, int64_t work_ns, bool is_clumped)
{
    if (estimate->work_ns > 0 && estimate->work_ns < NEVER_SHARED_NS / 2 &&
        work_ns < NEVER_SHARED_NS / 2)
        return;
    if (work_ns * 4 < estimate->work_ns * 3 || work_ns * 2 >= estimate->work_ns * 3 ||
        is_clumped != estimate->is_clumped)
        grain_correct(estimate, work_ns, is_clumped);
}

/* What a loop's pieces aim at. `longest` is what takes `piece_ns` at the mean cost, so a clump of
 * costly items is spread over many pieces. */
struct grain {
    uint32_t longest;
    uint16_t piece_ns;
    bool is_unknown; /* there is no estimate */
};

static inline struct grain grain_of(const struct estimate *estimate, uint32_t units, uint32_t homes)
{
    int64_t work_ns = estimate->work_ns;
    if (work_ns == 0)
        return (struct grain){units / homes / PIECES_PER_SHARE + 1, PIECE_NS, true};
    if (work_ns <= PIECE_NS)
        return (struct grain){units, PIECE_NS, false};
    int64_t piece_ns = estimate->is_clumped ? 0 : work_ns / homes / PIECES_PER_SHARE;
    piece_ns = piece_ns < PIECE_NS ? PIECE_NS : piece_ns < LONG_PIECE_NS ? piece_ns : LONG_PIECE_NS;
    return (struct grain){(uint32_t)(units * piece_ns / work_ns) + 1, (uint16_t)piece_ns, false};
}

/* A single unit can be no shorter, but it too shows a clump if the mean is far below it. */
static inline bool grain_has_overrun(struct grain grain, uint32_t size, int64_t elapsed_ns)
{
    return elapsed_ns > 8 * LONG_PIECE_NS && (size > 1 || grain.longest > 1);
}

/* The size of a range's first piece. `length` is not 0, here and below. */
static inline uint32_t grain_first(struct grain grain, uint32_t length)
{
    uint32_t part = grain.is_unknown ? 1 : length / PIECES_PER_SHARE + 1;
    return part < grain.longest ? part : grain.longest;
}

/* The size of the next, after one of `size` that took `elapsed_ns`. Near the end of a range it
 * leaves half for a thief, unless the rest is too short to pay for a steal. */
static inline uint32_t grain_next(struct grain grain, uint32_t size, int64_t elapsed_ns,
                                  uint32_t length)
{
    uint64_t elapsed = elapsed_ns < 1 ? 1 : elapsed_ns < SECOND ? (uint64_t)elapsed_ns : SECOND;
    if (length <= grain.longest &&
        (elapsed < NEGLIGIBLE_PIECE_NS || length * elapsed <= size * (uint64_t)HAND_OVER_NS))
        return length;
    uint64_t next = size * (uint64_t)grain.piece_ns / elapsed;
    next = next < grain.longest ? next : grain.longest;
    next = next < length / 2 ? next : length / 2;
    return next > 0 ? (uint32_t)next : 1;
}
