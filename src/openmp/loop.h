/* loop.h: a member's way through a worksharing loop, of any type and schedule.
 *
 * Each member works out the loop's chunks for itself. They are numbered from 0, and members divide
 * only the numbers.
 */
#pragma once

#include "openmp/member.h"

/* A long or an unsigned long long of the compiler's. */
typedef uint64_t __attribute__((may_alias)) loop_value;
_Static_assert(sizeof(long) == sizeof(loop_value), "one loop serves both types");

struct loop_request {
    struct iterations iterations;
    struct schedule schedule;
    enum ordering ordering;
    unsigned depth;           /* of a doacross nest, */
    const loop_value *counts; /* and the iterations of each of its loops */
    uintptr_t *reductions;    /* or NULL, as is the next */
    void **memory;            /* holds a size, and gets that many zeroed bytes that all share */
};

/* Begin a loop, and take its first chunk as loop_next() does. If `first` is NULL, it takes none,
 * and the iterations and the schedule must be constants. */
bool loop_start(const struct loop_request *request, loop_value *first, loop_value *end);

/* Make the region that this thread is about to lead, whose members begin at loop_next(). */
struct region *loop_prepare_region(unsigned num_threads, unsigned flags,
                                   struct iterations iterations, struct schedule schedule);

bool loop_next_slowly(struct member *member, loop_value *first, loop_value *end);

/* False if there is no more for this member. */
static inline bool loop_next(loop_value *first, loop_value *end)
{
    struct member *member = this_member;
    struct member_loop *loop = &member->workshares.loop;
    uint64_t chunk;
    if (!gang_loop_take_hidden(&loop->taker, &chunk))
        return loop_next_slowly(member, first, end);
    uint64_t stride = loop->stride;
    uint64_t value = loop->iterations.start + chunk * stride;
    *first = value;
    *end = value + stride;
    return true;
}

/* Leave the loop, without a barrier. Returns the caller. */
struct member *loop_leave(void);

/* What calls off a wait for another member's chunk. One that has left a cancelled region never runs
 * its static chunks. But whoever has drawn a chunk always ends it. */
static inline ATOMIC(uint64_t) *loop_call_off(const struct member *member, uint64_t chunk)
{
    if (!settings.has_cancellation || !member->workshares.loop.is_static)
        return NULL;
    return &member->region->members[chunk % member->size]->workshares.has_left;
}

/* How many iterations come before a chunk, which may be one past the last. */
static inline uint64_t loop_iterations_before(const struct member_loop *loop, uint64_t chunk)
{
    return chunk == loop->chunks ? loop->iterations.count
                                 : chunk * loop->chunk_size + least(chunk, loop->longer_chunks);
}

static inline uint64_t loop_chunk_of(const struct member_loop *loop, uint64_t iteration)
{
    if (iteration < loop->longer_chunks * (loop->chunk_size + 1))
        return iteration / (loop->chunk_size + 1);
    iteration -= loop->longer_chunks;
    return loop->chunk_size == 1 ? iteration : iteration / loop->chunk_size;
}
