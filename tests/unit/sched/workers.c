/* A worker's name, stack and signals, and how long it lives. */
#include "rig.h"
#include "shims.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t named_after_start(const char *name, size_t workers, const char *expected)
{
    char copy[64];
    CHECK(snprintf(copy, sizeof copy, "%s", name) >= 0);
    skua_config config = fixed_size(workers);
    config.name = copy;
    skua_pool *pool = open_pool_with(config);
    memset(copy, '?', sizeof copy - 1);
    struct gate gate = GATE_INIT;
    occupy(pool, workers, &gate);
    size_t count = thread_count_named(expected);
    gate_open(&gate);
    close_pool(pool);
    POLL_UNTIL(thread_count_named(expected) == 0);
    return count;
}

/* The kernel ends a name with a newline, which makes a match exact. */
Test(workers, are_named_and_numbered)
{
    cr_assert_eq(named_after_start("io", 3, "io-"), 3);
    cr_assert_eq(named_after_start("io", 3, "io-0\n"), 1);
    cr_assert_eq(named_after_start("io", 3, "io-2\n"), 1);
    cr_assert_eq(named_after_start("%s%n", 1, "%s%n-0\n"), 1);
    cr_assert_eq(named_after_start("a-name-that-is-far-too-long", 12, "a-name-that-i-9\n"), 1);
    cr_assert_eq(named_after_start("a-name-that-is-far-too-long", 12, "a-name-that--11\n"), 1);
}

static void read_stack_size(void *size)
{
    pthread_attr_t attributes;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstacksize(&attributes, size) == 0);
    CHECK(pthread_attr_destroy(&attributes) == 0);
}

static size_t stack_under(size_t stack_size)
{
    skua_config config = fixed_size(1);
    config.stack_size = stack_size;
    skua_pool *pool = open_pool_with(config);
    size_t size = 0;
    run_as_job(pool, read_stack_size, &size);
    close_pool(pool);
    return size;
}

Test(workers, have_the_stack_that_was_asked_for_whatever_the_libc_would_give)
{
    pthread_attr_t small;
    cr_assert_eq(pthread_attr_init(&small), 0);
    cr_assert_eq(pthread_attr_setstacksize(&small, 128 << 10), 0);
    cr_assert_eq(pthread_setattr_default_np(&small), 0);
    cr_assert_eq(stack_under(1 << 20) >> 20, 1);
    cr_assert_eq(stack_under(SKUA_AUTO) >> 20, 8);
    cr_assert_eq(stack_under(64 << 20) >> 20, 64);
}

static void read_signal_mask(void *mask)
{
    CHECK(pthread_sigmask(SIG_SETMASK, NULL, mask) == 0);
}

Test(workers, block_asynchronous_signals_and_leave_faults_open)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGBUS); /* a worker must not inherit this */
    cr_assert_eq(pthread_sigmask(SIG_SETMASK, &mask, NULL), 0);
    skua_pool *pool = open_pool(1);
    run_as_job(pool, read_signal_mask, &mask);
    close_pool(pool);

    const int blocked[] = {SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGRTMIN};
    const int open[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    for (size_t i = 0; i < LENGTH(blocked); i++)
        cr_assert(sigismember(&mask, blocked[i]), "signal %d", blocked[i]);
    for (size_t i = 0; i < LENGTH(open); i++)
        cr_assert_not(sigismember(&mask, open[i]), "signal %d", open[i]);

    read_signal_mask(&mask);
    cr_assert(sigismember(&mask, SIGBUS) && !sigismember(&mask, SIGINT), "the caller's changed");
}

Test(workers, start_on_demand)
{
    skua_pool *pool = open_pool(MOST_WORKERS);
    cr_assert_eq(thread_supply.requests, 0);
    unsigned runs = 0;
    run_as_job(pool, count_task, &runs);
    cr_assert_eq(thread_supply.requests, 1);
    close_pool(pool);
}

static skua_pool *open_elastic(size_t core, size_t max, int64_t keep_alive_ns, int64_t spin_ns)
{
    skua_config config = fixed_size(max);
    config.core_threads = core;
    config.queue_capacity = 0;
    config.policy = SKUA_BLOCK;
    config.keep_alive_ns = keep_alive_ns;
    config.spin_ns = spin_ns;
    return open_pool_with(config);
}

