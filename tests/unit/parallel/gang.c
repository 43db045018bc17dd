/* Gangs: members run at once, keep their threads, and never wait for a job or another gang. */
#include "../sched/rig.h"
#include "../sched/shims.h"
#include "support/rng.h"

#include <criterion/criterion.h>
#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#define MOST_MEMBERS 70

static _Thread_local bool is_worker;

static int note_worker(void *unused)
{
    (void)unused;
    is_worker = true;
    return 0;
}

static skua_pool *open_marking_pool(skua_config config)
{
    config.hooks.worker_start = note_worker;
    return open_pool_with(config);
}

/* Who came. They meet without Skua, so each must have a thread of its own. */
struct census {
    size_t size;
    struct gate gate;
    pid_t threads[MOST_MEMBERS];
    atomic_size_t workers;
};

static void attend(skua_gang *gang, size_t member, void *arg)
{
    (void)gang;
    struct census *census = arg;
    CHECK(member < census->size && census->threads[member] == 0);
    census->threads[member] = gettid();
    census->workers += is_worker;
    gate_meet(&census->gate, census->size);
}

static struct census *take_census(struct census *census, skua_pool *pool, size_t size)
{
    *census = (struct census){size, GATE_INIT, .workers = 0};
    CHECK(skua_gang_run(pool, size, attend, census) == SKUA_OK);
    CHECK(census->threads[0] == gettid() && gate_arrivals(&census->gate) == size);
    return census;
}

static void await_sleepers(size_t count)
{
    POLL_UNTIL(sound_sleepers == count);
}

Test(gang, uses_the_workers_and_then_extra_threads)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        struct census census;
        take_census(&census, pool, 1);
        cr_assert_eq(pool_threads(), 0);
        take_census(&census, pool, workers + 1);
        cr_assert_eq(skua_pool_stats(pool).threads, workers);
        POLL_UNTIL(pool_threads() == workers);
        take_census(&census, pool, workers + 4);
        POLL_UNTIL(pool_threads() == workers + 3);
        close_pool(pool);
        POLL_UNTIL(pool_threads() == 0);
    }
}

Test(gang, a_member_keeps_its_thread_awake_or_asleep)
{
    skua_pool *pool = open_pool(3);
    struct census first;
    struct census next;
    take_census(&first, pool, 6);
    for (int round = 0; round < 60; round++) {
        size_t size = 1 + (size_t)round % 6;
        take_census(&next, pool, size);
        cr_assert_arr_eq(next.threads, first.threads, size * sizeof(pid_t));
        if (round % 5 == 0)
            await_sleepers(3);
    }
    close_pool(pool);
}

struct phases {
    size_t size;
    size_t rounds;
    size_t values[MOST_MEMBERS]; /* plain, so that a sanitizer sees a weak barrier */
};

static void step_together(skua_gang *gang, size_t member, void *arg)
{
    struct phases *phases = arg;
    for (size_t round = 1; round <= phases->rounds; round++) {
        phases->values[member] = round;
        skua_gang_barrier(gang);
        for (size_t other = 0; other < phases->size; other++)
            CHECK(phases->values[other] == round);
        skua_gang_barrier(gang);
    }
}

static void run_in_step(skua_pool *pool, size_t size, size_t rounds)
{
    struct phases phases = {size, rounds, {0}};
    CHECK(skua_gang_run(pool, size, step_together, &phases) == SKUA_OK);
    for (size_t member = 0; member < size; member++)
        CHECK(phases.values[member] == rounds);
}

Test(gang, barriers_hold_at_every_size)
{
    for (int64_t spin_ns = 0; spin_ns <= MS; spin_ns += MS) {
        skua_config config = fixed_size(4);
        config.spin_ns = spin_ns;
        skua_pool *pool = open_pool_with(config);
        for (size_t size = 1; size <= MOST_MEMBERS; size += size < 22 ? 1 : 16)
            run_in_step(pool, size, test_size(3, 300));
        close_pool(pool);
    }
}

static void keep_others_waiting(skua_gang *gang, size_t member, void *others)
{
    if (member == 1)
        POLL_UNTIL(sound_sleepers == *(size_t *)others);
    skua_gang_barrier(gang);
}

Test(gang, members_sleep_at_a_barrier)
{
    skua_pool *pool = open_pool(2);
    cr_assert_eq(skua_gang_run(pool, 7, keep_others_waiting, &(size_t){6}), SKUA_OK);
    close_pool(pool);
}

