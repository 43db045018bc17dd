/* lab.h: the sizing experiments, and what they share. */
#ifndef BENCH_SIZING_LAB_H
#define BENCH_SIZING_LAB_H

#include "harness/support.h"
#include "harness/timing.h"

#include <skua.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

struct job_shape {
    int64_t wait_ns;
    int64_t compute_ns;
};

struct settings {
    struct job_shape job;
    unsigned rate;    /* arrivals a second in the sweep; 0 for 95% of what the CPUs can serve */
    unsigned haste;   /* what every length is divided by */
    const char *data; /* the file for the sweep's figures, or NULL */
};

void run_sweep(const struct settings *settings);
void run_advice(const struct settings *settings);
void run_self_sizing(const struct settings *settings);
void run_mixed(const struct settings *settings);
void run_idle(const struct settings *settings);
void run_overhead(const struct settings *settings);
void run_timeline(const struct settings *settings);

/* Print a figure beside the range that it should be in. Either end may be infinite. */
void report(const char *what, double figure, double least, double most);
void report_plain(const char *what, double figure);

void require(skua_status status);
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
