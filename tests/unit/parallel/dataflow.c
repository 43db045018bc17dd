/* dataflow.c: ordered tasks. tests/stress/dependencies.c has the random programs. */
#include "../executor/probe.h"
#include "../sched/shims.h"

#include <criterion/criterion.h>

#define MANY 300000 /* far more than the window of a few threads */

static skua_pool *pool;
static skua_group *group;
static struct gate gate = GATE_INIT;
static struct gate blocker_gate = GATE_INIT;
static atomic_size_t runs;
static atomic_size_t releases;
static size_t total; /* plain, so ordered only by keys */

static void count_release(void *arg)
{
    (void)arg;
    releases++;
}

static void begin(size_t workers)
{
    runs = releases = total = 0;
    pool = open_pool(workers);
    CHECK(skua_group_create(&group, pool, count_release) == SKUA_OK);
}

static void end(skua_status status, size_t spawned)
{
    CHECK(skua_group_wait(group, NULL) == status);
    CHECK(releases == spawned);
    skua_group_destroy(group);
    close_pool(pool);
}

static void spawn(int (*fn)(void *), size_t value, const void *key, skua_access_mode mode)
{
    SKUA_SPAWN_ORDERED(group, fn, value, {key, mode});
}

static int count_run(void *arg)
{
    (void)arg;
    runs++;
    return 0;
}

static int add_in_turn(void *turn)
{
    CHECK(total++ == *(size_t *)turn);
    return 0;
}

static int meet(void *parties)
{
    CHECK(total == 2);
    gate_meet(&gate, *(size_t *)parties);
    return 0;
}

static int block(void *arg)
{
    gate_wait(&blocker_gate);
    return count_run(arg);
}

static void spawn_blocker(const void *key, skua_access_mode mode)
{
    spawn(block, 0, key, mode);
    gate_await_arrivals(&blocker_gate, 1);
}

static int add(void *amount)
{
    total += *(size_t *)amount;
    return 0;
}

Test(dataflow, readers_run_together_between_updates_and_a_write)
{
    begin(3);
    spawn(add, 1, &total, SKUA_UPDATES);
    spawn(add, 1, &total, SKUA_UPDATES);
    for (int i = 0; i < 3; i++)
        spawn(meet, 3, &total, SKUA_READS);
    spawn(add_in_turn, 2, &total, SKUA_WRITES);
    end(SKUA_OK, 6);
    CHECK(total == 3);
}

Test(dataflow, an_update_overtakes_one_that_waits_for_another_key)
{
    begin(3);
    size_t second = 1;
    spawn_blocker(&gate, SKUA_WRITES);
    SKUA_SPAWN_ORDERED(group, add_in_turn, second, {&gate, SKUA_READS}, {&total, SKUA_UPDATES});
    spawn(add_in_turn, 0, &total, SKUA_UPDATES);
    POLL_UNTIL(releases == 1);
    gate_open(&blocker_gate);
    end(SKUA_OK, 3);
}

Test(dataflow, an_update_waits_for_a_running_one_without_taking_a_thread)
{
    begin(3);
    spawn_blocker(&total, SKUA_UPDATES);
    for (int i = 0; i < 10; i++)
        spawn(add, 1, &total, SKUA_UPDATES);
    spawn(count_run, 0, NULL, SKUA_WRITES); /* NULL is a key like any other */
    POLL_UNTIL(runs == 1);
    CHECK(total == 0);
    gate_open(&blocker_gate);
    end(SKUA_OK, 12);
    CHECK(total == 10);
}

Test(dataflow, a_key_in_two_modes_is_written)
{
    begin(3);
    size_t one = 1;
    spawn_blocker(&total, SKUA_READS);
    SKUA_SPAWN_ORDERED(group, add, one, {&total, SKUA_READS}, {&total, SKUA_UPDATES},
                       {&total, SKUA_READS});
    skua_group_spawn_ordered(group, count_run, NULL, 0, NULL, 0);
    POLL_UNTIL(runs == 1);
    CHECK(total == 0);
    gate_open(&blocker_gate);
    end(SKUA_OK, 3);
}

static int fail(void *code)
{
    return (int)*(size_t *)code;
}

