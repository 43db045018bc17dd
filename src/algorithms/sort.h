/* sort.h: a stable merge sort, in which both the sorting and the merging split by fork/join.
 *
 * The levels of the recursion merge back and forth between the array and a spare one. A part that
 * is in order already, or in reverse, is not moved until it meets a neighbour that does not
 * continue it, so such input costs one comparison an element.
 *
 * Every split is by position, so no comparator can make the recursion deep.
 */
#pragma once

#include "sched/sched.h"

struct sort_spec {
    char *base;
    size_t count;
    size_t size;
    int (*compare)(const void *a, const void *b, void *arg);
    void *arg;
};

/* `sched` may be NULL. */
void sort_run(struct sched *sched, const struct sort_spec *spec);
