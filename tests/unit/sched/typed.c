/* Typed tasks, from C. */
#include "rig.h"
#include "typed_cases.h"

#include <criterion/criterion.h>

Test(typed, arguments_and_results_arrive_whole_whoever_runs_the_task)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        for (int round = 0; round < 20; round++) {
            struct trial trial = {.stolen = workers > 1 && round % 2 == 1};
            skua_run(pool, try_signatures, &trial);
            cr_assert_eq(trial.wrong, 0, "%zu workers, round %d", workers, round);
        }
        close_pool(pool);
    }
}

Test(typed, fib_in_a_pool_and_outside_any)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        long number = 30;
        skua_run(pool, replace_by_fib, &number);
        cr_assert_eq(number, 832040);
        close_pool(pool);
    }
    cr_assert_eq(fib(25), 75025);
}

struct span {
    unsigned *counters;
    size_t count;
};

/* Returns how many items it counted. */
SKUA_TASK(size_t, typed_level, (struct span, span));

static void plain_level(void *arg)
{
    struct span *span = arg;
    span->count = typed_level(*span);
}

static size_t typed_level(struct span span)
{
    if (span.count < 3) {
        skua_for(NULL, 0, span.count, count_range, span.counters);
        return span.count;
    }
    size_t third = span.count / 3;
    struct span middle = {span.counters + third, third};
    typed_level_task first = typed_level_spawn((struct span){span.counters, third});
    skua_task second;
    skua_spawn(&second, plain_level, &middle);
    size_t items = typed_level((struct span){span.counters + 2 * third, span.count - 2 * third});
    items += typed_level_sync(first);
    skua_sync(&second);
    return items + middle.count;
}

Test(typed, mixes_with_plain_tasks_and_loops)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        struct span all = {new_counters(100000), 100000};
        skua_run(pool, plain_level, &all);
        cr_assert_eq(all.count, 100000);
        check_counters(all.counters, all.count);
        close_pool(pool);
    }
}

enum {
    CHILDREN = 5000
};

SKUA_TASK(size_t, square, (size_t, n)(atomic_size_t *, finished))
{
    ++*finished;
    return n * n;
}

static void keep_results_while_the_deque_moves_on(void *unused)
{
    (void)unused;
    static square_task tasks[CHILDREN];
    atomic_size_t finished = 0;
    for (size_t i = 0; i < CHILDREN; i++)
        tasks[i] = square_spawn(i, &finished);
    POLL_UNTIL(finished == CHILDREN);
    for (size_t i = 0; i < CHILDREN; i++) {
        if (i % 100 == 0)
            check_tree(NULL, 2000);
        CHECK(square_sync(tasks[i]) == i * i);
    }
    CHECK(finished == CHILDREN);
}

Test(typed, a_stolen_result_waits_for_its_sync)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers == 1 ? 2 : workers);
        skua_run(pool, keep_results_while_the_deque_moves_on, NULL);
        close_pool(pool);
    }
}
