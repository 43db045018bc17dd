/* rig.h: what the scheduler's tests share. Any thread may use it; a failure aborts the test. */
#ifndef SCHED_RIG_H
#define SCHED_RIG_H

#include "support/check.h"
#include "support/gate.h"
#include "support/poll.h"
#include "support/sizes.h"
#include "support/threads.h"

#include <skua.h>
#include <stdatomic.h>

#define MS INT64_C(1000000)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* The last of worker_counts. */
#define MOST_WORKERS 64

/* A config for exactly `workers` threads. */
skua_config fixed_size(size_t workers);

skua_pool *open_pool_with(skua_config config);
skua_pool *open_pool(size_t workers);
void close_pool(skua_pool *pool);

/* Set SKUA_THREADS, or unset it if `value` is NULL. No worker may be running. */
void set_skua_threads(const char *value);

/* The live workers of pools that have the default name, and their reapers. */
size_t pool_threads(void);

/* skua_execute(), which must accept the job. */
void give_job(skua_pool *pool, int (*fn)(void *), void *arg);

/* Call fn(arg) in a job, and wait for it. */
void run_as_job(skua_pool *pool, void (*fn)(void *), void *arg);

/* Hold `workers` workers in jobs until `gate` opens. */
void occupy(skua_pool *pool, size_t workers, struct gate *gate);

/* Spawn a task and wait until another thread has begun it. The caller syncs it. */
struct theft {
    skua_task task;
    void (*fn)(void *);
    void *arg;
    atomic_bool begun;
};
void have_stolen(struct theft *theft, void (*fn)(void *), void *arg);

/* Spawn `*parties - 1` tasks and, without another call to Skua, meet them all at a gate. */
void meet_children(void *parties);

/* Plain counters, one for each piece of work. */
unsigned *new_counters(size_t count);

/* Each must be 1. Frees them. */
void check_counters(unsigned *counters, size_t count);

/* Task, job and loop body that add one to counters. */
void count_task(void *counter);
int count_job(void *counter);
void count_range(size_t begin, size_t end, void *counters);

/* A binary tree of tasks, and a loop, each of which must reach every item exactly once. */
void check_tree(skua_pool *pool, size_t leaves);
void check_loop(skua_pool *pool, size_t items);

/* Keep the CPU for a while, so that others have time to steal. */
void compute_for(int64_t ns);

pthread_t launch(void *(*body)(void *), void *arg);
void await(pthread_t thread);

/* Call body(arg) on `count` new threads, and join them. */
void on_threads(size_t count, void *(*body)(void *), void *arg);

#endif
