/** @file skua/sort.h
 * Parallel sorting.
 */
#ifndef SKUA_SORT_H
#define SKUA_SORT_H

#include <skua/base.h>

SKUA_BEGIN_

/**
 * Sort @p count elements of @p size bytes at @p base, as qsort_r() does. Equal ones keep their
 * order.
 *
 * @p compare returns a positive number if @p a belongs after @p b. Several threads call it at once,
 * and it may be given copies of elements, aligned to no more than 64 bytes, so it must not go by
 * their addresses. If it is inconsistent, the elements end up in some order, and none is lost.
 * @p compare must not be NULL, nor @p base unless @p count is 0.
 *
 * It takes O(n log n) time. Each thread takes scratch memory of about 512 KiB or 1/128 of the
 * array, whichever is more, and elements of over 64 bytes a pointer each. If that cannot be had it
 * sorts in place, with O(n log n) comparisons and O(n log^2 n) moves.
 *
 * Threads and ordering: as skua_for().
 */
SKUA_API void skua_sort(skua_pool *pool, void *base, size_t count, size_t size,
                        int (*compare)(const void *a, const void *b, void *arg), void *arg);

SKUA_END_

#endif