Test(gang, does_not_wait_for_jobs)
{
    skua_pool *pool = open_marking_pool(fixed_size(2));
    struct census census;
    take_census(&census, pool, 3);
    struct gate gate = GATE_INIT;
    occupy(pool, 2, &gate);
    cr_assert_eq(take_census(&census, pool, 3)->workers, 0);
    gate_open(&gate);
    close_pool(pool);
}

static int await_gate(void *gate)
{
    gate_wait(gate);
    return 0;
}

Test(gang, does_not_wait_for_a_start_hook)
{
    struct gate gate = GATE_INIT;
    skua_config config = fixed_size(2);
    config.hooks = (skua_hooks){.worker_start = await_gate, .arg = &gate};
    skua_pool *pool = open_pool_with(config);
    run_in_step(pool, 3, 1);
    gate_open(&gate);
    close_pool(pool);
}

Test(gang, gives_its_workers_back_for_jobs_and_tasks)
{
    skua_config config = fixed_size(3);
    config.spin_ns = SKUA_FOREVER;
    skua_pool *pool = open_pool_with(config);
    for (int round = 0; round < 5; round++) {
        run_in_step(pool, 4, 1);
        skua_run(pool, meet_children, &(size_t){3});
        run_in_step(pool, 4, 1);
        run_as_job(pool, meet_children, &(size_t){3});
    }
    close_pool(pool);
}

static void wait_for_a_job(skua_gang *gang, size_t member, void *waiter)
{
    if (member == *(size_t *)waiter) {
        unsigned runs = 0;
        skua_future *future;
        CHECK(skua_submit(NULL, count_job, &runs, &future) == SKUA_OK);
        CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_OK && runs == 1);
        skua_future_release(future);
    }
    skua_gang_barrier(gang);
}

Test(gang, a_member_may_wait_for_a_job_while_the_gang_has_every_worker)
{
    skua_config elastic = SKUA_CONFIG_INIT;
    elastic.core_threads = 2;
    for (size_t waiter = 0; waiter < 8; waiter++) {
        skua_pool *pool = open_pool_with(waiter < 4 ? elastic : fixed_size(2));
        cr_assert_eq(skua_gang_run(pool, 4, wait_for_a_job, &(size_t){waiter % 4}), SKUA_OK);
        close_pool(pool);
    }
}

static void do_a_bit_of_everything(skua_gang *gang, size_t member, void *unused)
{
    (void)unused;
    check_tree(NULL, 100);
    run_in_step(NULL, 2 + member, 1);
    skua_gang_barrier(gang);
    check_loop(NULL, 1000);
}

static void *use_at_random(void *pool)
{
    struct rng rng = rng_seeded();
    for (size_t round = test_size(40, 5000); round > 0; round--) {
        size_t size = 1 + rng_below(&rng, 6);
        if (rng_below(&rng, 4) == 0)
            CHECK(skua_gang_run(pool, size, do_a_bit_of_everything, NULL) == SKUA_OK);
        else
            run_in_step(pool, size, rng_below(&rng, 3));
        compute_for((int64_t)rng_below(&rng, 20000));
    }
    return NULL;
}

static int use_from_a_job(void *pool)
{
    use_at_random(pool);
    return 0;
}

Test(gang, gangs_nest_and_share_a_pool)
{
    skua_config config = fixed_size(4);
    config.spin_ns = 5000;
    config.keep_alive_ns = 50000;
    skua_pool *pool = open_pool_with(config);
    give_job(pool, use_from_a_job, pool);
    on_threads(2, use_at_random, pool);
    close_pool(pool);
}

Test(gang, extra_threads_exit_after_the_keep_alive)
{
    skua_config config = fixed_size(1);
    config.keep_alive_ns = MS;
    skua_pool *pool = open_pool_with(config);
    for (int round = 0; round < 3; round++) {
        run_in_step(pool, 5, 1);
        POLL_UNTIL(pool_threads() == 1);
    }
    close_pool(pool);
}

static void count_member(skua_gang *gang, size_t member, void *count)
{
    (void)gang;
    (void)member;
    ++*(atomic_size_t *)count;
}

