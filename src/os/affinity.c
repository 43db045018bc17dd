#include "os/affinity.h"

#define SET_BYTES sizeof(struct affinity)

struct affinity affinity_of(pid_t thread)
{
    struct affinity affinity = {0};
    sched_getaffinity(thread, SET_BYTES, affinity.parts);
    return affinity;
}

void affinity_apply(pid_t thread, const struct affinity *affinity)
{
    struct affinity present = affinity_of(thread);
    if (affinity_count(affinity) > 0 && !affinity_equals(affinity, &present))
        sched_setaffinity(thread, SET_BYTES, affinity->parts);
}

void affinity_include(struct affinity *affinity, unsigned cpu)
{
    CPU_SET_S(cpu, SET_BYTES, affinity->parts);
}

struct affinity affinity_from_list(const unsigned *cpus, size_t count)
{
    struct affinity affinity = {0};
    for (size_t i = 0; i < count; i++)
        affinity_include(&affinity, cpus[i]);
    return affinity;
}

static struct affinity shared_by(const struct affinity *a, const struct affinity *b)
{
    struct affinity shared;
    CPU_AND_S(SET_BYTES, shared.parts, a->parts, b->parts);
    return shared;
}

void affinity_add(struct affinity *to, const struct affinity *more)
{
    CPU_OR_S(SET_BYTES, to->parts, to->parts, more->parts);
}

void affinity_remove(struct affinity *from, const struct affinity *less)
{
    struct affinity shared = shared_by(from, less);
    CPU_XOR_S(SET_BYTES, from->parts, from->parts, shared.parts);
}

bool affinity_has(const struct affinity *affinity, unsigned cpu)
{
    return CPU_ISSET_S(cpu, SET_BYTES, affinity->parts);
}

bool affinity_overlaps(const struct affinity *a, const struct affinity *b)
{
    struct affinity shared = shared_by(a, b);
    return affinity_count(&shared) > 0;
}

bool affinity_equals(const struct affinity *a, const struct affinity *b)
{
    return CPU_EQUAL_S(SET_BYTES, a->parts, b->parts);
}

unsigned affinity_count(const struct affinity *affinity)
{
    return (unsigned)CPU_COUNT_S(SET_BYTES, affinity->parts);
}

unsigned affinity_next(const struct affinity *affinity, unsigned cpu)
{
    while (!affinity_has(affinity, cpu % AFFINITY_CPUS))
        cpu++;
    return cpu % AFFINITY_CPUS;
}
