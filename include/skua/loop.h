/** @file skua/loop.h
 * Parallel loops, a range at a time.
 *
 * SKUA_FOR() in skua/typed_loops.h is as fast, and needs no struct for the body's variables.
 */
#ifndef SKUA_LOOP_H
#define SKUA_LOOP_H

#include <skua/base.h>

SKUA_BEGIN_

/**
 * Call @p body on pieces that cover [@p begin, @p end) exactly once, and wait for them all.
 *
 * The caller starts at once, at the lowest index, and idle workers share what is left. As far as
 * they keep pace, each gets the same part of a range in every loop. Pieces may run one after
 * another, so they must not wait for each other. An empty or reversed range does nothing. @p body
 * must not be NULL.
 *
 * Threads: any. Loops nest.
 * Ordering: the caller's earlier writes are visible to @p body, and its writes afterwards.
 */
SKUA_API void skua_for(skua_pool *pool, size_t begin, size_t end,
                       void (*body)(size_t begin, size_t end, void *arg), void *arg);

/** How to run a loop. Name only the fields that you need, as in
 * `&(skua_loop_options){.grain = 64}`, or start from SKUA_LOOP_OPTIONS_INIT. */
typedef struct skua_loop_options {
    size_t size_;

    /** No piece is shorter than this, unless the whole range is. Default: 1. */
    size_t grain;
    /** At most this many threads take part, the caller among them. Default: the pool's width.
     * More lets spare threads stand in for bodies that are in skua_blocking(), unless
     * skua_loop_participants() has been called for the pool. */
    size_t max_participants;
    /** Called on the calling thread about ten times a second, between its pieces, with the count
     * of finished items and the loop's argument. Like a body, it returns 0 to go on. */
    int (*progress)(size_t done, size_t total, void *arg);
    uint32_t reserved_[12];
} skua_loop_options;

/** The default options. */
#define SKUA_LOOP_OPTIONS_INIT                      \
    {                                               \
        sizeof(skua_loop_options), 1, 0, NULL, {0}, \
    }

/**
 * skua_for() with options, scratch space and an early end. NULL @p options means the defaults.
 *
 * `participant` is below skua_loop_participants(), and no two bodies of this loop that run at the
 * same time have the same one. The caller's is 0. A body returns 0 to go on. Any other code ends
 * the loop: no further piece starts, and skua_stop_requested() becomes true in those under way.
 *
 * Threads and ordering: as skua_for(). A body also sees the writes of earlier bodies that had its
 * participant index.
 *
 * @return 0, or the first code that ended the loop.
 */
SKUA_API int skua_for_with(skua_pool *pool, size_t begin, size_t end,
                           int (*body)(size_t begin, size_t end, size_t participant, void *arg),
                           void *arg, const skua_loop_options *options);

/**
 * The most threads that would take part in a loop on @p pool under @p options, which may be NULL.
 * Only in a loop that has no participant index may spares for blocked bodies come on top.
 *
 * If the pool can be resized before the loop, pass the answer on as `max_participants`. A pool that
 * grows with its CPUs keeps participants below every answer given since it was last resized.
 *
 * Threads: any.
 */
SKUA_API size_t skua_loop_participants(skua_pool *pool, const skua_loop_options *options);

SKUA_END_

#endif
