/* loads.h: the work whose costs are counted. */
#ifndef BENCH_LOADS_H
#define BENCH_LOADS_H

#include "harness/workload.h"

#include <skua.h>

/* The parameters of a counted workload. */
struct load {
    /* Do and check some milliseconds of work, and return how many tasks, loops or jobs that was. */
    uint64_t (*step)(skua_pool *pool, bool quick);
};

extern const struct method counting;
extern const struct workload counted_workloads[];

#endif
