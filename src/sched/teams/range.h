/* range.h: a stretch of a loop's units, and where to cut it.
 *
 * Long parts end on round numbers, so that vector code meets aligned data and neighbours write
 * different cache lines.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
    uint32_t first;
    uint32_t end;
};

static inline uint32_t range_length(struct range range)
{
    return range.end - range.first;
}

/* `size` units into the range, or a little less. */
static inline uint32_t range_cut(struct range range, uint32_t size)
{
    uint32_t point = range.first + size;
    return size < 16 || point == range.end ? point : point - point % (size < 256 ? 16 : 64);
}

/* Remove about `size` units from the front, as its holder does. Returns them. */
static inline struct range range_take_front(struct range *range, uint32_t size)
{
    struct range taken = {range->first, range_cut(*range, size)};
    range->first = taken.end;
    return taken;
}

/* Remove all but about `size`, as a thief does. */
static inline struct range range_take_back(struct range *range, uint32_t size)
{
    struct range taken = {range_cut(*range, size), range->end};
    range->end = taken.first;
    return taken;
}

/* A range fits in a word, so that either can do so by one compare-and-swap. */
static inline uint64_t range_word(struct range range)
{
    return (uint64_t)range.end << 32 | range.first;
}

static inline struct range range_in(uint64_t word)
{
    return (struct range){(uint32_t)word, (uint32_t)(word >> 32)};
}

/* Equal parts of this length are cut at multiples of the result. */
static inline size_t part_alignment(size_t length)
{
    return length >= 128 ? 16 : length >= 32 ? 8 : 1;
}

/* Part `index` of `count` that are nearly equal. None is empty if there are as many units. */
static inline struct range range_part(struct range range, uint32_t index, uint32_t count)
{
    uint64_t length = range_length(range);
    uint64_t mask = 0 - part_alignment(length / count);
    uint32_t end = range.first + (uint32_t)(length * (index + 1) / count & mask);
    return (struct range){range.first + (uint32_t)(length * index / count & mask),
                          index + 1 == count ? range.end : end};
}
