/* skua_spawn.c: fork/join with skua_spawn() and skua_sync(). C and C++. */
#include "contestants/recursions.h"
#include "contestants/skua_pool.h"

FORK_INLINE void fork_two(task_fn *fn, void *spawned, void *called)
{
    skua_task task;
    skua_spawn(&task, fn, spawned);
    fn(called);
    skua_sync(&task);
}

FORK_INLINE void fork_all(task_fn *fn, char *args, size_t size, size_t count)
{
    skua_task tasks[count];
    size_t spawned = 0;
    for (; spawned < count - 1; spawned++)
        skua_spawn(&tasks[spawned], fn, args + spawned * size);
    fn(args + spawned * size);
    while (spawned > 0)
        skua_sync(&tasks[--spawned]);
}

struct contestant this_contestant(void)
{
    return with_recursions(with_pool());
}
