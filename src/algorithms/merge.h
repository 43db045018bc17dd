/* merge.h: the serial inner loops of the sort, compiled once for each common element size.
 *
 * Whatever the comparator answers, each stays inside its arrays and writes a permutation of what
 * it read.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The most elements that sort_leaf() takes. */
#define LEAF_ELEMENTS 32

struct order {
    size_t size; /* of an element */
    int (*compare)(const void *a, const void *b, void *arg);
    void *arg;
    bool indirect; /* an element is a pointer to what is compared */
    const struct kernels *kernels;
    size_t most_spare; /* bytes of scratch memory for one thread */
};

/* Two sorted runs, and a place for both that overlaps neither. Left comes first among equals. */
struct merge {
    char *left;
    char *left_end;
    char *right;
    char *right_end;
    char *out;
};

/* What became of elements that were to be sorted. A run is left as it was found. */
enum outcome {
    SORTED,
    ASCENDING_RUN,
    DESCENDING_RUN /* strictly, so that reversing it is stable */
};

struct kernels {
    /* Sort into `spare` or into `items`, using both. */
    enum outcome (*sort_leaf)(const struct order *order, char *items, char *spare, size_t count,
                              bool into_spare);
    void (*merge)(const struct order *order, const struct merge *merge);
    /* Exchange the first `count` elements from `low` with the last before `high`, mirrored. */
    void (*mirror)(const struct order *order, char *low, char *high, size_t count);
};

const struct kernels *kernels_for(const struct order *order);

/* Whether `a`, which was in front of `b`, has to go behind it. */
bool out_of_order(const struct order *order, const char *a, const char *b);

void swap_bytes(char *a, char *b, size_t size);
