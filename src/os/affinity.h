/* affinity.h: sets of CPUs, of whatever size the kernel uses. */
#ifndef SKUA_OS_AFFINITY_H
#define SKUA_OS_AFFINITY_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

/* Unknown, and empty, when zeroed. */
struct affinity {
    cpu_set_t *set;
    size_t size;
};

/* The calling thread's; unknown if it cannot be read. */
struct affinity affinity_of_caller(void);

void affinity_free(struct affinity *affinity);

unsigned affinity_count(const struct affinity *affinity);

/* Keep only `cpus`. False, leaving it unknown, if one of them is not in the set. */
bool affinity_narrow(struct affinity *affinity, const unsigned *cpus, size_t count);

/* Confine the calling thread to the set, or with `single` to its CPU number `turn`, counting round.
 * If the kernel no longer allows that, the thread stays where it is. */
void affinity_adopt(const struct affinity *affinity, bool single, size_t turn);

#endif
