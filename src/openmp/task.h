/* task.h: what a region needs of tasks. */
#pragma once

#include "openmp/member.h"

/* Set up `member->implicit`, but for its ICVs, on the member's own thread. */
static inline void tasks_begin_implicit(struct member *member)
{
    (void)member;
}

/* Before a member arrives at a barrier: run tasks until all that descend from its own have ended.
 */
static inline void tasks_drain(struct member *member)
{
    (void)member;
}

/* A gang's help(), for a member that has arrived. */
static inline void tasks_help(struct member *member)
{
    (void)member;
}

/* Free what they have. No region is running. */
static inline void tasks_destroy(struct region *region)
{
    (void)region;
}
