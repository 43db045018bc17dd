/* workload.h: a shape of work, at a size, on a runtime. Workloads use only Skua's public API. */
#ifndef MANYCORE_WORKLOAD_H
#define MANYCORE_WORKLOAD_H

#include "harness/contestant.h"
#include "harness/support.h"

#include <skua.h>
#include <stdalign.h>

/* Written before any thread starts. It has its lines to itself, so reading it costs nothing. */
struct setting {
    alignas(CACHE_LINE) unsigned cores;
    double size_ns; /* what this measures is up to the shape */
    struct contestant runtime;
    skua_pool *pool; /* NULL under a baseline */
};

extern struct setting setting;

/* Work comes in rounds that the first thread runs back to back, or else from outside threads. */
struct shape {
    const char *name;
    void (*prepare)(void); /* may be NULL */

    void (*round)(void);
    int64_t rest_ns;      /* before each round, and not timed */
    bool has_long_rounds; /* one gives a steady figure */

    void *(*outsider)(void *); /* never returns; there is one for each eight cores */
    double sizes_per_round;    /* how much of their work counts as a round */
    bool is_jobs;              /* outsiders only submit, and their cores are not counted */

    bool has_baselines; /* it needs only setting.runtime */
    bool has_own_pool;
};

/* Each list ends with a shape that has no name. */
extern const struct shape recursion_shapes[], job_shapes[], loop_shapes[], stream_shapes[],
    dependency_shapes[], gang_shapes[];

/* Only where the OpenMP library is simulated too. */
extern const struct shape openmp_shapes[] __attribute__((weak));

/* A balanced recursion, in the pool that the caller is running in. */
void recurse_evenly(unsigned leaves, double leaf_ns);

/* A balanced loop that gives each core the setting's size. */
void balanced_body(size_t begin, size_t end, void *unused);
size_t loop_items(void);

skua_pool *create_pool(void);

/* The baseline for loops: threads that do nothing else, and never sleep. */
struct contestant fixed_team(void);

#endif
