/* mutex_pool.h: a conventional thread pool, as good as one mutex allows. It is never destroyed. */
#ifndef BENCH_MUTEX_POOL_H
#define BENCH_MUTEX_POOL_H

#include "harness/contestant.h"

struct mutex_pool;
struct mutex_future;

/* Lives on the stack of the function that spawns it. */
struct mutex_task {
    task_fn *fn;
    void *arg;
    struct mutex_task *older;
    struct mutex_task *newer;
    enum {
        TASK_QUEUED,
        TASK_TAKEN,
        TASK_DONE
    } state;
};

struct mutex_pool *mutex_pool_create(unsigned workers);

void mutex_pool_spawn(struct mutex_pool *pool, struct mutex_task *task, task_fn *fn, void *arg);
/* Runs the task here if it is still queued; otherwise runs other tasks until it is done. */
void mutex_pool_sync(struct mutex_pool *pool, struct mutex_task *task);

/* Both wait while QUEUE_CAPACITY jobs are queued. */
void mutex_pool_execute(struct mutex_pool *pool, job_fn *fn, void *arg);
struct mutex_future *mutex_pool_submit(struct mutex_pool *pool, job_fn *fn, void *arg);
/* Returns the job's code, and frees the future. */
int mutex_pool_get(struct mutex_pool *pool, struct mutex_future *future);

#endif
