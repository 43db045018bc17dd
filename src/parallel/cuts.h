/* cuts.h: a range cut into parts. Nothing overflows. */
#pragma once

#include "sched/teams/range.h"

/* Part i begins at `begin` + (i * `step` >> `shift` & `mask`). */
struct cuts {
    size_t begin;
    size_t end;
    size_t count;
    size_t step;
    size_t mask;
    unsigned shift;
};

/* Parts of one length, the last perhaps shorter. The range must not be empty. A length of 0 leaves
 * it whole. */
static inline struct cuts cuts_of(size_t begin, size_t end, size_t length)
{
    if (length == 0 || length > end - begin)
        length = end - begin;
    return (struct cuts){begin, end, (end - begin - 1) / length + 1, length, SIZE_MAX, 0};
}

/* 2^`shift` parts, which must be no more than the items. They end where range_part()'s do. */
static inline struct cuts even_cuts(size_t begin, size_t end, unsigned shift)
{
    size_t mask = 0 - part_alignment((end - begin) >> shift);
    return (struct cuts){begin, end, (size_t)1 << shift, end - begin, mask, shift};
}

static inline size_t cut_length(const struct cuts *cuts)
{
    return cuts->step >> cuts->shift;
}

static inline size_t cut_begin(const struct cuts *cuts, size_t index)
{
    size_t fraction = cuts->step - (cut_length(cuts) << cuts->shift);
    return cuts->begin +
           ((index * cut_length(cuts) + (index * fraction >> cuts->shift)) & cuts->mask);
}

static inline size_t cut_end(const struct cuts *cuts, size_t index)
{
    return index + 1 == cuts->count ? cuts->end : cut_begin(cuts, index + 1);
}
