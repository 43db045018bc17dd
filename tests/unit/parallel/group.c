/* group.c: groups of tasks. */
#include "../executor/probe.h"

#include <criterion/criterion.h>
#include <stdalign.h>
#include <string.h>

static skua_pool *pool;
static skua_group *group;
static struct gate gate = GATE_INIT;
static atomic_size_t runs;
static atomic_size_t releases;

static void count_release(void *arg)
{
    (void)arg;
    releases++;
}

static int count_run(void *arg)
{
    (void)arg;
    runs++;
    return 0;
}

static void begin(size_t workers)
{
    runs = releases = 0;
    pool = open_pool(workers);
    CHECK(skua_group_create(&group, pool, count_release) == SKUA_OK);
}

/* The wait must report this, with `spawned` tasks released. */
static void end(skua_status status, int code, size_t spawned)
{
    int reported = -1;
    CHECK(skua_group_wait(group, &reported) == status && reported == code);
    CHECK(releases == spawned);
    skua_group_destroy(group);
    close_pool(pool);
}

static void spawn_many(size_t count)
{
    for (size_t i = 0; i < count; i++)
        skua_group_spawn(group, count_run, NULL, 0);
}

struct subtree {
    unsigned *counters;
    size_t size;
};

static int visit(void *arg)
{
    const struct subtree *tree = arg;
    tree->counters[0]++;
    size_t half = tree->size / 2;
    for (size_t i = 0; half > 0 && i < 2; i++) {
        struct subtree child = {tree->counters + 1 + i * half, half};
        skua_group_spawn(group, visit, &child, sizeof child);
    }
    return 0;
}

Test(group, covers_children_that_outlive_their_parents_and_can_be_used_again)
{
    size_t size = (1 << 15) - 1;
    FOR_EACH_WORKER_COUNT (workers) {
        begin(workers);
        for (int round = 0; round < 3; round++) {
            struct subtree tree = {new_counters(size), size};
            skua_group_spawn(group, visit, &tree, sizeof tree);
            CHECK(skua_group_wait(group, NULL) == SKUA_OK);
            check_counters(tree.counters, size);
        }
        end(SKUA_OK, 0, 3 * size);
    }
}

static int spawn_successor(void *left)
{
    static _Thread_local bool in_task;
    CHECK(!in_task);
    in_task = true;
    size_t rest = *(size_t *)left - 1;
    if (rest > 0)
        skua_group_spawn(group, spawn_successor, &rest, sizeof rest);
    in_task = false;
    return 0;
}

Test(group, a_chain_of_a_million_does_not_nest)
{
    begin(2);
    size_t length = 1000000;
    skua_group_spawn(group, spawn_successor, &length, sizeof length);
    end(SKUA_OK, 0, length);
}

/* Each byte of the argument holds its size. */
static int check_copy(void *arg)
{
    const unsigned char *bytes = arg;
    CHECK((uintptr_t)arg % alignof(max_align_t) == 0 && bytes[0] > 0);
    for (size_t i = 0; i < bytes[0]; i++)
        CHECK(bytes[i] == bytes[0]);
    runs += bytes[0];
    return 0;
}

static int is_not_the_gate(void *arg)
{
    return arg != &gate;
}

Test(group, copies_arguments_of_any_size)
{
    begin(2);
    unsigned char bytes[255];
    for (size_t size = 1; size <= sizeof bytes; size++) {
        memset(bytes, (int)size, size);
        skua_group_spawn(group, check_copy, bytes, size);
        memset(bytes, 0, size);
    }
    skua_group_spawn(group, is_not_the_gate, &gate, 0);
    end(SKUA_OK, 0, 256);
    CHECK(runs == 255 * 256 / 2);
}

