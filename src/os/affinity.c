#include "os/affinity.h"

#include <errno.h>
#include <stdlib.h>

/* Far more CPUs than a kernel can be built for. It ends the search if EINVAL has another cause. */
#define MAX_SET_BYTES ((size_t)1 << 17)

static struct affinity empty_set(size_t size)
{
    cpu_set_t *set = size ? calloc(1, size) : NULL;
    return (struct affinity){set, set ? size : 0};
}

/* The kernel refuses a set that is smaller than its own, whose size can only be found by trying. */
struct affinity affinity_of_caller(void)
{
    bool too_small = true;
    for (size_t size = sizeof(cpu_set_t); too_small && size <= MAX_SET_BYTES; size *= 2) {
        struct affinity affinity = empty_set(size);
        if (!affinity.set || sched_getaffinity(0, size, affinity.set) == 0)
            return affinity;
        too_small = errno == EINVAL;
        affinity_free(&affinity);
    }
    return empty_set(0);
}

void affinity_free(struct affinity *affinity)
{
    free(affinity->set);
    *affinity = empty_set(0);
}

unsigned affinity_count(const struct affinity *affinity)
{
    return affinity->set ? (unsigned)CPU_COUNT_S(affinity->size, affinity->set) : 0;
}

bool affinity_narrow(struct affinity *affinity, const unsigned *cpus, size_t count)
{
    struct affinity narrow = empty_set(affinity->size);
    for (size_t i = 0; narrow.set && i < count; i++) {
        if (CPU_ISSET_S(cpus[i], affinity->size, affinity->set))
            CPU_SET_S(cpus[i], narrow.size, narrow.set);
        else
            affinity_free(&narrow);
    }
    affinity_free(affinity);
    *affinity = narrow;
    return narrow.set != NULL;
}

static size_t nth_cpu(const struct affinity *affinity, size_t n)
{
    size_t cpu = 0;
    while (!CPU_ISSET_S(cpu, affinity->size, affinity->set) || n-- > 0)
        cpu++;
    return cpu;
}

void affinity_adopt(const struct affinity *affinity, bool single, size_t turn)
{
    unsigned count = affinity_count(affinity);
    if (count == 0)
        return;
    struct affinity one = empty_set(single ? affinity->size : 0);
    if (one.set) {
        CPU_SET_S(nth_cpu(affinity, turn % count), one.size, one.set);
        affinity = &one;
    }
    sched_setaffinity(0, affinity->size, affinity->set);
    affinity_free(&one);
}