Test(gang, fails_before_any_member_starts)
{
    for (int i = 0; i < 2; i++) {
        struct supply *supply = i == 0 ? &thread_supply : &memory_supply;
        skua_status status = SKUA_NO_RESOURCES;
        size_t granted = 0;
        for (; status != SKUA_OK; granted++) {
            skua_pool *pool = open_pool(2);
            atomic_size_t count = 0;
            supply_limit(supply, granted);
            status = skua_gang_run(pool, 6, count_member, &count);
            supply_restore(supply);
            cr_assert(status == SKUA_OK ? count == 6 : status == SKUA_NO_RESOURCES && count == 0);
            run_in_step(pool, 6, 1);
            close_pool(pool);
        }
        cr_assert_gt(granted, 4);
    }
}

Test(gang, refuses_bad_arguments)
{
    cr_assert_eq(skua_gang_run(NULL, 2, NULL, NULL), SKUA_INVALID);
    cr_assert_eq(skua_gang_run(NULL, 0, count_member, NULL), SKUA_INVALID);
    cr_assert_eq(skua_gang_run(NULL, SKUA_MAX_THREADS + 1, count_member, NULL), SKUA_INVALID);
}

static void check_rounding(skua_gang *gang, size_t member, void *mode)
{
    (void)gang;
    (void)member;
    CHECK(fegetround() == *(int *)mode);
}

static void check_nearest(void *unused)
{
    (void)unused;
    CHECK(fegetround() == FE_TONEAREST);
}

Test(gang, members_have_the_leaders_rounding_and_do_not_keep_it)
{
    skua_pool *pool = open_pool(1);
    cr_assert_eq(fesetround(FE_UPWARD), 0);
    cr_assert_eq(skua_gang_run(pool, 3, check_rounding, &(int){FE_UPWARD}), SKUA_OK);
    run_as_job(pool, check_nearest, NULL);
    close_pool(pool);
}

static void skip_the_barrier(skua_gang *gang, size_t member, void *unused)
{
    (void)unused;
    if (member != 4)
        skua_gang_barrier(gang);
}

Test(gang, a_member_that_skips_a_barrier_ends_the_process, .signal = SIGABRT)
{
    cr_assert_neq(skua_gang_run(NULL, 5, skip_the_barrier, NULL), SKUA_OK);
}

Test(gang, runs_in_a_pool_that_is_shut_down)
{
    skua_pool *pool = open_pool(2);
    run_in_step(pool, 3, 1);
    skua_shutdown(pool);
    cr_assert_eq(skua_await_termination(pool, SKUA_FOREVER), SKUA_OK);
    run_in_step(pool, 3, 1);
    close_pool(pool);
}

/* Such a pool has no waiting job to call its workers back: it takes one only if a worker is idle.
 */
Test(gang, gives_its_workers_back_to_a_pool_that_has_no_queue)
{
    skua_config config = fixed_size(1);
    config.queue_capacity = 0;
    config.spin_ns = SKUA_FOREVER;
    config.policy = SKUA_BLOCK;
    skua_pool *pool = open_marking_pool(config);
    for (int round = 0; round < 5; round++) {
        struct census census;
        POLL_UNTIL(take_census(&census, pool, 2)->workers == 1);
        run_as_job(pool, check_nearest, NULL);
    }
    close_pool(pool);
}

static int note_run(void *has_run)
{
    *(atomic_bool *)has_run = true;
    return 0;
}

static void submit_from_member(skua_gang *gang, size_t member, void *has_run)
{
    (void)gang;
    if (member == 1)
        CHECK(skua_execute(NULL, note_run, has_run) == SKUA_OK);
}

static void return_last(skua_gang *gang, size_t member, void *unused)
{
    (void)gang;
    (void)unused;
    compute_for((int64_t)member * 5000);
}

/* On one CPU, the next call has always begun by the time that a member has yielded once. */
Test(gang, a_series_of_calls_does_not_starve_a_job)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    cr_assert_eq(sched_setaffinity(0, sizeof cpus, &cpus), 0);
    skua_config config = fixed_size(1);
    config.spin_ns = SKUA_FOREVER;
    for (int round = 0; round < 5; round++) {
        skua_pool *pool = open_marking_pool(config);
        struct census census;
        POLL_UNTIL(take_census(&census, pool, 2)->workers == 1);
        atomic_bool has_run = false;
        cr_assert_eq(skua_gang_run(pool, 2, submit_from_member, &has_run), SKUA_OK);
        for (size_t calls = 0; !atomic_load(&has_run); calls++)
            CHECK(calls < 500 && skua_gang_run(pool, 2, return_last, NULL) == SKUA_OK);
        close_pool(pool);
    }
}
