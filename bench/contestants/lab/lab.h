/* lab.h: measurements of what only Skua has, such as sizing and timers, and what they share. */
#ifndef BENCH_LAB_H
#define BENCH_LAB_H

#include "harness/support.h"
#include "harness/workload.h"

#include <skua.h>

extern const struct workload sweep_workloads[], advice_workloads[], two_pool_workloads[],
    cost_workloads[], timer_workloads[], timeline_workloads[], search_workloads[];

struct job_shape {
    int64_t wait_ns;
    int64_t compute_ns;
};

/* SKUA_BENCH_JOB=WAIT_US,COMPUTE_US[,RATE] changes these two. */
extern struct job_shape blocking_job;
extern double arrivals_per_second;

/* The length or size, or a small part of it in a quick trial. */
int64_t scaled(int64_t full);

void require_ok(skua_status status);
skua_pool *open_pool(skua_config config);

/* Cancel what is waiting, and destroy it. */
void close_pool(skua_pool *pool);

/* Use this much CPU time, however long that takes. */
void compute(int64_t ns);

/* A job: sleep, and then compute. */
int perform(void *job_shape);

size_t formula_size(struct job_shape job);

/* A fixed size, and a queue that saturate() can fill. */
skua_config sized(size_t threads);

/* Keep the pool's queue full for a time, and return the jobs that it finished a second. */
double saturate(skua_pool *pool, int (*fn)(void *), void *arg, int64_t duration);

/* That, for a new pool of this size, once it is up to speed. */
double capacity_of(size_t threads, struct job_shape job, int64_t duration);

#endif
