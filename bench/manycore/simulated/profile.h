/* profile.h: counts of events, and the time that each instruction has lost waiting for lines. */
#ifndef MANYCORE_PROFILE_H
#define MANYCORE_PROFILE_H

#include <stdint.h>

struct counts {
    uint64_t membarriers;
    uint64_t thread_starts;
    uint64_t futex_wakes; /* sleepers woken */
    uint64_t transfers;   /* of cache lines */
};

extern struct counts counts;

/* `site` is a return address. */
void profile_transfer(const void *site);
void profile_wait(const void *site, double ns);

#endif
