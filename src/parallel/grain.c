#include "parallel/grain.h"

ATOMIC(uint64_t) grain_memory[1 << GRAIN_MEMORY_BITS];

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
    STORE(GRAIN_ENTRY(estimate->key),
          (uint64_t)estimate->key << 32 | (cost & ~UINT64_C(1)) | is_clumped, RELAXED);
}
