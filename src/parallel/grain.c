#include "parallel/grain.h"

#include "os/atomics.h"
#include "os/memory.h"

#define MEMORY_BITS 10

/* Each entry holds a key, and the work of a loop whose length is the key's power of two. The lowest
 * bit of that is `is_clumped`. Keys that collide forget each other. relaxed throughout: any value
 * is a valid guess. */
static ATOMIC(uint64_t) memory[1 << MEMORY_BITS];

#define ENTRY(key) memory[(key) >> (32 - MEMORY_BITS)]

struct estimate grain_estimate(uintptr_t body, size_t length)
{
    struct magnitude magnitude = magnitude_of(length);
    uint32_t key = (uint32_t)(hash_address(body * 64 + magnitude.exponent) >> 32);
    uint64_t entry = LOAD(ENTRY(key), RELAXED);
    uint64_t cost = entry >> 32 == key ? (uint32_t)entry : 0;
    return (struct estimate){key, magnitude, (int64_t)(cost * magnitude.mantissa / 256), cost & 1};
}

/* One body may stand for cheap and costly loops alike, and the costly ones matter most. So the
 * estimate falls slowly and rises at once, unless an interrupt could explain the rise. */
void grain_correct(const struct estimate *estimate, int64_t work_ns, bool is_clumped)
{
    int64_t known = estimate->work_ns;
    if (work_ns < known * 3 / 4)
        work_ns = known * 3 / 4;
    else if (known > 0 && work_ns < ALWAYS_SHARED_NS && work_ns > 2 * known)
        work_ns = 2 * known;
    uint64_t cost = least((uint64_t)work_ns * 256 / estimate->length.mantissa + 2, UINT32_MAX);
    STORE(ENTRY(estimate->key), (uint64_t)estimate->key << 32 | (cost & ~UINT64_C(1)) | is_clumped,
          RELAXED);
}