Test(group, the_first_failure_stops_the_rest_and_is_reported)
{
    begin(3);
    struct probe sleeper = {.sleeps = true, .code = 1};
    struct probe failing = {.code = -2};
    skua_group_spawn(group, probe_run, &sleeper, 0);
    POLL_UNTIL(sleeper.runs == 1);
    skua_group_spawn(group, probe_run, &failing, 0);
    CHECK(skua_group_wait(group, NULL) == SKUA_FAILED);
    skua_group_cancel(group);
    spawn_many(100);
    end(SKUA_FAILED, -2, 102);
    CHECK(runs == 0);
}

static int unread_failures;

static void note_failure(const skua_job *task, int code, void *expected_arg)
{
    CHECK(task->fn == probe_run && task->arg == *(void **)expected_arg && code == 5);
    unread_failures++;
}

Test(group, reports_a_failure_once_if_no_wait_has)
{
    struct probe failing = {.code = 5};
    void *expected_arg = &failing;
    skua_config config = fixed_size(2);
    config.hooks.on_failure = note_failure;
    config.hooks.arg = (void *)&expected_arg;
    pool = open_pool_with(config);

    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
    CHECK(skua_group_wait(group, NULL) == SKUA_OK);
    for (int i = 0; i < 100; i++)
        skua_group_spawn(group, probe_run, &failing, 0);
    skua_group_destroy(group);
    CHECK(unread_failures == 1);

    expected_arg = NULL;
    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
    skua_group_spawn(group, probe_run, &failing, sizeof failing);
    skua_group_destroy(group);
    CHECK(unread_failures == 2);

    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
    skua_group_spawn(group, probe_run, &failing, 0);
    end(SKUA_FAILED, 5, 0);
    CHECK(unread_failures == 2);
}

Test(group, a_cancel_skips_and_releases_what_has_not_started)
{
    begin(1);
    occupy(pool, 1, &gate);
    spawn_many(10000);
    char large[100] = {0};
    skua_group_spawn(group, count_run, large, sizeof large);
    skua_group_cancel(group);
    CHECK(!skua_stop_requested());
    gate_open(&gate);
    end(SKUA_CANCELLED, 0, 10001);
    CHECK(runs == 0);
}

static int run_in_inner_group(void *probe)
{
    skua_group *inner;
    CHECK(skua_group_create(&inner, NULL, NULL) == SKUA_OK);
    skua_group_spawn(inner, probe_run, probe, 0);
    skua_group_destroy(inner);
    return 0;
}

Test(group, a_cancel_reaches_inner_groups)
{
    begin(3);
    struct probe sleeper = {.sleeps = true};
    skua_group_spawn(group, run_in_inner_group, &sleeper, 0);
    POLL_UNTIL(sleeper.runs == 1);
    skua_group_cancel(group);
    end(SKUA_CANCELLED, 0, 1);
}

Test(group, an_inner_failure_stays_inside)
{
    begin(2);
    struct probe failing = {.code = 1};
    skua_group_spawn(group, run_in_inner_group, &failing, 0);
    end(SKUA_OK, 0, 1);
    CHECK(failing.runs == 1);
}

Test(group, sees_the_stop_request_of_its_job)
{
    pool = open_pool(2);
    struct probe sleeper = {.sleeps = true};
    in_stopped_job(pool, run_in_inner_group, &sleeper);
    CHECK(sleeper.saw_stop);
    close_pool(pool);
}

static void spawn_range(size_t first, size_t last, void *unused)
{
    (void)unused;
    compute_for(20000);
    spawn_many(last - first);
}

static int spawn_from_loop(void *loop_pool)
{
    skua_for(loop_pool, 0, 1000, spawn_range, NULL);
    return 0;
}

Test(group, takes_spawns_from_loop_bodies_in_any_pool)
{
    skua_pool *other = open_pool(3);
    FOR_EACH_WORKER_COUNT (workers) {
        begin(workers);
        for (size_t i = 0; i < 10; i++)
            skua_group_spawn(group, spawn_from_loop, i % 2 ? other : NULL, 0);
        spawn_from_loop(pool);
        end(SKUA_OK, 0, 11010);
        CHECK(runs == 11000);
    }
    close_pool(other);
}

