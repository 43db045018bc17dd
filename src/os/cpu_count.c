/* cpu_count.c: how many CPUs the caller can keep busy. */
#include "os/cpu_count.h"

#include "os/cgroup.h"

#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

/* Far more CPUs than a kernel can be built for. It ends the search if EINVAL has another cause. */
#define MAX_MASK_BITS ((size_t)1 << 20)

/* 0 if the mask cannot be read. The kernel refuses a set that is smaller than its own, whose size
 * can only be found by trying. */
static unsigned cpus_in_affinity_mask(void)
{
    for (size_t bits = CPU_SETSIZE; bits <= MAX_MASK_BITS; bits *= 2) {
        cpu_set_t *set = CPU_ALLOC(bits);
        if (!set)
            return 0;
        size_t size = CPU_ALLOC_SIZE(bits);
        bool known = sched_getaffinity(0, size, set) == 0;
        bool too_small = !known && errno == EINVAL;
        unsigned count = known ? (unsigned)CPU_COUNT_S(size, set) : 0;
        CPU_FREE(set);
        if (!too_small)
            return count;
    }
    return 0;
}

static unsigned cpus_online(void)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

unsigned cpu_count_under(const char *root)
{
    unsigned cpus = cpus_in_affinity_mask();
    if (cpus == 0)
        cpus = cpus_online();
    unsigned quota = cgroup_cpu_limit(root);
    return quota < cpus ? quota : cpus;
}

unsigned cpu_count(void)
{
    return cpu_count_under("");
}
