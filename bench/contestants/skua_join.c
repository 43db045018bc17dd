/* skua_join.c: fork/join with skua_join() alone. Many children are joined by halves. C and C++. */
#include "contestants/recursions.h"
#include "contestants/skua_pool.h"

struct siblings {
    task_fn *fn;
    char *args;
    size_t size;
    size_t count;
};

static void join_halves(void *arg)
{
    const struct siblings *all = (const struct siblings *)arg;
    if (all->count == 1) {
        all->fn(all->args);
        return;
    }
    size_t half = all->count / 2;
    struct siblings low = {all->fn, all->args, all->size, half};
    struct siblings high = {all->fn, all->args + half * all->size, all->size, all->count - half};
    fork_two(join_halves, &low, &high);
}

FORK_INLINE void fork_two(task_fn *fn, void *spawned, void *called)
{
    skua_join(fn, called, fn, spawned);
}

FORK_INLINE void fork_all(task_fn *fn, char *args, size_t size, size_t count)
{
    struct siblings all = {fn, args, size, count};
    join_halves(&all);
}

struct contestant this_contestant(void)
{
    return with_recursions(with_pool());
}
