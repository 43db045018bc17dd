/* single_and_sections.c: the worksharing constructs that are not loops. */
#include "harness.h"
#include "support/poll.h"

#include <omp.h>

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

int main(void)
{
    RUN(each_block_runs_once_as_teams_change);
    RUN(member_runs_any_distance_ahead);
    RUN(copyprivate_reaches_every_member);
    RUN(sections_run_at_once);
    RUN(last_section_to_assign_wins);
    RUN(tasks_reduce_in_each_construct);
}