Test(dataflow, a_failure_or_a_cancel_skips_what_follows_and_releases_it)
{
    for (int cancels = 0; cancels < 2; cancels++) {
        begin(2);
        blocker_gate = (struct gate)GATE_INIT;
        spawn_blocker(&total, SKUA_WRITES);
        spawn(fail, 5, &total, SKUA_WRITES);
        for (int i = 0; i < 100; i++)
            spawn(count_run, 0, &total, (skua_access_mode)(i / 4 % 3));
        if (cancels)
            skua_group_cancel(group);
        gate_open(&blocker_gate);
        end(cancels ? SKUA_CANCELLED : SKUA_FAILED, 102);
        CHECK(runs == 1);
    }
}

static int check_stack_and_add(void *turn)
{
    static _Thread_local uintptr_t highest;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    highest = here > highest ? here : highest;
    CHECK(highest - here < 64 << 10);
    return add_in_turn(turn);
}

/* As it is an ordered task, it runs ahead without limit. */
static int spawn_chain_behind_itself(void *length)
{
    for (size_t i = 0; i < *(size_t *)length; i++)
        spawn(check_stack_and_add, i, &total, SKUA_WRITES);
    CHECK(total == 0);
    return 0;
}

Test(dataflow, a_chain_of_a_million_takes_no_stack)
{
    begin(2);
    spawn(spawn_chain_behind_itself, 1000000, &total, SKUA_WRITES);
    end(SKUA_OK, 1000001);
    CHECK(total == 1000000);
}

static int take_a_while(void *turn)
{
    compute_for(300);
    return add_in_turn(turn);
}

/* A key of its own for each task, one that all read, and a strand. */
static int spawn_many_in_flat_memory(void *unused)
{
    (void)unused;
    size_t before = live_bytes();
    for (size_t i = 0; i < MANY; i++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): a key is never read */
        SKUA_SPAWN_ORDERED(group, take_a_while, i, {(void *)i, SKUA_WRITES}, {&gate, SKUA_READS},
                           {&total, SKUA_WRITES});
        CHECK(i < releases + MANY / 20);
    }
    CHECK(live_bytes() < before + (8 << 20));
    return 0;
}

static void *spawn_many_from_a_thread(void *unused)
{
    spawn_many_in_flat_memory(unused);
    return NULL;
}

Test(dataflow, the_owner_does_not_run_far_ahead)
{
    for (size_t workers = 1; workers <= 2; workers++) {
        begin(workers);
        spawn_many_in_flat_memory(NULL);
        end(SKUA_OK, MANY);
    }
}

Test(dataflow, nor_does_a_plain_task)
{
    begin(2);
    skua_group_spawn(group, spawn_many_in_flat_memory, NULL, 0);
    end(SKUA_OK, MANY + 1);
}

Test(dataflow, nor_does_another_thread_even_if_no_worker_is_free)
{
    begin(2);
    occupy(pool, 2, &blocker_gate);
    await(launch(spawn_many_from_a_thread, NULL));
    gate_open(&blocker_gate);
    end(SKUA_OK, MANY);
}

static void *open_once_the_spawner_sleeps(void *unused)
{
    await_sleepers(1);
    CHECK(runs == 0);
    gate_open(&blocker_gate);
    return unused;
}

Test(dataflow, a_spawner_that_can_only_wait_sleeps)
{
    skua_config config = fixed_size(2);
    config.core_timeout = true; /* so that an idle worker's sleep has a time-out */
    pool = open_pool_with(config);
    CHECK(skua_group_create(&group, pool, count_release) == SKUA_OK);
    spawn_blocker(&total, SKUA_WRITES);
    pthread_t opener = launch(open_once_the_spawner_sleeps, NULL);
    for (size_t i = 0; i < MANY; i++)
        spawn(count_run, 0, &total, SKUA_WRITES);
    await(opener);
    end(SKUA_OK, MANY + 1);
}

Test(dataflow, one_slow_task_does_not_hold_up_the_spawner)
{
    begin(2);
    spawn_blocker(&gate, SKUA_WRITES);
    for (size_t i = 0; i < MANY; i++)
        spawn(add_in_turn, i, &total, SKUA_WRITES);
    gate_open(&blocker_gate);
    end(SKUA_OK, MANY + 1);
}

static _Thread_local bool is_spawning;

