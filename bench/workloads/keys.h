/* keys.h: repeatable random numbers, and the check of a sort. */
#ifndef BENCH_KEYS_H
#define BENCH_KEYS_H

#include "harness/support.h"

#include <stdint.h>

static inline uint32_t random_key(uint32_t index)
{
    uint64_t state = (index + UINT64_C(1)) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((state ^ state >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline void check_sorted(const uint32_t *keys, const uint32_t *input, size_t count)
{
    uint32_t balance = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && keys[i - 1] > keys[i])
            fail("key %zu is out of order", i);
        balance += random_key(keys[i]) - random_key(input[i]);
    }
    if (balance != 0)
        fail("the sorted keys are not those of the input");
}

#endif
