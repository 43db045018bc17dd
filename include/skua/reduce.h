/** @file skua/reduce.h
 * Reductions, prefix scans and accumulators.
 *
 * skua_reduce() and skua_scan() cut a range into blocks, fold each block starting from the
 * identity, and combine the blocks' values from left to right. The blocks depend only on the length
 * of the range, the size of a value and the `block` option, so floating-point results have the same
 * bits at every thread count. skua/typed_loops.h writes the callbacks for you.
 */
#ifndef SKUA_REDUCE_H
#define SKUA_REDUCE_H

#include <skua/base.h>

SKUA_BEGIN_

/** Values up to this size never make a reduction or a scan fail for lack of memory. */
#define SKUA_SMALL_VALUE_BYTES 1024

/** A type of value, and an associative operation on it, which need not commute. Values are copied
 * as bytes, and may need an alignment of up to 64. */
typedef struct skua_reducer {
    /** The size of a value in bytes. */
    size_t value_size;
    /** The value of an empty range, such as 0 for a sum. */
    const void *identity;
    /** Extend @p value with the items [@p begin, @p end), in order. */
    void (*fold)(size_t begin, size_t end, void *value, void *arg);
    /** Extend @p value with @p next, the value of the items that follow. */
    void (*combine)(void *value, const void *next, void *arg);
} skua_reducer;

/** How to run a reduction or a scan. Name only the fields that you need, as in
 * `&(skua_reduce_options){.block = 1}`, or start from SKUA_REDUCE_OPTIONS_INIT. */
typedef struct skua_reduce_options {
    size_t size_;

    /** Items in each block but the last. One thread folds a block. Default: blocks of nearly
     * equal length, about half as many as the square root of the items, or fewer for large values.
     */
    size_t block;
    /** At most this many threads take part, the caller among them. Default: no limit. */
    size_t max_participants;
    uint32_t reserved_[10];
} skua_reduce_options;

/** The default options. */
#define SKUA_REDUCE_OPTIONS_INIT                \
    {                                           \
        sizeof(skua_reduce_options), 0, 0, {0}, \
    }

/**
 * Store in @p result the value of the items [@p begin, @p end).
 *
 * An empty or reversed range gives the identity. NULL @p options means the defaults. On failure
 * nothing has been called or stored.
 *
 * Threads and ordering: as skua_for(). Calls of `combine` never overlap each other.
 *
 * @retval SKUA_OK           @p result holds the value.
 * @retval SKUA_INVALID      @p result, @p reducer or one of its fields is NULL or 0, @p result is
 *                           the identity itself, or @p options sets a field that the library lacks.
 * @retval SKUA_NO_RESOURCES A value exceeds SKUA_SMALL_VALUE_BYTES, and there is no memory for one.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_reduce(skua_pool *pool, size_t begin, size_t end,
                                                 const skua_reducer *reducer, void *arg,
                                                 void *result, const skua_reduce_options *options);

/**
 * skua_reduce(), which also calls @p write once on each block, with the value of all earlier items.
 *
 * @p write goes through its items, extending `prefix` with each. It stores `prefix` after each item
 * for an inclusive scan, or before it for an exclusive one. A block is folded before it is written
 * and never afterwards, so the output may replace the input.
 *
 * Threads, ordering and statuses: as skua_reduce(). A NULL @p write is SKUA_INVALID.
 */
SKUA_API SKUA_MUST_CHECK skua_status
skua_scan(skua_pool *pool, size_t begin, size_t end, const skua_reducer *reducer,
          void (*write)(size_t begin, size_t end, void *prefix, void *arg), void *arg, void *result,
          const skua_reduce_options *options);

/**
 * Add the items [@p begin, @p end) to @p total, in any order, with one value for each thread.
 *
 * This suits a histogram, or any value that is large or owns memory. The operation must commute,
 * and floating-point results may differ from run to run.
 *
 * A thread's value is made when it first gets items, from the identity, or from zero bytes if that
 * is NULL. It has cache lines of its own, and only one `fold` at a time works on it, also while
 * that runs loops or waits for tasks. At the end the caller combines each value that was made with
 * @p total, once. If a value exceeds SKUA_SMALL_VALUE_BYTES, the caller folds into @p total itself.
 *
 * Extra memory is a value for each thread, rounded up to the next 64 bytes. If that cannot be had,
 * fewer threads take part. The option `block` is the shortest range that is folded, and
 * `max_participants` admits spare threads as it does in skua_loop_options.
 *
 * Threads and ordering: as skua_for().
 *
 * @retval SKUA_OK      The items have been added to what @p total held.
 * @retval SKUA_INVALID As for skua_reduce(), but that the identity may be NULL.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_accumulate(skua_pool *pool, size_t begin, size_t end,
                                                     const skua_reducer *reducer, void *arg,
                                                     void *total,
                                                     const skua_reduce_options *options);

SKUA_END_

#endif
