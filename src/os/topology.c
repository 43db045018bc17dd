#include "os/topology.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

/* Under the CPU's folder. Of several that match, the last counts: caches are listed by level. */
static const char *const lists[] = {
    [UNIT_CORE] = "topology/thread_siblings_list",
    [UNIT_LAST_CACHE] = "cache/index[0-9]/shared_cpu_list",
    [UNIT_NODE] = "node[0-9]*/cpulist",
    [UNIT_SOCKET] = "topology/core_siblings_list",
};

/* The file is one line such as 0-3,8,10-11. */
static void add_listed(struct affinity *cpus, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *range = NULL;
    size_t capacity = 0;
    while (getdelim(&range, &capacity, ',', file) > 0) {
        char *end;
        unsigned long first = strtoul(range, &end, 10);
        if (end == range)
            break;
        unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < AFFINITY_CPUS; cpu++)
            affinity_include(cpus, (unsigned)cpu);
    }
    free(range);
    (void)fclose(file);
}

struct affinity topology_unit_of(unsigned cpu, enum topology_unit unit)
{
    struct affinity cpus = affinity_from_list(&cpu, 1);
    if (unit == UNIT_THREAD)
        return cpus;
    char pattern[96];
    (void)snprintf(pattern, sizeof pattern, "/sys/devices/system/cpu/cpu%u/%s", cpu, lists[unit]);
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0) /* NOLINT(concurrency-mt-unsafe): it has no tilde */
        add_listed(&cpus, found.gl_pathv[found.gl_pathc - 1]);
    globfree(&found);
    return cpus;
}
