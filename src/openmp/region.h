/* region.h: parallel regions, which are gangs, and their barriers. */
#pragma once

#include "openmp/member.h"

/* Decide the size of the region that this thread is about to lead, and make its members. The
 * arguments are GOMP_parallel()'s. region_start() must follow. */
struct region *region_prepare(unsigned num_threads, unsigned flags);

/* Have the others call fn(data), and become member 0. */
void region_start(struct region *region, void (*fn)(void *), void *data);

/* Member 0 has done its part: wait for the others, and go back to the parent. */
void region_end(void);

static inline void region_run(struct region *region, void (*fn)(void *), void *data)
{
    region_start(region, fn, data);
    fn(data);
    region_end();
}

/* Become the initial thread of a new contention group, as in a target region or in one of a
 * league's teams, until region_end(). */
void region_start_initial(const struct icvs *icvs, uint32_t team_num, uint32_t num_teams);

/* Wait for all members and their tasks. True if the region has been cancelled. */
bool region_barrier(struct member *member);

void region_cancel(struct member *member);

static inline bool region_is_cancelled(struct region *region)
{
    return LOAD(region->is_cancelled, SEQ_CST); /* seq_cst: pairs with region_cancel() */
}

/* While no member is running. relaxed: the next start publishes them. */
static inline void region_clear_cancellation(struct region *region)
{
    STORE(region->is_cancelled, false, RELAXED);
    STORE(region->finished, 0, RELAXED);
    STORE(region->last_barrier, 0, RELAXED);
}

/* Outside any region: give up the threads and memory that this thread's regions have kept. */
void region_release_kept(void);
