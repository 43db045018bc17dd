/* consumer.c: a program from outside the tree, which spawns, loops and submits. */
#include <skua.h>
#include <stdio.h>

enum {
    COUNT = 100000
};

SKUA_TASK(long, fib, (int, n))
{
    if (n < 2)
        return n;
    fib_task left = fib_spawn(n - 1);
    long right = fib(n - 2);
    return fib_sync(left) + right;
}

static void double_indices(size_t begin, size_t end, void *arg)
{
    size_t *values = arg;
    for (size_t i = begin; i < end; i++)
        values[i] = 2 * i;
}

static int add_up(void *arg)
{
    size_t *values = arg;
    for (size_t i = 1; i < COUNT; i++)
        values[0] += values[i];
    return 0;
}

/* The library has a function of this name, which must neither clash with ours nor be replaced. */
unsigned cpu_count(void);
unsigned cpu_count(void)
{
    return 0;
}

int main(void)
{
    static size_t values[COUNT];
    skua_for(NULL, 0, COUNT, double_indices, values);

    skua_future *future;
    if (skua_submit(NULL, add_up, values, &future) != SKUA_OK ||
        skua_future_get(future, SKUA_FOREVER, NULL) != SKUA_OK)
        return 1;
    skua_future_release(future);

    printf("fib %ld, sum %zu\n", fib(24), values[0]);
    return skua_version() == SKUA_VERSION && skua_cpu_count() > cpu_count() ? 0 : 1;
}
