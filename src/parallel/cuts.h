/* cuts.h: a range cut into parts of one length, the last perhaps shorter. Nothing overflows. */
#pragma once

#include <stddef.h>

struct cuts {
    size_t begin;
    size_t end;
    size_t length;
    size_t count;
};

/* The range must not be empty. A length of 0 leaves it whole. */
static inline struct cuts cuts_of(size_t begin, size_t end, size_t length)
{
    if (length == 0 || length >= end - begin)
        return (struct cuts){begin, end, end - begin, 1};
    return (struct cuts){begin, end, length, (end - begin - 1) / length + 1};
}

static inline size_t cut_begin(const struct cuts *cuts, size_t index)
{
    return cuts->begin + index * cuts->length;
}

static inline size_t cut_end(const struct cuts *cuts, size_t index)
{
    return index + 1 == cuts->count ? cuts->end : cut_begin(cuts, index + 1);
}