static int check_deferred_and_take_long(void *unused)
{
    (void)unused;
    CHECK(!is_spawning);
    compute_for(100000);
    return 0;
}

Test(dataflow, brief_tasks_do_not_make_those_of_another_function_serial)
{
    begin(2);
    for (int round = 0; round < 6; round++) {
        for (size_t i = 0; i < MANY / 6; i++)
            spawn(add, 1, &total, SKUA_WRITES);
        is_spawning = true;
        spawn(check_deferred_and_take_long, 0, &total, SKUA_READS);
        is_spawning = false;
        CHECK(skua_group_wait(group, NULL) == SKUA_OK);
    }
    end(SKUA_OK, MANY + 6);
}

Test(dataflow, records_are_reused_as_fast_as_they_are_taken)
{
    begin(1);
    size_t before = live_bytes();
    size_t spawned = 0;
    for (size_t round = 0; spawned < 3 * (size_t)MANY; round++) {
        for (size_t left = 1 + round * 37 % 101; left > 0; left--, spawned++)
            spawn(add, 1, &total, SKUA_WRITES);
        CHECK(skua_group_wait(group, NULL) == SKUA_OK);
    }
    CHECK(live_bytes() < before + (3 << 18));
    end(SKUA_OK, spawned);
}

Test(dataflow, a_spawner_is_fewer_tasks_ahead_if_they_have_many_keys)
{
    static skua_access accesses[1000];
    for (size_t i = 0; i < 1000; i++)
        accesses[i] = (skua_access){&accesses[i], SKUA_WRITES};
    begin(1);
    for (size_t i = 0; i < 500; i++) {
        skua_group_spawn_ordered(group, count_run, NULL, 0, accesses, 1000);
        CHECK(i < releases + 200);
    }
    end(SKUA_OK, 500);
}

/* --- Spawners that an ordered task is waiting for (X2) --- */

#define BEYOND_THE_WINDOW 20000

static void spawn_a_window_into(skua_group *target)
{
    for (size_t i = 0; i < BEYOND_THE_WINDOW; i++)
        SKUA_SPAWN_ORDERED(target, count_run, i, {&total, SKUA_WRITES});
}

static int spawn_a_window(void *unused)
{
    (void)unused;
    spawn_a_window_into(group);
    return 0;
}

/* No other thread is free, so it runs the plain task itself, when it helps. */
static void spawn_a_spawner_and_a_window(void *unused)
{
    skua_group_spawn(group, spawn_a_window, NULL, 0);
    spawn_a_window(unused);
    gate_open(&blocker_gate);
}

static int fork_a_spawner(void *unused)
{
    skua_task child;
    skua_spawn(&child, spawn_a_spawner_and_a_window, unused);
    gate_wait(&blocker_gate);
    skua_sync(&child);
    return 0;
}

Test(dataflow, a_plain_task_does_not_wait_on_top_of_an_ordered_tasks_child)
{
    begin(2);
    spawn(fork_a_spawner, 0, &total, SKUA_WRITES);
    end(SKUA_OK, 2 + 2 * BEYOND_THE_WINDOW);
}

static void spawn_a_window_and_open(void *unused)
{
    spawn_a_window(unused);
    gate_open(&blocker_gate);
}

/* If a spawner is running it, the sync that waits for that spawner can take its child. */
static int fork_for_the_plain_task(void *unused)
{
    skua_task child;
    skua_spawn(&child, spawn_a_window_and_open, unused);
    gate_open(&gate);
    if (is_spawning)
        gate_wait(&blocker_gate);
    skua_sync(&child);
    return 0;
}

static void spawn_a_fork_and_a_window(void *unused)
{
    is_spawning = true;
    spawn(fork_for_the_plain_task, 0, &total, SKUA_WRITES);
    spawn_a_window(unused);
    is_spawning = false;
}

static int sync_with_a_spawner(void *unused)
{
    skua_task child;
    skua_spawn(&child, spawn_a_fork_and_a_window, unused);
    gate_wait(&gate);
    skua_sync(&child);
    return 0;
}

Test(dataflow, nor_does_an_ordered_tasks_child_wait_on_top_of_a_plain_task)
{
    begin(2);
    skua_group_spawn(group, sync_with_a_spawner, NULL, 0);
    end(SKUA_OK, 2 + 2 * BEYOND_THE_WINDOW);
}

