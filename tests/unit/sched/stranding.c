/* P2: idle workers reach every task of an owner that never calls the library again. */
#include "rig.h"
#include "shims.h"

#include <criterion/criterion.h>

static void meet_as_visitor_and_as_job(int64_t spin_ns)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_config config = fixed_size(workers);
        config.spin_ns = spin_ns;
        skua_pool *pool = open_pool_with(config);
        for (size_t round = test_size(workers < 8 ? 10 : 2, 200); round > 0; round--) {
            skua_run(pool, meet_children, &workers);
            run_as_job(pool, meet_children, &workers);
        }
        close_pool(pool);
    }
}

Test(stranding, children_of_a_blocked_owner_all_run_at_once)
{
    meet_as_visitor_and_as_job(0);
    meet_as_visitor_and_as_job(50000);
}

Test(stranding, the_same_where_membarrier_is_refused)
{
    supply_limit(&membarrier_supply, 0);
    meet_as_visitor_and_as_job(0);
    cr_assert_eq(membarrier_supply.refusals, 1, "a refusal is asked for once, and remembered");
}

Test(stranding, trees_and_loops_are_right_where_membarrier_is_refused)
{
    supply_limit(&membarrier_supply, 0);
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        check_tree(pool, 100000);
        check_loop(pool, 100000);
        close_pool(pool);
    }
}

enum {
    CHILDREN = 1500
};

static void add_one(void *total)
{
    ++*(atomic_size_t *)total;
}

/* The thieves are held in jobs while the tasks are pushed, so none has asked for them. */
static void spawn_unwatched_then_fall_silent(void *gate)
{
    static skua_task tasks[CHILDREN];
    atomic_size_t total = 0;
    for (size_t i = 0; i < CHILDREN; i++)
        skua_spawn(&tasks[i], add_one, &total);
    gate_open(gate);
    POLL_UNTIL(total == CHILDREN);
    for (size_t i = 0; i < CHILDREN; i++)
        skua_sync(&tasks[i]);
    CHECK(total == CHILDREN);
}

Test(stranding, workers_that_come_free_later_find_the_tasks)
{
    FOR_EACH_WORKER_COUNT (helpers) {
        skua_pool *pool = open_pool(helpers + 1);
        struct gate gate = GATE_INIT;
        occupy(pool, helpers + 1, &gate);
        skua_run(pool, spawn_unwatched_then_fall_silent, &gate);
        close_pool(pool);
    }
}

static void spawn_each_time_the_thief_sleeps(void *unused)
{
    (void)unused;
    atomic_size_t total = 0;
    struct theft thefts[50];
    for (size_t i = 0; i < LENGTH(thefts); i++) {
        have_stolen(&thefts[i], add_one, &total);
        POLL_UNTIL(sound_sleepers == 1);
    }
    for (size_t i = 0; i < LENGTH(thefts); i++)
        skua_sync(&thefts[i].task);
    CHECK(total == LENGTH(thefts));
}

Test(stranding, every_spawn_wakes_a_worker_that_has_parked_since_the_last)
{
    skua_config config = fixed_size(2);
    config.spin_ns = 0;
    skua_pool *pool = open_pool_with(config);
    skua_run(pool, spawn_each_time_the_thief_sleeps, NULL);
    close_pool(pool);
}

static void be_robbed_then_spawn_in_a_nested_run(void *gate)
{
    atomic_size_t total = 0;
    skua_task tasks[2];
    for (size_t i = 0; i < LENGTH(tasks); i++)
        skua_spawn(&tasks[i], add_one, &total);
    gate_open(gate);
    POLL_UNTIL(total == LENGTH(tasks) && sound_sleepers == 2);
    skua_run(NULL, meet_children, &(size_t){2});
    for (size_t i = 0; i < LENGTH(tasks); i++)
        skua_sync(&tasks[i]);
}

Test(stranding, a_nested_run_hides_nothing_from_workers_that_have_parked)
{
    skua_pool *pool = open_pool(2);
    struct gate gate = GATE_INIT;
    occupy(pool, 2, &gate);
    skua_run(pool, be_robbed_then_spawn_in_a_nested_run, &gate);
    close_pool(pool);
}

static void await_three(void *total)
{
    POLL_UNTIL(*(atomic_size_t *)total == 3);
}

static void spawn_then_leave_for(void *other_pool)
{
    atomic_size_t total = 0;
    skua_task tasks[3];
    for (size_t i = 0; i < LENGTH(tasks); i++)
        skua_spawn(&tasks[i], add_one, &total);
    skua_run(other_pool, await_three, &total);
    for (size_t i = 0; i < LENGTH(tasks); i++)
        skua_sync(&tasks[i]);
}

Test(stranding, an_owner_that_is_away_in_another_pool_hides_nothing)
{
    skua_pool *home = open_pool(2);
    skua_pool *away = open_pool(1);
    for (int round = 0; round < 20; round++)
        skua_run(home, spawn_then_leave_for, away);
    close_pool(away);
    close_pool(home);
}
