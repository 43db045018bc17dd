/* cpu_share.h: how many threads a rank should run, among the ranks of one machine. */
#ifndef CPU_SHARE_H
#define CPU_SHARE_H

#include <sched.h>

struct rank_cpus {
    cpu_set_t allowed; /* from sched_getaffinity() */
    unsigned usable;   /* from skua_cpu_count(), which also knows of cgroup quotas */
    unsigned dealt;    /* starts at 0 */
};

/* Deal each CPU to the rank, among those that may run on it, that has the fewest so far. A bound
 * rank gets all of its own, and ranks that are not bound divide the machine. Every rank comes to
 * the same answer from the same array. */
static inline unsigned cpu_share(struct rank_cpus *ranks, unsigned count, unsigned rank)
{
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        struct rank_cpus *poorest = NULL;
        for (struct rank_cpus *other = ranks; other < ranks + count; other++)
            if (CPU_ISSET(cpu, &other->allowed) && (!poorest || other->dealt < poorest->dealt))
                poorest = other;
        if (poorest)
            poorest->dealt++;
    }

    /* A quota below the rank's mask is taken to be a container's, which all the ranks draw on. */
    const struct rank_cpus *own = &ranks[rank];
    unsigned share = own->dealt;
    unsigned quota_share = own->usable / count + (rank < own->usable % count);
    if (own->usable < (unsigned)CPU_COUNT(&own->allowed) && quota_share < share)
        share = quota_share;
    return share > 0 ? share : 1;
}

#endif