static int feed(void *other_group)
{
    gate_meet(&gate, 2);
    spawn_a_window_into(other_group);
    gate_arrive(&blocker_gate);
    return 0;
}

Test(dataflow, the_ordered_tasks_of_two_groups_may_feed_each_other)
{
    begin(3);
    skua_group *other;
    CHECK(skua_group_create(&other, pool, NULL) == SKUA_OK);
    const skua_access strand = {&total, SKUA_WRITES};
    skua_group_spawn_ordered(group, feed, other, 0, &strand, 1);
    skua_group_spawn_ordered(other, feed, group, 0, &strand, 1);
    gate_await_arrivals(&blocker_gate, 2);
    skua_group_destroy(other);
    end(SKUA_OK, 1 + BEYOND_THE_WINDOW);
}

static int wait_for_a_job(void *other_pool)
{
    gate_open(&gate);
    skua_future *future;
    CHECK(skua_submit(other_pool, count_run, NULL, &future) == SKUA_OK);
    CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(future);
    return 0;
}

static void spawn_a_window_behind_a_job(void *own_pool)
{
    skua_group_spawn_ordered(group, wait_for_a_job, own_pool, 0,
                             &(skua_access){&total, SKUA_WRITES}, 1);
    gate_wait(&gate);
    spawn_a_window(NULL);
}

Test(dataflow, a_spare_replaces_a_worker_that_waits_in_a_spawn_as_in_a_join)
{
    skua_config config = fixed_size(1);
    config.spare_threads = 1;
    skua_pool *other = open_pool_with(config);
    begin(3);
    run_as_job(other, spawn_a_window_behind_a_job, other);
    CHECK(skua_pool_destroy(other) == SKUA_OK);
    end(SKUA_OK, 1 + BEYOND_THE_WINDOW);
}

static int spawn_many_into_an_inner_group(void *outer_group)
{
    CHECK(skua_group_create(&group, NULL, count_release) == SKUA_OK);
    spawn_many_in_flat_memory(NULL);
    skua_group_destroy(group);
    group = outer_group;
    return 0;
}

Test(dataflow, an_ordered_task_does_not_run_far_ahead_in_a_group_of_its_own)
{
    begin(2);
    skua_group *outer = group;
    skua_group_spawn_ordered(outer, spawn_many_into_an_inner_group, outer, 0, NULL, 0);
    CHECK(skua_group_wait(outer, NULL) == SKUA_OK);
    end(SKUA_OK, MANY + 1);
}

/* --- Without memory --- */

static void exhaust_memory(bool is_exhausted)
{
    heap_is_exhausted = is_exhausted;
    if (is_exhausted)
        supply_limit(&memory_supply, 0);
    else
        supply_restore(&memory_supply);
}

static int spawn_behind_itself_once_memory_is_back(void *unused)
{
    (void)unused;
    CHECK(skua_group_wait(group, NULL) == SKUA_DEADLOCK);
    exhaust_memory(false);
    spawn(add_in_turn, 11, &total, SKUA_WRITES);
    for (int i = 0; i < 3; i++)
        skua_group_spawn(group, count_run, NULL, 0);
    POLL_UNTIL(runs == 3);
    CHECK(total++ == 10);
    return 0;
}

Test(dataflow, without_memory_tasks_run_at_once_and_in_order)
{
    begin(2);
    exhaust_memory(true);
    for (size_t i = 0; i < 10; i++)
        spawn(add_in_turn, i, &total, SKUA_WRITES);
    CHECK(total == 10);
    spawn(spawn_behind_itself_once_memory_is_back, 0, &total, SKUA_WRITES);
    end(SKUA_OK, 15);
    CHECK(total == 12);
}

static int spawn_behind_itself(void *unused)
{
    (void)unused;
    spawn(count_run, 0, &total, SKUA_WRITES);
    return 0;
}

Test(dataflow, an_ordered_task_that_lacks_memory_for_a_spawn_ends_the_group)
{
    begin(2);
    exhaust_memory(true);
    spawn(spawn_behind_itself, 0, &total, SKUA_WRITES);
    exhaust_memory(false);
    end(SKUA_NO_RESOURCES, 2);
    CHECK(runs == 0);
}
