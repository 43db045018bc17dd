/* mutex.c: the mutex pool as a contestant. */
#include "contestants/mutex_pool.h"
#include "contestants/recursions.h"

#include <stdatomic.h>

static struct mutex_pool *pool;
static struct mutex_pool *other_pool;
static unsigned threads;
static unsigned workers;

static void start(const struct trial *trial)
{
    threads = trial->threads;
    workers = trial->caller_works ? threads - 1 : threads;
    pool = mutex_pool_create(workers);
}

static void next_pool(void)
{
    struct mutex_pool *next = other_pool ? other_pool : mutex_pool_create(workers);
    other_pool = pool;
    pool = next;
}

FORK_INLINE void fork_two(task_fn *fn, void *spawned, void *called)
{
    struct mutex_task task;
    mutex_pool_spawn(pool, &task, fn, spawned);
    fn(called);
    mutex_pool_sync(pool, &task);
}

FORK_INLINE void fork_all(task_fn *fn, char *args, size_t size, size_t count)
{
    struct mutex_task tasks[count];
    for (size_t i = 0; i < count - 1; i++)
        mutex_pool_spawn(pool, &tasks[i], fn, args + i * size);
    fn(args + (count - 1) * size);
    for (size_t i = count - 1; i > 0; i--)
        mutex_pool_sync(pool, &tasks[i - 1]);
}

struct tiled_loop {
    range_fn *body;
    void *arg;
    size_t count;
    size_t tile;
    atomic_size_t next;
};

static void run_tiles(void *arg)
{
    struct tiled_loop *loop = arg;
    for (;;) {
        /* relaxed: the counter only deals out tiles; the pool's mutex orders the data. */
        size_t begin = atomic_fetch_add_explicit(&loop->next, loop->tile, memory_order_relaxed);
        if (begin >= loop->count)
            return;
        loop->body(begin, tile_end(begin, loop->tile, loop->count), loop->arg);
    }
}

/* One task for each thread, not for each tile, so the mutex is taken only a few times. */
static void loop(size_t count, range_fn *body, void *arg)
{
    size_t tile = threads == 1 ? count : tile_size(count, (size_t)threads * TILES_PER_THREAD);
    struct tiled_loop shared = {body, arg, count, tile, 0};
    fork_all(run_tiles, (char *)&shared, 0, threads);
}

static void execute(job_fn *job, void *arg)
{
    mutex_pool_execute(pool, job, arg);
}

static void *submit(job_fn *job, void *arg)
{
    return mutex_pool_submit(pool, job, arg);
}

static int get(void *future)
{
    return mutex_pool_get(pool, future);
}

struct contestant this_contestant(void)
{
    return with_recursions((struct contestant){
        .start = start,
        .next_pool = next_pool,
        .loop = loop,
        .callers_share_loops = true,
        .execute = execute,
        .submit = submit,
        .get = get,
        .jobs_can_fork = true,
    });
}
