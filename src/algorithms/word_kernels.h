/* word_kernels.h: the serial inner loops of the quicksort, for this processor. Words need not be
 * aligned. */
#pragma once

#include "algorithms/sort_key.h"
#include "os/vectors.h"

struct word_kernels {
    size_t width;
    size_t few; /* the most words for sort_few(). The next two take only more */
    /* Move the words that are above `pivot` behind the others, and count the others. */
    size_t (*partition)(char *words, size_t count, uint64_t pivot);
    struct bounds (*bounds)(const char *words, size_t count);
    void (*sort_few)(char *words, size_t count);
    /* Turn keys into their words, or back. */
    void (*recode)(char *words, size_t count, const struct sort_key *key, bool back);
};

const struct word_kernels *word_kernels_for(size_t width);

/* For words of 4 bytes, and of 8. */
#define DECLARE_WORD_KERNELS(level, name) extern const struct word_kernels word_kernels_##name[2];
EACH_VECTORS(DECLARE_WORD_KERNELS)

/* Compile the four for one width, from inline functions that take it last. */
/* NOLINTBEGIN(bugprone-macro-parentheses): attributes take none */
#define DEFINE_WORD_KERNELS(attributes, width)                                                   \
    static attributes size_t partition_##width(char *words, size_t count, uint64_t pivot)        \
    {                                                                                            \
        return partition(words, count, pivot, width);                                            \
    }                                                                                            \
    static attributes struct bounds bounds_##width(const char *words, size_t count)              \
    {                                                                                            \
        return find_bounds(words, count, width);                                                 \
    }                                                                                            \
    static attributes void sort_few_##width(char *words, size_t count)                           \
    {                                                                                            \
        sort_few(words, count, width);                                                           \
    }                                                                                            \
    static attributes void recode_##width(char *words, size_t count, const struct sort_key *key, \
                                          bool back)                                             \
    {                                                                                            \
        recode(words, count, *key, back, width);                                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define WORD_KERNELS(width, few)                                                        \
    {                                                                                   \
        width, few, partition_##width, bounds_##width, sort_few_##width, recode_##width \
    }
