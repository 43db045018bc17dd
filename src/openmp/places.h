/* places.h: the list of places, each a set of CPUs that a thread can be bound to. */
#pragma once

#include "os/affinity.h"

#include <stdint.h>
#include <stdio.h>

struct places {
    struct affinity *cpus;
    uint32_t count;
};

/* Constant once the settings are loaded, and then empty unless threads are bound. */
extern struct places places;

/* Replace the list by the whole of `*text`, as scan.h does: the value of OMP_PLACES, or of
 * GOMP_CPU_AFFINITY. CPUs that the process may not use are left out. */
bool places_scan(const char **text);
bool places_scan_cpus(const char **text);

/* Empty the list, or see that it is not empty. Returns whether it has any. */
bool places_settle(bool are_wanted);

/* As OMP_PLACES would give them. */
void places_print(FILE *out);

/* With commas between runs of CPUs, which are first-last, or else first:count. */
void cpus_print(FILE *out, const struct affinity *cpus, bool as_ranges);
