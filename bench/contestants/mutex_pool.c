/* mutex_pool.c: one mutex guards everything here. The build sets its MUTEX_TYPE.
 *
 * Jobs wait in a ring. Tasks wait in a list, from which their owner takes them back in constant
 * time and everyone else takes the oldest, which is likely to be the largest.
 */
#include "contestants/mutex_pool.h"

#include "harness/support.h"

#include <stdlib.h>

/* Helping piles strangers' recursions on a waiter's own, so it stops at this depth of stack. */
#define MAX_STACK_TO_HELP ((uintptr_t)2 << 20)

/* A condition variable that is signalled only when someone waits. */
struct event {
    pthread_cond_t condition;
    unsigned waiters;
};

struct mutex_future {
    int code;
    bool done;
    bool awaited;
};

struct job {
    job_fn *fn;
    void *arg;
    struct mutex_future *future; /* may be NULL */
};

struct mutex_pool {
    pthread_mutex_t mutex;
    struct event work;       /* idle workers wait for a job or a task */
    struct event room;       /* producers wait for a place in the ring */
    struct event progress;   /* syncs wait for their task to end, or for one to help with */
    struct event settled;    /* gets wait for their future */
    struct mutex_task tasks; /* the list's sentinel: `newer` is the oldest task */
    size_t jobs_taken;
    size_t jobs_added;
    struct job ring[QUEUE_CAPACITY];
};

static void await(struct mutex_pool *pool, struct event *event)
{
    event->waiters++;
    pthread_cond_wait(&event->condition, &pool->mutex);
    event->waiters--;
}

/* In this order, which moved more jobs than signalling after the unlock. */
static void signal_and_unlock(struct mutex_pool *pool, struct event *event)
{
    if (event->waiters > 0)
        pthread_cond_signal(&event->condition);
    pthread_mutex_unlock(&pool->mutex);
}

static bool has_tasks(const struct mutex_pool *pool)
{
    return pool->tasks.newer != &pool->tasks;
}

static void unlock_and_run(struct mutex_pool *pool, struct mutex_task *task)
{
    task->older->newer = task->newer;
    task->newer->older = task->older;
    task->state = TASK_TAKEN;
    pthread_mutex_unlock(&pool->mutex);
    task->fn(task->arg);
}

/* The mutex is held before and after, here and in run_oldest_job(). */
static void run_oldest_task(struct mutex_pool *pool)
{
    struct mutex_task *task = pool->tasks.newer;
    unlock_and_run(pool, task);
    pthread_mutex_lock(&pool->mutex);
    task->state = TASK_DONE;
    if (pool->progress.waiters > 0)
        pthread_cond_broadcast(&pool->progress.condition);
}

static void run_oldest_job(struct mutex_pool *pool)
{
    struct job job = pool->ring[pool->jobs_taken++ % QUEUE_CAPACITY];
    signal_and_unlock(pool, &pool->room);
    int code = job.fn(job.arg);
    pthread_mutex_lock(&pool->mutex);
    if (!job.future)
        return;
    job.future->code = code;
    job.future->done = true;
    if (job.future->awaited)
        pthread_cond_broadcast(&pool->settled.condition);
}

static void *work(void *arg)
{
    struct mutex_pool *pool = arg;
    pthread_mutex_lock(&pool->mutex);
    for (;;) {
        if (has_tasks(pool))
            run_oldest_task(pool);
        else if (pool->jobs_taken != pool->jobs_added)
            run_oldest_job(pool);
        else
            await(pool, &pool->work);
    }
    return NULL;
}

struct mutex_pool *mutex_pool_create(unsigned workers)
{
    struct mutex_pool *pool = allocate(1, sizeof *pool);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, MUTEX_TYPE);
    pthread_mutex_init(&pool->mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_cond_init(&pool->work.condition, NULL);
    pthread_cond_init(&pool->room.condition, NULL);
    pthread_cond_init(&pool->progress.condition, NULL);
    pthread_cond_init(&pool->settled.condition, NULL);
    pool->tasks.older = pool->tasks.newer = &pool->tasks;
    for (unsigned i = 0; i < workers; i++)
        pthread_detach(start_thread(work, pool));
    return pool;
}

void mutex_pool_spawn(struct mutex_pool *pool, struct mutex_task *task, task_fn *fn, void *arg)
{
    pthread_mutex_lock(&pool->mutex);
    *task = (struct mutex_task){fn, arg, pool->tasks.older, &pool->tasks, TASK_QUEUED};
    task->older->newer = task;
    pool->tasks.older = task;
    signal_and_unlock(pool, pool->work.waiters > 0 ? &pool->work : &pool->progress);
}

static bool has_stack_to_help(void)
{
    static _Thread_local uintptr_t shallowest;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here > shallowest)
        shallowest = here;
    return shallowest - here < MAX_STACK_TO_HELP;
}

void mutex_pool_sync(struct mutex_pool *pool, struct mutex_task *task)
{
    pthread_mutex_lock(&pool->mutex);
    if (task->state == TASK_QUEUED) {
        unlock_and_run(pool, task);
        return;
    }
    while (task->state != TASK_DONE) {
        if (has_tasks(pool) && has_stack_to_help())
            run_oldest_task(pool);
        else
            await(pool, &pool->progress);
    }
    pthread_mutex_unlock(&pool->mutex);
}

static void enqueue(struct mutex_pool *pool, struct job job)
{
    pthread_mutex_lock(&pool->mutex);
    while (pool->jobs_added - pool->jobs_taken == QUEUE_CAPACITY)
        await(pool, &pool->room);
    pool->ring[pool->jobs_added++ % QUEUE_CAPACITY] = job;
    signal_and_unlock(pool, &pool->work);
}

void mutex_pool_execute(struct mutex_pool *pool, job_fn *fn, void *arg)
{
    enqueue(pool, (struct job){fn, arg, NULL});
}

struct mutex_future *mutex_pool_submit(struct mutex_pool *pool, job_fn *fn, void *arg)
{
    /* Not allocate(), whose alignment would bypass malloc's per-thread cache. */
    struct mutex_future *future = malloc(sizeof *future);
    if (!future)
        fail("no memory for a future");
    *future = (struct mutex_future){0};
    enqueue(pool, (struct job){fn, arg, future});
    return future;
}

int mutex_pool_get(struct mutex_pool *pool, struct mutex_future *future)
{
    pthread_mutex_lock(&pool->mutex);
    future->awaited = true;
    while (!future->done)
        await(pool, &pool->settled);
    pthread_mutex_unlock(&pool->mutex);
    int code = future->code;
    free(future);
    return code;
}
