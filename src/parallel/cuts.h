/* cuts.h: a range cut into parts. Nothing overflows. */
#pragma once

#include "sched/teams/range.h"

/* Part i begins at `begin` + (i * (`length` + `fraction` / 2^`shift`) & `mask`). */
struct cuts {
    size_t begin;
    size_t end;
    size_t count;
    size_t length;
    size_t mask;
    uint32_t fraction;
    uint32_t shift;
};

/* Parts of one length, the last perhaps shorter. The range must not be empty. A length of 0 leaves
 * it whole. */
static inline struct cuts cuts_of(size_t begin, size_t end, size_t length)
{
    if (length == 0 || length >= end - begin)
        return (struct cuts){begin, end, 1, end - begin, SIZE_MAX, 0, 0};
    return (struct cuts){begin, end, (end - begin - 1) / length + 1, length, SIZE_MAX, 0, 0};
}

/* 2^`shift` parts: under 2^32, and no more than the items. They end where range_part()'s do. */
static inline struct cuts even_cuts(size_t begin, size_t end, unsigned shift)
{
    size_t count = (size_t)1 << shift;
    size_t length = (end - begin) >> shift;
    return (struct cuts){begin,
                         end,
                         count,
                         length,
                         0 - part_alignment(length),
                         (uint32_t)((end - begin) & (count - 1)),
                         shift};
}

static inline size_t cut_begin(const struct cuts *cuts, size_t index)
{
    return cuts->begin +
           ((index * cuts->length + (index * cuts->fraction >> cuts->shift)) & cuts->mask);
}

static inline size_t cut_end(const struct cuts *cuts, size_t index)
{
    return index + 1 == cuts->count ? cuts->end : cut_begin(cuts, index + 1);
}