static void *spawn_from_outside(void *unused)
{
    spawn_many(5000);
    CHECK(skua_group_wait(group, NULL) == SKUA_INVALID);
    return unused;
}

Test(group, takes_spawns_but_no_wait_from_other_threads)
{
    FOR_EACH_WORKER_COUNT (workers) {
        begin(workers);
        on_threads(4, spawn_from_outside, NULL);
        end(SKUA_OK, 0, 20000);
        CHECK(runs == 20000);
    }
}

static int wait_for_own_group(void *unused)
{
    return skua_group_wait(group, unused) != SKUA_DEADLOCK;
}

Test(group, refuses_misuse)
{
    CHECK(skua_group_create(NULL, NULL, NULL) == SKUA_INVALID);
    CHECK(skua_group_wait(NULL, NULL) == SKUA_INVALID);
    skua_group_destroy(NULL);
    begin(2);
    CHECK(skua_pool_destroy(pool) == SKUA_DEADLOCK);
    skua_group_spawn(group, wait_for_own_group, NULL, 0);
    end(SKUA_OK, 0, 1);
}

Test(group, runs_while_its_owner_is_silent)
{
    begin(2);
    for (size_t round = 1; round <= 100; round++) {
        spawn_many(10);
        POLL_UNTIL(runs == round * 10);
    }
    end(SKUA_OK, 0, 1000);
}

static int respawn_until_job_runs(void *job)
{
    runs++;
    if (((struct probe *)job)->runs == 0)
        skua_group_spawn(group, respawn_until_job_runs, job, 0);
    return 0;
}

Test(group, a_helper_leaves_for_a_job_and_strands_nothing)
{
    begin(2);
    struct probe job = {0};
    CHECK(skua_pool_prestart(pool, 2) == 2);
    occupy(pool, 1, &gate);
    CHECK(skua_pool_resize(pool, 3, 3) == SKUA_OK); /* room for the owner, the job and a helper */
    supply_limit(&thread_supply, 0);
    skua_group_spawn(group, respawn_until_job_runs, &job, 0);
    POLL_UNTIL(runs > 1000);
    give_job(pool, probe_run, &job);
    POLL_UNTIL(job.runs == 1);
    gate_open(&gate);
    CHECK(skua_group_wait(group, NULL) == SKUA_OK);
    end(SKUA_OK, 0, runs);
}

Test(group, can_be_freed_at_once)
{
    pool = open_pool(4);
    size_t rounds = test_size(20000, 1000000);
    for (size_t round = 0; round < rounds; round++) {
        CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
        spawn_many(3);
        compute_for((int64_t)(round % 16) * 500);
        skua_group_destroy(group);
        CHECK(runs == 3 * (round + 1));
    }
    close_pool(pool);
}

Test(group, finishes_after_shutdown)
{
    begin(2);
    skua_shutdown(pool);
    spawn_many(1000);
    end(SKUA_OK, 0, 1000);
    CHECK(runs == 1000);
}

Test(group, loses_no_task_wherever_memory_runs_out)
{
    for (size_t granted = 0; granted < 16; granted++) {
        runs = releases = 0;
        pool = open_pool(3);
        supply_limit(&memory_supply, granted);
        skua_status status = skua_group_create(&group, pool, count_release);
        CHECK(status == (group ? SKUA_OK : SKUA_NO_RESOURCES) && (granted > 0 || !group));
        if (group) {
            char large[100] = {0};
            spawn_many(5000);
            heap_is_exhausted = true;
            skua_group_spawn(group, count_run, large, sizeof large);
            heap_is_exhausted = false;
            on_threads(1, spawn_from_outside, NULL);
            end(SKUA_OK, 0, 10001);
            CHECK(runs == 10001);
        } else {
            close_pool(pool);
        }
        supply_restore(&memory_supply);
    }
    CHECK(runs > 0);
}
