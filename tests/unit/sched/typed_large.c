/* Typed tasks whose arguments or result outgrow a slot. */
#include "rig.h"
#include "shims.h"

#include <criterion/criterion.h>

enum {
    WORDS = SKUA_TASK_BYTES / sizeof(size_t),
    CHILDREN = 700 /* more than two chunks hold */
};

struct block {
    size_t words[WORDS];
};

static atomic_size_t runs;

static struct block block_from(size_t first)
{
    struct block block;
    for (size_t i = 0; i < WORDS; i++)
        block.words[i] = first + i;
    return block;
}

static void check_block(struct block block, size_t first)
{
    for (size_t i = 0; i < WORDS; i++)
        CHECK(block.words[i] == first + i);
}

/* Its child would overwrite its arguments, if they shared an annex. */
SKUA_TASK(struct block, advance, (struct block, from))
{
    runs++;
    check_block(from, from.words[0]);
    if (from.words[0] % 2 == 1)
        return block_from(from.words[0] + 1);
    return advance_sync(advance_spawn(block_from(from.words[0] + 1)));
}

SKUA_TASK(struct block, large_result, (size_t, first))
{
    runs++;
    return block_from(first);
}

SKUA_VOID_TASK(large_arguments, (struct block, block))
{
    check_block(block, 7);
    runs++;
}

static void spawn_children(void *waits_for_thieves)
{
    static advance_task tasks[CHILDREN];
    runs = 0;
    large_result_task made = large_result_spawn(5);
    large_arguments_task checked = large_arguments_spawn(block_from(7));
    for (size_t i = 0; i < CHILDREN; i++)
        tasks[i] = advance_spawn(block_from(2 * i));
    if (waits_for_thieves)
        POLL_UNTIL(runs == 2 * CHILDREN + 2);
    for (size_t i = 0; i < CHILDREN; i++) {
        size_t index = i * 11 % CHILDREN;
        check_block(advance_sync(tasks[index]), 2 * index + 2);
    }
    large_arguments_sync(checked);
    check_block(large_result_sync(made), 5);
    CHECK(runs == 2 * CHILDREN + 2);
}

Test(typed_large, arrive_whole_and_run_once_whoever_runs_them)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        for (int round = 0; round < 6; round++)
            skua_run(pool, spawn_children, workers > 1 && round % 2 == 1 ? pool : NULL);
        close_pool(pool);
    }
}

/* The last sync then runs its task after the slot has gone, and gives up the deque. */
Test(typed_large, work_outside_any_pool)
{
    set_skua_threads("1");
    for (size_t i = 0; i < 1000; i += 2)
        check_block(advance_sync(advance_spawn(block_from(i))), i + 2);
    spawn_children(NULL);
}

Test(typed_large, run_once_when_memory_runs_out_at_each_allocation_in_turn)
{
    for (size_t granted = 0; granted < 16; granted++) {
        skua_pool *pool = open_pool(2);
        supply_limit(&memory_supply, granted);
        skua_run(pool, spawn_children, NULL);
        spawn_children(NULL);
        supply_restore(&memory_supply);
        close_pool(pool);
    }
    cr_assert_gt(memory_supply.refusals, 0);
}

static void nothing(void *unused)
{
    (void)unused;
}

/* Thieves take the oldest task first, so the large ones are gone before the last is stolen. */
static void lose_tasks_without_annexes(void *unused)
{
    struct theft first;
    struct theft last;
    have_stolen(&first, nothing, unused);
    supply_limit(&memory_supply, 0);
    large_result_task made = large_result_spawn(5);
    large_arguments_task checked = large_arguments_spawn(block_from(7));
    supply_restore(&memory_supply);
    have_stolen(&last, nothing, unused);
    skua_sync(&last.task);
    CHECK(runs == 0);
    large_arguments_sync(checked);
    check_block(large_result_sync(made), 5);
    CHECK(runs == 2);
    skua_sync(&first.task);
}

Test(typed_large, one_that_is_stolen_without_an_annex_runs_at_its_sync)
{
    skua_pool *pool = open_pool(2);
    skua_run(pool, lose_tasks_without_annexes, NULL);
    close_pool(pool);
}

static void count_allocations(void *unused)
{
    (void)unused;
    large_result_task outermost = large_result_spawn(0);
    size_t before = memory_supply.requests;
    for (size_t i = 0; i < 10000; i += 2)
        check_block(advance_sync(advance_spawn(block_from(i))), i + 2);
    CHECK(memory_supply.requests == before);
    check_block(large_result_sync(outermost), 0);
}

Test(typed_large, only_the_first_allocates)
{
    skua_pool *pool = open_pool(1);
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    skua_run(pool, count_allocations, NULL);
    gate_open(&gate);
    close_pool(pool);
}
