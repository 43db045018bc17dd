/* skua_join.c: fork/join with skua_join() alone. Many children are joined by halves. C and C++. */
#include "contestants/recursions.h"
#include "contestants/skua_pool.h"

struct siblings {
    task_fn *fn;
    char *args;
    size_t size;
    size_t count;
};

/* Of at least two. */
static void join_halves(void *arg)
{
    const struct siblings *all = (const struct siblings *)arg;
    size_t half = all->count / 2;
    struct siblings high = {all->fn, all->args + half * all->size, all->size, all->count - half};
    if (all->count == 2) {
        skua_join(all->fn, all->args, all->fn, high.args);
    } else if (all->count == 3) {
        skua_join(all->fn, all->args, join_halves, &high);
    } else {
        struct siblings low = {all->fn, all->args, all->size, half};
        skua_join(join_halves, &low, join_halves, &high);
    }
}

FORK_INLINE void fork_two(task_fn *fn, void *spawned, void *called)
{
    skua_join(fn, called, fn, spawned);
}

FORK_INLINE void fork_all(task_fn *fn, char *args, size_t size, size_t count)
{
    struct siblings all = {fn, args, size, count};
    if (count == 1)
        fn(args);
    else
        join_halves(&all);
}

struct contestant this_contestant(void)
{
    return with_recursions(with_pool());
}
