/** @file skua/filter.h
 * Find, filter and partition.
 *
 * The program's function is given a range at a time, so that its test can be inlined and
 * vectorised. skua/typed_loops.h writes that function for you. None of these calls can fail.
 */
#ifndef SKUA_FILTER_H
#define SKUA_FILTER_H

#include <skua/base.h>

SKUA_BEGIN_

/**
 * The lowest index in [@p begin, @p end) that matches, or @p end if none does.
 *
 * @p search returns the lowest match in its own range, or the end of that range. Ranges are handed
 * out from the lowest index upwards, and none once a match is known, so the time follows the place
 * of the match and not @p end. Some indices beyond the match may be searched too, but none twice.
 * @p search must not be NULL. The call needs no memory beyond a loop's.
 *
 * Threads and ordering: as skua_for().
 */
SKUA_API size_t skua_find(skua_pool *pool, size_t begin, size_t end,
                          size_t (*search)(size_t begin, size_t end, void *arg), void *arg);

/**
 * Copy to @p out, in their order, those of the @p count elements at @p in that pass @p test.
 *
 * An element has @p size bytes, and is copied as bytes. @p test is asked once about each, and sets
 * `keep[i - begin]` for every index `i` of its range. It must not be NULL. @p out needs room for
 * the elements that are kept, and nothing beyond those is written.
 *
 * @p out may be @p in itself, but must not overlap it otherwise. @p test may then read only the
 * elements of its own range, as earlier ones may have been overwritten.
 *
 * Extra memory is at most 256 KiB for each thread, or in place 512 KiB; with elements of over 16
 * KiB, it is 17 elements for each thread. If that cannot be had, the call takes shorter steps.
 *
 * Threads and ordering: as skua_for().
 *
 * @return How many elements were kept.
 */
SKUA_API size_t skua_filter(skua_pool *pool, const void *in, size_t count, size_t size, void *out,
                            void (*test)(size_t begin, size_t end, bool *keep, void *arg),
                            void *arg);

/**
 * Move the elements at @p base that pass @p test in front of those that do not. Both groups keep
 * their order.
 *
 * The arguments are those of a skua_filter() in place. Beside its memory, the call takes room for
 * @p count elements, and touches as much of that as there are elements that fail. If that cannot be
 * had, it works in parts and then joins them, in up to n log n moves.
 *
 * Threads and ordering: as skua_for().
 *
 * @return How many elements passed.
 */
SKUA_API size_t skua_partition(skua_pool *pool, void *base, size_t count, size_t size,
                               void (*test)(size_t begin, size_t end, bool *keep, void *arg),
                               void *arg);

SKUA_END_

#endif
