/* probe.h: jobs that record what happens to them, and pools in known states.
 *
 * Any thread may use this, and a failure aborts the test.
 */
#ifndef EXECUTOR_PROBE_H
#define EXECUTOR_PROBE_H

#include "unit/sched/rig.h"
#include "unit/sched/shims.h"

/* A time-out that is meant to end. */
#define BRIEF (5 * MS)

struct probe {
    /* What it does, in this order */
    struct gate *gate; /* if not NULL, waits here, whatever it is asked */
    bool sleeps;       /* until it is asked to stop */
    int code;

    /* What happened */
    atomic_uint runs;
    atomic_uint releases;
    unsigned turn; /* 1 for the first probe of the test to start */
    pthread_t thread;
    bool saw_stop;
    skua_future *future;
};

int probe_run(void *probe);
skua_job probe_job(struct probe *probe);

/* Submit with a future and a release callback. A refusal must leave the probe untouched. */
skua_status offer(skua_pool *pool, struct probe *probe);

/* offer(), which must succeed. start() also waits until the probe runs. */
void give(skua_pool *pool, struct probe *probe);
void start(skua_pool *pool, struct probe *probe);

/* The probe must have been released once, after this many runs. */
void check_ended(const struct probe *probe, unsigned runs);

/* Wait for the future, which must report `status`, and release it. */
void expect(struct probe *probe, skua_status status);
void expect_all(struct probe *probes, size_t count, skua_status status);

bool ran_here(const struct probe *probe);

skua_config shape(size_t core, size_t max, size_t capacity);
void check_load(skua_pool *pool, size_t threads, size_t waiting);

/* The pool's counts, once it is idle. */
skua_stats idle_stats(skua_pool *pool);

/* One worker, held by `running`, and a queue of one, held by `waiting`. */
struct full {
    skua_pool *pool;
    struct gate gate;
    struct probe running;
    struct probe waiting;
};
void fill(struct full *full, skua_policy policy);
void fill_with(struct full *full, skua_config config);

/* Let `running` go, expect `waiting` to end with `status`, and destroy the pool. */
void finish(struct full *full, skua_status status);

/* Run fn(arg) as a job of `pool`, which must return 0. */
void in_job(skua_pool *pool, int (*fn)(void *), void *arg);

/* The same, in a job that has been asked to stop. */
void in_stopped_job(skua_pool *pool, int (*fn)(void *), void *arg);

int do_nothing(void *arg);

/* Wait until this many threads are asleep in the library, with no time-out. */
void await_sleepers(size_t count);

/* Bytes that the process has allocated and not freed. */
size_t live_bytes(void);

/* While set, the library's malloc() and calloc() fail. */
extern atomic_bool heap_is_exhausted;

#endif
