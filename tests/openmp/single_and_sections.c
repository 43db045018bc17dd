/* single_and_sections.c: the worksharing constructs that are not loops. */
#include "harness.h"
#include "support/poll.h"
#include "support/watchdog.h"

#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 200
};

#define PEEK(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define BUMP(word) __atomic_fetch_add(&(word), 1, __ATOMIC_RELAXED)

static void run_each_construct(int *runs)
{
#pragma omp single nowait
    BUMP(runs[0]);
#pragma omp sections nowait
    {
        BUMP(runs[1]);
#pragma omp section
        BUMP(runs[2]);
    }
}

static void each_block_runs_once_as_teams_change(void)
{
    int runs[ROUNDS][3] = {0};
    run_each_construct(runs[0]);
    for (int round = 1; round < ROUNDS; round++) {
#pragma omp parallel num_threads(1 + round / 3 % 4)
        run_each_construct(runs[round]);
    }
    for (int round = 0; round < ROUNDS; round++)
        CHECK(runs[round][0] == 1 && runs[round][1] == 1 && runs[round][2] == 1);
}

static void member_runs_any_distance_ahead(void)
{
    int runs[3] = {0};
#pragma omp parallel
    {
        POLL_UNTIL(omp_get_thread_num() == 0 || PEEK(runs[2]) == ROUNDS);
        for (int round = 0; round < ROUNDS; round++)
            run_each_construct(runs);
    }
    CHECK(runs[0] == ROUNDS && runs[1] == ROUNDS && runs[2] == ROUNDS);
}

static void copyprivate_reaches_every_member(void)
{
    int runs = 0;
#pragma omp parallel
    for (int round = 0; round < ROUNDS; round++) {
        int value = -1;
#pragma omp single copyprivate(value)
        value = runs++;
        CHECK(value == round);
    }
}

static void sections_run_at_once(void)
{
    int started = 0;
#pragma omp parallel sections num_threads(2)
    {
        {
            BUMP(started);
            POLL_UNTIL(PEEK(started) == 2);
        }
#pragma omp section
        BUMP(started);
    }
}

static void last_section_to_assign_wins(void)
{
    int value = 0;
#pragma omp parallel
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp sections lastprivate(conditional : value)
        {
            value = 1;
#pragma omp section
            if (round % 2 == 1)
                value = 2;
        }
        CHECK(value == 1 + round % 2);
#pragma omp barrier
    }
}

static void tasks_reduce_in_each_construct(void)
{
    int sum = 0;
    int members = 0;
#pragma omp parallel
    {
#pragma omp scope reduction(task, + : members)
        {
#pragma omp task in_reduction(+ : members)
            members++;
#pragma omp for schedule(dynamic) reduction(task, + : sum)
            for (int i = 0; i < ROUNDS; i++) {
#pragma omp task in_reduction(+ : sum)
                sum++;
            }
        }
#pragma omp sections reduction(task, + : sum)
        {
#pragma omp task in_reduction(+ : sum)
            sum++;
        }
        CHECK(members == omp_get_num_threads() && sum == ROUNDS + 1);
    }
}

#ifndef __SANITIZE_THREAD__ /* it cannot start threads after a fork */
static pid_t child;
static int arrivals;

/* Once the others are here too. They stay until it is done. */
static void fork_on_leader(void)
{
    if (PEEK(arrivals) > 3)
        return;
    BUMP(arrivals);
    if (omp_get_thread_num() == 0) {
        POLL_UNTIL(PEEK(arrivals) == 3);
        child = fork();
        if (child == 0)
            watchdog_arm("the child of a region's leader", 40);
        BUMP(arrivals);
    }
    POLL_UNTIL(PEEK(arrivals) > 3);
}

static void run_ordered_loop(void (*body)(void))
{
#pragma omp for ordered schedule(runtime) nowait
    for (int i = 0; i < ROUNDS; i++) {
        body();
#pragma omp ordered
        (void)0;
    }
}

static void fork_in_a_construct(int round)
{
    if (round == 0) {
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < ROUNDS; i++)
            fork_on_leader();
    } else if (round == 1) {
        fork_on_leader();
    } else {
        run_ordered_loop(fork_on_leader);
    }
}

static void child_of_leader_goes_on_from_any_construct(void)
{
    for (int round = 0; round < 4; round++) {
        omp_set_schedule(round % 2 ? omp_sched_static : omp_sched_dynamic, 1);
        int runs[2][3] = {0};
        arrivals = 0;
#pragma omp parallel num_threads(3)
        {
            fork_in_a_construct(round);
            run_ordered_loop(fork_on_leader);
            run_each_construct(runs[0]);
        }
#pragma omp parallel num_threads(3)
        run_each_construct(runs[1]);
        for (int i = 0; i < 3; i++)
            CHECK(runs[0][i] == 1 && runs[1][i] == 1);
        if (child == 0)
            _exit(0);
        int status;
        CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    }
}
#endif

int main(void)
{
    RUN(each_block_runs_once_as_teams_change);
    RUN(member_runs_any_distance_ahead);
    RUN(copyprivate_reaches_every_member);
    RUN(sections_run_at_once);
    RUN(last_section_to_assign_wins);
    RUN(tasks_reduce_in_each_construct);
#ifndef __SANITIZE_THREAD__
    RUN(child_of_leader_goes_on_from_any_construct);
#endif
}
