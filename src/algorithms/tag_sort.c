#include "algorithms/tag_sort.h"

#include "algorithms/quicksort.h"

#include <stdlib.h>

#define SAMPLE 8

struct tagging {
    const struct sort_key *key;
    size_t size;
    const char *records;
    unsigned index_bits;
    const struct word_kernels *kernels;
};

static void sort_ties(const struct tagging *tagging, uint32_t *tags, size_t count);

/* Tag and sort the records that `tags` name in rising order, or all of them if `is_first`. */
static ALWAYS_INLINED void sort_tags(struct sort_key key, size_t size,
                                     const struct tagging *tagging, uint32_t *tags, size_t count,
                                     bool is_first)
{
    const char *records = tagging->records;
    const unsigned index_bits = tagging->index_bits;
    const uint32_t index_mask = (1U << index_bits) - 1;
    struct bounds bounds = NO_BOUNDS;
    for (size_t i = 0; i < count; i++)
        bounds = bounds_with(bounds,
                             word_of(key, records + (is_first ? i : tags[i] & index_mask) * size));

    unsigned bits = bits_in(bounds.high - bounds.low) + index_bits;
    unsigned dropped = bits > 32 ? bits - 32 : 0;
    unsigned small = 0;
    for (size_t i = 0; is_first && dropped > 0 && i < SAMPLE; i++)
        small += is_near_bottom(bounds, word_of(key, records + count * i / SAMPLE * size));
    const bool is_skewed = small > SAMPLE / 2;
    for (size_t i = 0; i < count; i++) {
        size_t index = is_first ? i : tags[i] & index_mask;
        uint64_t word = word_of(key, records + index * size) - bounds.low;
        word = is_skewed ? log_scale(word, 32 - index_bits - EXPONENT_BITS) : word >> dropped;
        tags[i] = (uint32_t)(word << index_bits | index);
    }
    if (bounds.low < bounds.high)
        quicksort_words(tagging->kernels, (char *)tags, count);
    if (dropped > 0)
        sort_ties(tagging, tags, count);
}

static ALWAYS_INLINED void sort_ties_of(struct sort_key key, size_t size,
                                        const struct tagging *tagging, uint32_t *tags, size_t count)
{
    const uint32_t index_mask = (1U << tagging->index_bits) - 1;
    for (size_t end = 1; end < count; end++) {
        if (__builtin_expect((tags[end - 1] ^ tags[end]) > index_mask, true))
            continue;
        uint32_t *tied = &tags[end - 1];
        while (end < count && (*tied ^ tags[end]) <= index_mask)
            end++;
        if (&tags[end] - tied > 2) {
            sort_tags(key, size, tagging, tied, (size_t)(&tags[end] - tied), false);
        } else {
            /* Most ties are of two. */
            bool swaps = word_of(key, tagging->records + (tied[0] & index_mask) * size) >
                         word_of(key, tagging->records + (tied[1] & index_mask) * size);
            uint32_t change = (tied[0] ^ tied[1]) & -(uint32_t)swaps;
            tied[0] ^= change;
            tied[1] ^= change;
        }
    }
}

static void sort_ties(const struct tagging *tagging, uint32_t *tags, size_t count)
{
    FOR_LAYOUT(sort_ties_of, *tagging->key, tagging->size, tagging, tags, count);
}

static ALWAYS_INLINED void sort_into(struct sort_key key, size_t size,
                                     const struct tagging *tagging, uint32_t *tags, char *to,
                                     size_t count)
{
    const char *records = tagging->records;
    const uint32_t index_mask = (1U << tagging->index_bits) - 1;
    sort_tags(key, size, tagging, tags, count, true);
    for (size_t i = 0; i < count; i++)
        skua_copy_(to + i * size, records + (tags[i] & index_mask) * size, size);
}

bool tag_sort(const struct sort_key *key, size_t size, const char *from, char *to, size_t count)
{
    uint32_t *tags = malloc(count * sizeof *tags);
    if (!tags)
        return false;
    struct tagging tagging = {key, size, from, bits_in(count - 1), word_kernels_for(sizeof *tags)};
    FOR_LAYOUT(sort_into, *key, size, &tagging, tags, to, count);
    free(tags);
    return true;
}
