/* tbb.cpp: oneTBB, with task_group, parallel_for and task_arena::enqueue. */
#include "contestants/recursions.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

/* Null when the implicit arena will do, which is cheaper to enter. */
static tbb::task_arena *arena;

static void start(const trial *trial)
{
    /* The limit counts one outside thread, whether or not it works. */
    const unsigned callers = trial->caller_works ? 1 : 0;
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                           trial->threads + 1 - callers);
    const int threads = static_cast<int>(trial->threads);
    if (!trial->caller_works || threads > tbb::info::default_concurrency()) {
        static tbb::task_arena sized(threads, callers);
        sized.initialize();
        arena = &sized;
    }
}

template <typename Work> static void in_arena(const Work &work)
{
    if (arena != nullptr)
        arena->execute(work);
    else
        work();
}

static void enter(task_fn *root, void *arg)
{
    in_arena([=] { root(arg); });
}

FORK_INLINE void fork_two(task_fn *fn, void *spawned, void *called)
{
    tbb::task_group group;
    group.run([=] { fn(spawned); });
    fn(called);
    group.wait();
}

FORK_INLINE void fork_all(task_fn *fn, char *args, size_t size, size_t count)
{
    tbb::task_group group;
    for (size_t i = 0; i < count - 1; i++)
        group.run([fn, arg = args + i * size] { fn(arg); });
    fn(args + (count - 1) * size);
    group.wait();
}

static void loop(size_t count, range_fn *body, void *arg)
{
    using range = tbb::blocked_range<size_t>;
    in_arena([=] {
        tbb::parallel_for(range(0, count),
                          [=](const range &part) { body(part.begin(), part.end(), arg); });
    });
}

static void execute(job_fn *job, void *arg)
{
    arena->enqueue([=] { job(arg); });
}

contestant this_contestant()
{
    contestant self{};
    self.start = start;
    self.enter = enter;
    self.loop = loop;
    self.execute = execute;
    return with_recursions(self);
}
