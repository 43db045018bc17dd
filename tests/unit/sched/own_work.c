/* P4: a waiter runs only what its wait cannot return without. */
#include "rig.h"
#include "shims.h"

#include <criterion/criterion.h>

static void uneven_items(size_t begin, size_t end, void *counters)
{
    for (size_t i = begin; i < end; i++)
        compute_for(i % 4 == 3 ? 30000 : 1000);
    count_range(begin, end, counters);
}

static void uneven_loop(void *unused)
{
    (void)unused;
    unsigned *counters = new_counters(8);
    skua_for(NULL, 0, 8, uneven_items, counters);
    check_counters(counters, 8);
}

static void loop_under_lock(size_t begin, size_t end, void *counters)
{
    static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    for (size_t i = begin; i < end; i++) {
        CHECK(pthread_mutex_lock(&lock) == 0);
        skua_join(uneven_loop, NULL, uneven_loop, NULL);
        CHECK(pthread_mutex_unlock(&lock) == 0);
    }
    count_range(begin, end, counters);
}

Test(own_work, a_lock_held_across_an_inner_loop_is_not_entered_again)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        size_t items = test_size(200, 5000);
        unsigned *counters = new_counters(items);
        skua_for(pool, 0, items, loop_under_lock, counters);
        check_counters(counters, items);
        close_pool(pool);
    }
}

enum {
    SIBLINGS = 600
};

static void sibling(void *counter)
{
    static _Thread_local bool inside_one;
    CHECK(!inside_one);
    inside_one = true;
    skua_join(uneven_loop, NULL, count_task, counter);
    inside_one = false;
}

static void spawn_siblings(void *unused)
{
    (void)unused;
    skua_task tasks[SIBLINGS];
    unsigned *counters = new_counters(SIBLINGS);
    for (size_t i = 0; i < SIBLINGS; i++)
        skua_spawn(&tasks[i], sibling, &counters[i]);
    for (size_t i = 0; i < SIBLINGS; i++)
        skua_sync(&tasks[i]);
    check_counters(counters, SIBLINGS);
}

Test(own_work, siblings_never_pile_up_on_one_stack)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        skua_run(pool, spawn_siblings, NULL);
        close_pool(pool);
    }
}

/* A pool of two: one worker waits for a task that the other holds at `release`. */
static struct gate release = GATE_INIT;
static struct gate held = GATE_INIT;
static atomic_bool stranger_ran;

static void stranger(void *unused)
{
    (void)unused;
    stranger_ran = true;
}

static int stranger_job(void *unused)
{
    stranger(unused);
    return 0;
}

static void tempt_the_waiter(void *unused)
{
    skua_task task;
    skua_spawn(&task, stranger, unused);
    give_job(NULL, stranger_job, unused);
    gate_open(&held);
    POLL_UNTIL(sound_sleepers == 1);
    CHECK(!stranger_ran);
    gate_open(&release);
    skua_sync(&task);
}

static void hold_until_tempted(void *unused)
{
    (void)unused;
    gate_wait(&held);
    gate_wait(&release);
}

static int wait_once_tempted(void *unused)
{
    struct theft theft;
    have_stolen(&theft, hold_until_tempted, unused);
    skua_task sibling_task;
    skua_spawn(&sibling_task, stranger, unused);
    gate_wait(&held);
    skua_sync(&theft.task);
    skua_sync(&sibling_task);
    return 0;
}

Test(own_work, a_waiter_sleeps_beside_a_sibling_a_strangers_task_and_a_job)
{
    skua_pool *pool = open_pool(2);
    give_job(pool, wait_once_tempted, NULL);
    gate_await_arrivals(&held, 2);
    skua_run(pool, tempt_the_waiter, NULL);
    close_pool(pool);
    cr_assert(stranger_ran);
}

/* In a pool of two that a job runs in, only the parked waiter is left to take these. */
static void spawn_for_the_parked_waiter(void *unused)
{
    (void)unused;
    for (int round = 0; round < 10; round++) {
        POLL_UNTIL(sound_sleepers == 1);
        meet_children(&(size_t){2});
    }
}

static void meet_in_pairs(size_t begin, size_t end, void *gate)
{
    CHECK(end - begin == 1);
    gate_meet(gate, 2);
}

static void loop_for_the_parked_waiter(void *unused)
{
    (void)unused;
    POLL_UNTIL(sound_sleepers == 1);
    struct gate gate = GATE_INIT;
    skua_for(NULL, 0, 2, meet_in_pairs, &gate);
}

static void wait_for_thieves_that_need_help(void *unused)
{
    struct theft theft;
    have_stolen(&theft, spawn_for_the_parked_waiter, unused);
    skua_sync(&theft.task);
    have_stolen(&theft, loop_for_the_parked_waiter, unused);
    skua_sync(&theft.task);
}

Test(own_work, a_parked_waiter_wakes_for_its_thiefs_tasks_and_loops)
{
    skua_pool *pool = open_pool(2);
    run_as_job(pool, wait_for_thieves_that_need_help, NULL);
    close_pool(pool);
}

/* Each thief passes the work on and stays busy, so only the first owner can help the last. */
static void relay(void *arg)
{
    size_t thieves_left = *(size_t *)arg;
    static atomic_bool helped;
    if (thieves_left == 0) {
        gate_open(&held);
        spawn_for_the_parked_waiter(NULL);
        helped = true;
        return;
    }
    struct theft theft;
    have_stolen(&theft, relay, &(size_t){thieves_left - 1});
    POLL_UNTIL(helped);
    skua_sync(&theft.task);
}

static void start_relay(void *thieves_left)
{
    struct theft theft;
    have_stolen(&theft, relay, thieves_left);
    gate_wait(&held);
    skua_sync(&theft.task);
}

Test(own_work, a_parked_waiter_wakes_for_the_tasks_of_its_thiefs_thieves)
{
    skua_pool *pool = open_pool(8);
    run_as_job(pool, start_relay, &(size_t){6});
    close_pool(pool);
}
