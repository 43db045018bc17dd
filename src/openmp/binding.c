#include "openmp/binding.h"

#include "api/gang.h"

/* One more than the place that this thread has been bound to, or 0. */
static THREAD_LOCAL uint32_t bound_to;

static void bind_caller(uint32_t place)
{
    if (bound_to == place + 1 || caller_is_worker())
        return;
    affinity_apply(CALLING_THREAD, &places.cpus[place]);
    bound_to = place + 1;
}

int binding_place_of_caller(void)
{
    return (int)bound_to - 1;
}

void binding_place_initial_thread(void)
{
    if (binding_is_on())
        bind_caller(0);
}

/* These two cut `things` into `parts` runs, of which the first few are one longer. */
static uint32_t start_of_part(uint32_t part, uint32_t things, uint32_t parts)
{
    return part * (things / parts) + (uint32_t)least(part, things % parts);
}

static uint32_t part_that_has(uint32_t thing, uint32_t things, uint32_t parts)
{
    uint32_t shorter = things / parts;
    uint32_t in_longer = things % parts * (shorter + 1);
    return thing < in_longer ? thing / (shorter + 1)
                             : things % parts + (thing - in_longer) / shorter;
}

/* Members take the places from the leader's on. If they outnumber them, neighbours share, and those
 * that are left over get a place each, as they do in libgomp. */
static struct member_binding close_to(struct member_binding leader, uint32_t index, uint32_t size)
{
    uint32_t sharers = size / leader.count;
    uint32_t even = sharers * leader.count;
    uint32_t steps = index < even ? index / sharers : index - even;
    leader.place = leader.first + (leader.place - leader.first + steps) % leader.count;
    return leader;
}

/* Each member gets a part of the partition, from the one that the leader is in. */
static struct member_binding spread_from(struct member_binding leader, uint32_t index,
                                         uint32_t size)
{
    if (size > leader.count) {
        uint32_t place = close_to(leader, index, size).place;
        return (struct member_binding){place, 1, place};
    }
    uint32_t part = (part_that_has(leader.place - leader.first, leader.count, size) + index) % size;
    uint32_t first = leader.first + start_of_part(part, leader.count, size);
    uint32_t end = leader.first + start_of_part(part + 1, leader.count, size);
    return (struct member_binding){first, end - first, index == 0 ? leader.place : first};
}

void binding_place_member(struct member *member)
{
    const struct region_facts *facts = &member->region->facts;
    if (!facts->parent)
        member->binding = (struct member_binding){.count = places.count};
    else if (facts->size == 1 || facts->proc_bind == BIND_PRIMARY)
        member->binding = facts->parent->binding;
    else if (facts->proc_bind == BIND_SPREAD)
        member->binding = spread_from(facts->parent->binding, member->index, facts->size);
    else
        member->binding = close_to(facts->parent->binding, member->index, facts->size);
    /* A thread of the program's own is left alone until it leads others. */
    if (facts->size > 1)
        bind_caller(member->binding.place);
}
