/* affinity.h: sets of CPUs, and the ones that a thread may run on. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* The most that Linux can be built for. It refuses to fill a set that is smaller than its own. */
#define AFFINITY_CPUS 8192

#define CALLING_THREAD 0

/* Empty when zeroed. */
struct affinity {
    cpu_set_t parts[AFFINITY_CPUS / CPU_SETSIZE];
};

/* Empty if it cannot be read. */
struct affinity affinity_of(pid_t thread);

/* Confine a thread to the set, with no such call if it is so already or the set is empty. If the
 * kernel allows none of the set, the thread stays where it is. */
void affinity_apply(pid_t thread, const struct affinity *affinity);

/* A CPU beyond AFFINITY_CPUS is left out. */
struct affinity affinity_from_list(const unsigned *cpus, size_t count);

void affinity_include(struct affinity *affinity, unsigned cpu);
void affinity_add(struct affinity *to, const struct affinity *more);
void affinity_remove(struct affinity *from, const struct affinity *less);

bool affinity_has(const struct affinity *affinity, unsigned cpu);
bool affinity_overlaps(const struct affinity *a, const struct affinity *b);
bool affinity_equals(const struct affinity *a, const struct affinity *b);
unsigned affinity_count(const struct affinity *affinity);

/* The first CPU from `cpu` on, going round, of a set that is not empty. */
unsigned affinity_next(const struct affinity *affinity, unsigned cpu);
