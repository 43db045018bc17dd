/* merge_sort.h: a stable merge sort, in which both the sorting and the merging split by fork/join.
 *
 * The levels of the recursion merge back and forth between the array and a spare one. A part that
 * is in order already, or in reverse, is not moved until it meets a neighbour that does not
 * continue it, so such input costs one comparison an element.
 *
 * Every split is by position, so no comparator can make the recursion deep. The inner loops are in
 * skua/merge.h.
 */
#pragma once

#include <skua/merge.h>

struct order {
    skua_order_ by;
    skua_kernels_ kernels;
    size_t most_spare; /* bytes of scratch memory for one thread */
};

/* Sort elements that are in order, or strictly in reverse. False, having moved none, otherwise. */
bool sort_if_run(const struct order *order, char *items, size_t count);

/* Works in place if there is no memory. */
void merge_sort(const struct order *order, char *begin, size_t count);
