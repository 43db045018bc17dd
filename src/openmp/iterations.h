/* iterations.h: a loop's bounds and step, whatever its type and direction. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The iterations of a loop, of either type. Arithmetic on them wraps. */
struct iterations {
    uint64_t start;
    uint64_t step;
    uint64_t end;
    uint64_t count;
};

static inline struct iterations unsigned_iterations(bool is_up, uint64_t start, uint64_t end,
                                                    uint64_t step)
{
    struct iterations iterations = {start, step, end, 0};
    uint64_t distance = is_up ? end - start : start - end;
    uint64_t stride = is_up ? step : 0 - step;
    if (is_up ? start < end : start > end)
        iterations.count = stride <= 1 ? distance : (distance - 1) / stride + 1;
    return iterations;
}

/* Adding half the range keeps the order of signed values among unsigned ones. */
static inline struct iterations signed_iterations(long start, long end, long step)
{
    uint64_t half = UINT64_C(1) << 63;
    struct iterations moved =
        unsigned_iterations(step > 0, (uint64_t)start + half, (uint64_t)end + half, (uint64_t)step);
    return (struct iterations){(uint64_t)start, moved.step, (uint64_t)end, moved.count};
}
