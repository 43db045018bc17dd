/* loads.h: the work whose costs are counted. */
#ifndef BENCH_LOADS_H
#define BENCH_LOADS_H

#include <skua.h>

struct load {
    const char *name;
    const char *unit; /* "task", "loop" or "job" */
    const char *summary;
    /* Do and check some milliseconds of work, and return how many units that was. */
    uint64_t (*step)(skua_pool *pool, bool quick);
};

/* Ends with an entry that has no name. */
extern const struct load loads[];

#endif