static void swell(skua_pool *pool, size_t workers, struct gate *gate)
{
    *gate = (struct gate)GATE_INIT;
    occupy(pool, workers, gate);
    gate_open(gate);
}

Test(workers, above_the_core_retire_and_can_be_replaced)
{
    static const int64_t spins[] = {0, 50000, SKUA_FOREVER};
    FOR_EACH_WORKER_COUNT (workers) {
        size_t core = workers / 2 % 3;
        for (size_t i = 0; i < LENGTH(spins); i++) {
            skua_pool *pool = open_elastic(core, workers, 2 * MS, spins[i]);
            struct gate gates[2];
            for (size_t round = 0; round < LENGTH(gates); round++) {
                swell(pool, workers, &gates[round]);
                POLL_UNTIL(pool_threads() == core);
                check_tree(pool, 1000);
            }
            close_pool(pool);
        }
    }
}

static size_t sum_of_numbers(skua_pool *pool, size_t workers)
{
    skua_worker_stats stats[2 * MOST_WORKERS];
    CHECK(skua_pool_workers(pool, stats, LENGTH(stats)) == workers);
    size_t sum = 0;
    for (size_t i = 0; i < workers; i++)
        sum += stats[i].number;
    return sum;
}

Test(workers, take_the_numbers_of_those_that_have_left)
{
    size_t workers = MOST_WORKERS + 2;
    skua_pool *pool = open_elastic(0, workers, MS, 0);
    struct gate gates[3];
    for (size_t round = 0; round < LENGTH(gates); round++) {
        gates[round] = (struct gate)GATE_INIT;
        occupy(pool, workers, &gates[round]);
        cr_assert_eq(sum_of_numbers(pool, workers), workers * (workers - 1) / 2);
        gate_open(&gates[round]);
        POLL_UNTIL(pool_threads() == 0);
    }
    close_pool(pool);
}

static int exit_thread(void *unused)
{
    pthread_exit(unused);
}

static void assert_ends_with_the_message(skua_config config, int (*job)(void *))
{
    int errors[2];
    cr_assert_eq(pipe(errors), 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(errors[1], STDERR_FILENO);
        skua_pool *pool = open_pool_with(config);
        give_job(pool, job, &(unsigned){0});
        close_pool(pool);
        _exit(0);
    }
    close(errors[1]);
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    char message[256] = "";
    cr_assert_gt(read(errors[0], message, sizeof message - 1), 0);
    cr_assert(strstr(message, "pthread_exit"), "%s", message);
    close(errors[0]);
}

Test(workers, that_call_pthread_exit_end_the_process_with_a_message)
{
    skua_config config = fixed_size(1);
    assert_ends_with_the_message(config, exit_thread);
    config.hooks.worker_start = exit_thread;
    assert_ends_with_the_message(config, count_job);
}

Test(workers, do_not_retire_before_their_time)
{
    skua_pool *pool = open_elastic(0, 1, 100 * MS, 0);
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    int64_t busy_until = monotonic_ns();
    gate_open(&gate);
    POLL_UNTIL(pool_threads() == 0);
    cr_assert_geq(monotonic_ns() - busy_until, 100 * MS);
    close_pool(pool);
}

static size_t count_after_a_small_job(skua_pool *pool)
{
    unsigned runs = 0;
    run_as_job(pool, count_task, &runs);
    return pool_threads();
}

Test(workers, retire_under_a_trickle_of_jobs)
{
    skua_pool *pool = open_elastic(1, 16, 50 * MS, 0);
    struct gate gate;
    swell(pool, 16, &gate);
    POLL_UNTIL(count_after_a_small_job(pool) <= 3);
    close_pool(pool);
}

Test(workers, that_retire_at_once_leave_no_job_or_task_behind)
{
    skua_pool *pool = open_elastic(0, 2, 0, 0);
    size_t width = skua_loop_participants(pool, NULL);
    unsigned runs = 0;
    size_t rounds = test_size(300, 30000);
    for (size_t round = 0; round < rounds; round++) {
        run_as_job(pool, count_task, &runs);
        skua_run(pool, meet_children, &width);
    }
    close_pool(pool);
    cr_assert_eq(runs, rounds);
}
