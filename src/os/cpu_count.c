/* cpu_count.c: how many CPUs the caller can keep busy. */
#include "os/cpu_count.h"

#include "os/affinity.h"
#include "os/cgroup.h"

#include <unistd.h>

static unsigned cpus_online(void)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

unsigned cpu_count_under(const char *root)
{
    struct affinity affinity = affinity_of_caller();
    unsigned cpus = affinity_count(&affinity);
    affinity_free(&affinity);
    if (cpus == 0)
        cpus = cpus_online();
    unsigned quota = cgroup_cpu_limit(root);
    return quota < cpus ? quota : cpus;
}

unsigned cpu_count(void)
{
    return cpu_count_under("");
}
