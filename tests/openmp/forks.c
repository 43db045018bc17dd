/* forks.c: a forked child has none of its parent's threads, and runs regions all the same. */
#include "harness.h"

#include "hostile/child.h"
#include "support/gate.h"
#include "support/sizes.h"
#include "support/watchdog.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only members that run at once get through. */
static void run_region(void)
{
    atomic_int arrivals = 0;
#pragma omp parallel num_threads(3)
    {
        arrivals++;
#pragma omp barrier
        CHECK(arrivals == 3);
    }
}

static void run_region_and_fork(void)
{
    run_region();
    child_must_pass(run_region);
}

static void child_and_grandchild_run_regions(void)
{
    child_must_pass(run_region);
    run_region();
    child_must_pass(run_region_and_fork);
    run_region();
}

static void run_nested_region(void)
{
    omp_set_max_active_levels(2);
    run_region();
}

static void child_of_any_member_runs_a_region(void)
{
#pragma omp parallel
    child_must_pass(run_nested_region);
}

static void child_of_leader_finishes_its_region_alone(void)
{
    pid_t child = -1;
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0) {
            child = fork();
            if (child == 0)
                watchdog_arm("the child of a region's leader", 40);
        }
#pragma omp barrier
    }
    if (child == 0) {
        run_region();
        _exit(0);
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static volatile bool never;

static void run_whole_nested_regions(void)
{
    atomic_int runs = 0;
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
    {
#pragma omp cancel parallel if (never)
#pragma omp for
        for (int i = 0; i < 2; i++) {
#pragma omp cancel for if (never)
            runs++;
        }
    }
    CHECK(runs == 4);
}

/* In a function of its own, it is no cancellation point. */
static void pass_barrier(void)
{
#pragma omp barrier
}

/* Its leader stays until `forked` opens. The others have left it, and wait for that one. */
static void linger_in_cancelled_region(struct gate *lingers, struct gate *forked)
{
#pragma omp parallel num_threads(4)
    {
        if (omp_get_thread_num() != 0) {
#pragma omp cancel parallel
        }
        pass_barrier();
        if (omp_get_thread_num() == 0) {
            gate_open(lingers);
            gate_wait(forked);
        }
    }
}

static void linger_in_cancelled_loop(struct gate *lingers, struct gate *forked)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(static)
        for (int i = 0; i < 2; i++) {
#pragma omp cancel for
        }
        if (omp_get_thread_num() == 0) {
            gate_open(lingers);
            gate_wait(forked);
        }
    }
}

static void fork_while_another_member(void (*linger)(struct gate *, struct gate *))
{
    struct gate lingers = GATE_INIT;
    struct gate forked = GATE_INIT;
    pid_t child = -1;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        gate_wait(&lingers);
        child = fork();
        if (child == 0)
            watchdog_arm("the child of a region's leader", 40);
        else
            gate_open(&forked);
    } else {
        linger(&lingers, &forked);
    }
    if (child == 0) {
        run_whole_nested_regions();
        _exit(0);
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static void child_inherits_no_cancellation_from_another_members_region(void)
{
    int levels = omp_get_max_active_levels();
    omp_set_max_active_levels(2);
    fork_while_another_member(linger_in_cancelled_region);
    fork_while_another_member(linger_in_cancelled_loop);
    omp_set_max_active_levels(levels);
}

static void *run_regions_until(void *is_done)
{
    while (!*(atomic_bool *)is_done)
        run_region();
    return NULL;
}

static void fork_may_fall_in_another_threads_region(void)
{
    atomic_bool is_done = false;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_regions_until, &is_done) == 0);
    for (size_t round = test_size(10, 500); round > 0; round--)
        child_must_pass(run_region);
    is_done = true;
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(void)
{
    RUN(child_and_grandchild_run_regions);
    RUN(child_of_any_member_runs_a_region);
    RUN(child_of_leader_finishes_its_region_alone);
    RUN(child_inherits_no_cancellation_from_another_members_region);
    RUN(fork_may_fall_in_another_threads_region);
}
