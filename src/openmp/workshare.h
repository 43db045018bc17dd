/* workshare.h: what a region needs of worksharing constructs. */
#pragma once

#include "openmp/member.h"

/* On the member's own thread, before the region's body. */
static inline void workshares_begin_member(struct member *member)
{
    (void)member;
}

/* On the leader, once all members have finished. */
static inline void workshares_end_region(struct region *region)
{
    (void)region;
}

/* Free what they have. No region is running. */
static inline void workshares_destroy(struct region *region)
{
    (void)region;
}
