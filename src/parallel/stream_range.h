/* stream_range.h: the items that a participant has claimed and not begun, in one word.
 *
 * The holder takes them from the front, one at a time, and a thief takes the back half. Both swap
 * the whole word, so each item goes to one of them. The word says all that there is to know, so it
 * does not matter whether a value has been there before.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* From the lowest bit: the count; whether the items have proved slow; a tag, which for a
 * participant is their stage; and the low half of the first one's number, which is enough as a
 * window is shorter than 2^32. */
#define RANGE_LONGEST UINT16_MAX
#define RANGE_SLOW (UINT64_C(1) << 16)
#define RANGE_TAG_SHIFT 17
#define RANGE_TAGS (UINT64_C(1) << 15)
#define RANGE_FIRST_SHIFT 32

static inline uint64_t range_make(uint64_t first, uint64_t count, bool is_slow, uint64_t tag)
{
    return first << RANGE_FIRST_SHIFT | tag % RANGE_TAGS << RANGE_TAG_SHIFT |
           (is_slow ? RANGE_SLOW : 0) | count;
}

static inline uint32_t range_count(uint64_t range)
{
    return range & RANGE_LONGEST;
}

static inline bool range_is_slow(uint64_t range)
{
    return range & RANGE_SLOW;
}

static inline uint32_t range_tag(uint64_t range)
{
    return (range >> RANGE_TAG_SHIFT) % RANGE_TAGS;
}

/* `later` is a number that is at or after it, by no more than a window. */
static inline uint64_t range_first(uint64_t range, uint64_t later)
{
    return later - (uint32_t)(later - (range >> RANGE_FIRST_SHIFT));
}

/* Whether they are one range, of which the holder may have begun some more. */
static inline bool range_has_same_end(uint64_t a, uint64_t b)
{
    return range_tag(a) == range_tag(b) &&
           (uint32_t)((a >> RANGE_FIRST_SHIFT) + range_count(a)) ==
               (uint32_t)((b >> RANGE_FIRST_SHIFT) + range_count(b));
}

/* These two need a range that is not empty. */
static inline uint64_t range_without_first(uint64_t range)
{
    return range + (UINT64_C(1) << RANGE_FIRST_SHIFT) - 1;
}

static inline uint64_t range_after_steal(uint64_t range)
{
    return range_make(range >> RANGE_FIRST_SHIFT, range_count(range) / 2, true, range_tag(range));
}
