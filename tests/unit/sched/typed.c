/* Typed tasks, from C. */
#include "rig.h"
#include "typed_cases.h"
#include "typed_shared.h"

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

static void spawn_shared_tasks(void *unused)
{
    (void)unused;
    bool has_begun = false;
    count_leaves_task leaves = count_leaves_spawn(16);
    mark_begun_task marked = mark_begun_spawn(&has_begun);
    POLL_UNTIL(__atomic_load_n(&has_begun, __ATOMIC_RELAXED));
    mark_begun_sync(marked);
    CHECK(count_leaves_sync(leaves) == 1 << 16);
}

Test(typed, a_task_of_another_file_can_be_spawned_and_stolen)
{
    skua_pool *pool = open_pool(2);
    skua_run(pool, spawn_shared_tasks, NULL);
    close_pool(pool);
}

/* Counts each node once, and leaves its block in a different way at each. */
SKUA_TASK(size_t, leave_early, (unsigned *, counters)(size_t, node)(size_t, end))
{
    if (node >= end)
        return node;
    count_task(&counters[node]);
    for (size_t child = 2 * node + 1; child == 2 * node + 1; child++) {
        SKUA_SPAWN(first, leave_early, counters, child, end);
        SKUA_SPAWN(second, leave_early, counters, child + 1, end);
        if (node % 5 == 0)
            return node;
        if (node % 5 == 1)
            break;
        CHECK(SKUA_SYNC(first) == child);
        if (node % 5 == 2)
            continue;
        if (node % 5 == 3)
            goto done;
        CHECK(SKUA_SYNC(second) == child + 1);
    }
done:
    return node;
}

static void leave_every_node_early(void *unused)
{
    (void)unused;
    unsigned *counters = new_counters(200000);
    leave_early(counters, 0, 200000);
    check_counters(counters, 200000);
}

Test(typed, leaving_a_block_syncs_what_is_outstanding)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        skua_run(pool, leave_every_node_early, NULL);
        close_pool(pool);
    }
    leave_every_node_early(NULL);
}

struct search {
    skua_flag found;
    unsigned winners;
    uint64_t answer;
};

/* One leaf in a thousand is a goal, and there are too many to visit them all. */
SKUA_VOID_TASK(seek, (struct search *, search)(uint64_t, node))
{
    if (skua_flag_is_raised(&search->found))
        return;
    if (node >> 60 == 0) {
        SKUA_SPAWN(right, seek, search, 2 * node + 1);
        seek(search, 2 * node);
    } else if (node % 1000 == 0 && skua_flag_raise(&search->found)) {
        search->winners++;
        search->answer = node;
    }
}

static void seek_from_root(void *search)
{
    seek(search, 1);
}

Test(typed, a_flag_ends_a_search_with_one_winner)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        for (int round = 0; round < 200; round++) {
            struct search search = {0};
            skua_run(pool, seek_from_root, &search);
            cr_assert(search.winners == 1 && search.answer >> 60 && search.answer % 1000 == 0);
            cr_assert(skua_flag_is_raised(&search.found));
            cr_assert_not(skua_flag_raise(&search.found));
        }
        close_pool(pool);
    }
}
