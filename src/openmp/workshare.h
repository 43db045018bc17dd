/* workshare.h: how members find what they share of a worksharing construct.
 *
 * All meet the same constructs in the same order, so each just takes the next workshare from a
 * chain of blocks. One that runs ahead adds blocks, and never waits for the slowest. The last to
 * leave a block clears it and puts it at the end. The chain goes on from one region to the next, so
 * a region that has no such construct touches none of it.
 */
#pragma once

#include "openmp/region.h"

/* Free all, and have the members begin anew. None of them is running. */
void workshares_destroy(struct region *region);

/* On the leader, before the others start. */
static inline void workshares_begin_region(struct region *region)
{
    if (region->facts.size > 1 && region->facts.size != region->workshares.size)
        workshares_destroy(region);
}

/* Before the barrier that ends a region which can be cancelled. */
static inline void workshares_end_member(struct member *member)
{
    if (!member->thread || !region_is_cancelled(member->region))
        return;
    STORE(member->workshares.has_left, 1, SEQ_CST); /* seq_cst: pairs with gang_count_await() */
    gang_wake_all(member->region->gang);
}

/* On the leader, once all members have finished. A fork leaves them at different constructs, and so
 * does cancelling. */
static inline void workshares_end_region(struct region *region)
{
    if (!region->gang && region->facts.size > 1)
        workshares_destroy(region);
    if (!settings.has_cancellation)
        return;
    if (region_is_cancelled(region))
        workshares_destroy(region);
    if (LOAD(region->workshares.cancelled_at, RELAXED) != 0) /* relaxed: the end orders it */
        STORE(region->workshares.cancelled_at, 0, RELAXED);
}

/* --- A member that is not alone --- */

struct workshare *workshare_enter(struct member *member);

/* Each member's share of the workshare that it has entered last. */
struct gang_share *workshare_shares(const struct member *member);

/* For something that one member makes for all, in a place that is NULL at first. Returns NULL to
 * the first caller, who must call workshare_publish(). The others wait, and get what it has made.
 */
void *workshare_await(struct member *member, ATOMIC(void *) *place);
void workshare_publish(struct member *member, ATOMIC(void *) *place, void *made);
